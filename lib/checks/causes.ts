import { posix } from 'node:path';
import type { RuntimeName, ServiceName } from '../config/repo-schema.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import { linesOfOutput } from '../environment/output/findings.ts';
import { type Need, readNeed } from '../environment/output/needs.ts';
import { LANGUAGES } from '../environment/runtimes/languages.ts';
import { SERVERS } from '../environment/services/servers.ts';
import { shellWord } from '../system/shell.ts';
import { type Cause, type SourcedFinding, shortNameOf } from './result.ts';

const MOST_TRACED_TESTS = 2_000;
const MOST_SHOWN_CAUSES = 2;

const RUNTIME_OF: Record<string, RuntimeName> = {
  node: 'node',
  npm: 'node',
  bun: 'bun',
  python: 'python',
  python3: 'python',
  go: 'go',
  java: 'java',
  javac: 'java',
  cargo: 'rust',
  rustc: 'rust',
};
const SERVICE_OF: Record<string, ServiceName> = {
  psql: 'postgres',
  createdb: 'postgres',
  mysql: 'mysql',
  'redis-server': 'redis',
  'redis-cli': 'redis',
  mongod: 'mongodb',
};
const PACKAGE_OF: Record<string, string> = { mvn: 'maven', ctest: 'cmake', protoc: 'protobuf' };

export const NEEDS_NETWORK: Cause = {
  kind: 'network',
  text: 'Part of it needs the network, which only set-up has. In .hula.yml, add the download to `setup`, or give `checks` a command that does without it.',
};

/** Where a check ran. */
export interface Place {
  context: WorkspaceContext;
  check: CheckSpec;
  /** What its workspace is known to lack, each with the remedy. */
  problems: string[];
}

const inConfig = (yaml: string): string => `In .hula.yml, set \`${yaml}\`.`;

/** A key in .hula.yml replaces what is detected, so these lines repeat what is there. */
function withService({ context }: Place, name: ServiceName, settings?: object): string {
  const { services } = context.environment;
  const all = { ...services, [name]: { ...services[name], ...settings } };
  const isPlain = Object.values(all).every((service) => Object.keys(service).length === 0);
  const map = JSON.stringify(all)
    .replace(/"(\w+)":/g, '$1: ')
    .replace(/,(?=\w+: )/g, ', ');
  return inConfig(`services: ${isPlain ? `[${Object.keys(all).join(', ')}]` : map}`);
}

function withPackage({ context }: Place, name: string): string {
  return inConfig(`packages: [${[...new Set([...context.environment.packages, name])].join(', ')}]`);
}

function withSetup({ context, check }: Place, install: string): string {
  const commands = [...context.environment.setup, { run: install, folder: check.folder }].map(
    ({ run, folder }) => JSON.stringify(folder === '.' ? run : `cd ${shellWord(folder)} && ${run}`),
  );
  return `Declare its package as a dependency, or in .hula.yml, set \`setup: [${commands.join(', ')}]\`.`;
}

function isOwnModule({ context }: Place, name: string): boolean {
  return [...context.base.entries.keys()].some(
    (path) => `/${path}`.includes(`/${name}/`) || posix.parse(path).name === name,
  );
}

function explainService(place: Place, name: ServiceName): string {
  const { title } = SERVERS[name];
  if (!place.context.environment.services[name])
    return `The tests need ${title}, which does not run here. ${withService(place, name)}`;
  return (
    place.problems.find((problem) => problem.startsWith(title)) ??
    `${title} runs, but not where the tests look for it. In .hula.yml, give its \`port\` and \`hosts\` under \`services.${name}\`, or the address under \`env\`.`
  );
}

function explainProgram(place: Place, name: string): string {
  const [runtime, service] = [RUNTIME_OF, SERVICE_OF].map((table) => Object.hasOwn(table, name));
  if (runtime) return inConfig(`runtimes: { ${RUNTIME_OF[name]}: "*" }`);
  if (service) return withService(place, SERVICE_OF[name] as ServiceName);
  const spec = Object.hasOwn(PACKAGE_OF, name) ? PACKAGE_OF[name] : name.toLowerCase();
  return `Install it in \`setup\`, or take it from conda-forge. ${withPackage(place, spec ?? name)}`;
}

function explain(place: Place, need: Need): string | undefined {
  switch (need.kind) {
    case 'service':
      return explainService(place, need.name);
    case 'database': {
      const databases = [...(place.context.environment.services.postgres?.databases ?? []), need.name];
      return `The tests need the database ${need.name}. ${withService(place, 'postgres', { databases })}`;
    }
    case 'user':
      return `The tests need the database user ${need.name}. ${withService(place, 'postgres', { user: need.name })}`;
    case 'runtime':
      return `It needs ${LANGUAGES[need.name].title} ${need.version} or later. ${inConfig(`runtimes: { ${need.name}: ">=${need.version}" }`)}`;
    case 'python':
    case 'npm': {
      const install = need.kind === 'npm' ? 'npm install --no-save' : 'pip install';
      // A missing submodule or runtime often shows as a missing module.
      if (place.problems.length > 0 || isOwnModule(place, need.name)) return undefined;
      return `The module ${need.name} is not installed. ${withSetup(place, `${install} ${need.name}`)}`;
    }
    case 'program':
      return need.name === 'docker'
        ? explain(place, { kind: 'docker' })
        : `The program ${need.name} is not installed. ${explainProgram(place, need.name)}`;
    case 'library':
      return `The C library of ${need.name} is not installed. ${withPackage(place, '<its name on conda-forge>')}`;
    case 'variable':
      return `The variable ${need.name} is not set. ${inConfig(`env: { ${need.name}: <a value for tests> }`)}`;
    case 'docker':
      return `It starts containers, which a sandbox cannot. ${inConfig('services: [<those that it starts>]')} Then give \`checks\` a command that uses those.`;
    case 'network':
      return NEEDS_NETWORK.text;
  }
}

export function causeOf(place: Place, need: Need): Cause | undefined {
  const text = explain(place, need);
  return text === undefined ? undefined : { kind: need.kind, text };
}

/** Finds what the output says is missing, and gives each failed test the cause that is printed below its name. */
export function traceCauses(
  place: Place,
  output: string,
  findings: SourcedFinding[],
): { causes: Cause[]; findings: SourcedFinding[] } {
  const lines = linesOfOutput(output);
  const known = new Map<string, Cause | undefined>();
  const causeAt = lines.map((line) => {
    const need = readNeed(line);
    const key = JSON.stringify(need);
    if (need && !known.has(key)) known.set(key, causeOf(place, need));
    return known.get(key);
  });
  const byTest = causeAt.some(Boolean) ? causesByTest(lines, causeAt, findings) : new Map<string, Cause>();
  const traced = findings.map((finding) => {
    const name = finding.test && shortNameOf(finding.test);
    // A Go test fails with its subtests.
    const cause =
      name && (byTest.get(name) ?? [...byTest].find(([other]) => other.startsWith(`${name}/`))?.[1]);
    return cause ? { ...finding, cause } : finding;
  });

  // Tests that pass may log such errors too, so where tests are named, only their own causes count.
  const isNamed = findings.some(({ test }) => test) && !findings.some(({ neverRan }) => neverRan);
  const found = isNamed ? [...byTest.values()] : causeAt.filter((cause) => cause !== undefined);
  const problems = place.problems.map((text): Cause => ({ kind: 'workspace', text }));
  return { causes: uniqueCauses([...problems, ...found]), findings: traced };
}

function causesByTest(
  lines: string[],
  causeAt: (Cause | undefined)[],
  findings: SourcedFinding[],
): Map<string, Cause> {
  const byTest = new Map<string, Cause>();
  const names = [...new Set(findings.flatMap(({ test }) => (test ? shortNameOf(test) : [])))]
    .slice(0, MOST_TRACED_TESTS)
    .sort((a, b) => b.length - a.length)
    .map((name) => name.replace(/[^\w\s]/g, '\\$&'));
  if (names.length === 0) return byTest;
  const mention = new RegExp(`(?<!\\w)(?:${names.join('|')})(?!\\w)`);

  let owners: string[] = [];
  let isHeading = false;
  let ahead: Cause | undefined;
  for (const [index, line] of lines.entries()) {
    const [name] = mention.exec(line) ?? [];
    const cause = causeAt[index];
    // Vitest puts the names of all tests with the same error above it.
    if (name) owners = isHeading && /^ FAIL /.test(line) ? [...owners, name] : [name];
    else if (NEXT_TEST.test(line)) owners = [];
    isHeading = !!name;

    // Node's runner passes a file's own output on as comments, and Bun prints an error, before the name.
    if (cause && /^(# |error: )/.test(line) && !name) ahead = cause;
    else if (cause) for (const owner of owners) byTest.set(owner, byTest.get(owner) ?? cause);
    if (name && ahead && /^(not ok |\(fail\) )/.test(line)) byTest.set(name, ahead);
    if (/^((not )?ok |\((fail|pass)\) )/.test(line)) ahead = undefined;
  }
  return byTest;
}

/** A line about another test, which ends the output of the last one. */
const NEXT_TEST = /^\s*(=== (RUN|CONT|NAME) |ok \d+ |# Subtest: |[✓✔√] |PASS\b|\(pass\) )/;

function uniqueCauses(causes: Cause[]): Cause[] {
  return causes.filter(({ text }, index) => causes.findIndex((other) => other.text === text) === index);
}

export function withCauses(summary: string, causes: Cause[] = []): string {
  const texts = uniqueCauses(causes).map(({ text }) => text);
  return [summary, ...texts.filter((text) => !summary.includes(text)).slice(0, MOST_SHOWN_CAUSES)]
    .join(' ')
    .trim();
}
