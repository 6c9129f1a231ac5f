import type { RuntimeName, ServiceName } from '../../config/repo-schema.ts';

type NamedKind = 'database' | 'user' | 'python' | 'npm' | 'program' | 'library' | 'variable';

/** Something that a line of output says is missing. */
export type Need =
  | { kind: 'service'; name: ServiceName }
  | { kind: 'runtime'; name: RuntimeName; version: string }
  | { kind: NamedKind; name: string }
  | { kind: 'network' | 'docker' };

const REFUSED =
  /ECONNREFUSED|connection (was )?refused|connection to \S+ refused|(could not|can't|cannot|failed to|unable to) (connect|reach)|connect call failed|Error (111|99|61) connecting|connection to server .*failed/i;
const UNRESOLVED =
  /\bENOTFOUND|EAI_AGAIN|ENETUNREACH|failure in name resolution|name or service not known|network is unreachable|UnknownHostException|could not (resolve|translate) host|dial tcp: lookup|failed to lookup address/i;

const BUN_DOWNLOAD = /^error: (ConnectionRefused|FailedToOpenSocket) downloading /;

const PUBLIC_HOST = /\w\.(com|org|net|io|dev|invalid)(?![\w.])/;

const SERVICE_SIGNS: Record<ServiceName, RegExp> = {
  postgres: /\b5432\b|postgres|psycopg|asyncpg/i,
  mysql: /\b3306\b|mysql|mariadb/i,
  redis: /\b6379\b|redis|valkey/i,
  mongodb: /\b27017\b|mongo/i,
};

const VERSION = String.raw`v?(?<version>\d+(?:\.\d+){0,2})`;
const RUNTIME_DEMANDS: [RuntimeName, RegExp][] = [
  [
    'node',
    new RegExp(
      String.raw`(?:requires?|needs?) (?:at least )?Node(?:\.js)?(?: version)? (?:>= ?)?${VERSION}`,
      'i',
    ),
  ],
  ['node', new RegExp(`engine "node" is incompatible.*Expected version "[>=^ ]*${VERSION}`)],
  ['python', new RegExp(`requires a different Python: .* not in '.*?>=${VERSION}`)],
  ['python', new RegExp(`requires Python (?:>= ?)?${VERSION}`, 'i')],
  ['go', new RegExp(`requires go >= ${VERSION}`)],
  ['java', new RegExp(`(?:error: release version|invalid (?:source|target) release:) ${VERSION}`)],
  ['rust', new RegExp(`requires rustc ${VERSION}`)],
];

const NAMED: [NamedKind, RegExp][] = [
  ['database', /database "(?<name>[\w.-]+)" does not exist/],
  ['user', /role "(?<name>[\w.-]+)" does not exist/],
  ['python', /No module named '?(?<name>\w+)(?:'|$)/],
  [
    'npm',
    /Cannot find (?:module|package) '(?<name>@[\w.-]+\/[\w.-]+|\w[\w.-]*)(?:\/[^']*)?'(?! or its corresponding)/,
  ],
  ['library', /\b(?<name>lib[\w+-]+)\.so[\d.]*: cannot open shared object/],
  ['library', /fatal error: (?<name>[\w/.+-]+\.h): No such file/],
  [
    'program',
    /(?:^|\s)(?:\S*\/)?(?:ba|da)?sh: (?:(?:line )?\d+: )?(?<name>\w[\w.+-]*): (?:command )?not found$/,
  ],
  ['program', /^make(?:\[\d+\])?: (?<name>\w[\w.+-]*): (?:No such file or directory|[Cc]ommand not found)/],
  ['program', /exec: "(?<name>\w[\w.+-]*)": executable file not found/],
  ['program', /\bspawn(?:Sync)? (?<name>\w[\w.+-]*) ENOENT/],
  ['program', /linker `(?<name>\w[\w.+-]*)` not found/],
  [
    'variable',
    /[Ee]nvironment variable (?:not found: )?['"`]?(?<name>[A-Z][A-Z\d_]{2,})['"`]?(?:\.?$| (?:is )?(?:not set|missing|required|must be set))/,
  ],
  [
    'variable',
    /\b(?<name>[A-Z][A-Z\d]*_[A-Z\d_]+)['"`]? (?:env(?:ironment)? var(?:iable)? )?(?:is not set|must be set)/,
  ],
  ['variable', /(?:Set the |KeyError: ')(?<name>[A-Z][A-Z\d]*_[A-Z\d_]+)(?:'$| environment variable)/],
];

const NO_DOCKER =
  /connect to the Docker daemon|valid Docker environment|working container runtime|docker\.sock|Docker not found/i;

export function readNeed(line: string): Need | undefined {
  if (NO_DOCKER.test(line)) return { kind: 'docker' };
  if (UNRESOLVED.test(line) && PUBLIC_HOST.test(line)) return { kind: 'network' };
  if (BUN_DOWNLOAD.test(line)) return { kind: 'network' };
  if (REFUSED.test(line) || UNRESOLVED.test(line)) {
    const [name] = Object.entries(SERVICE_SIGNS).find(([, sign]) => sign.test(line)) ?? [];
    if (name) return { kind: 'service', name: name as ServiceName };
    if (UNRESOLVED.test(line)) return { kind: 'network' };
  }
  for (const [name, pattern] of RUNTIME_DEMANDS) {
    const version = pattern.exec(line)?.groups?.version;
    if (version) return { kind: 'runtime', name, version };
  }
  for (const [kind, pattern] of NAMED) {
    const name = pattern.exec(line)?.groups?.name;
    if (name) return { kind, name };
  }
  return undefined;
}
