import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { satisfies } from 'semver';
import { RUNTIMES, type RuntimeName, SERVICES, type ServiceName } from '../../config/repo-schema.ts';
import { shellWord } from '../../system/shell.ts';
import { sandboxIn, type WorkspaceContext } from '../context.ts';
import { obtainImage } from '../sandbox/image.ts';
import { runCommand } from '../sandbox/run.ts';
import type { Mount } from '../sandbox/sandbox.ts';
import { withScratchFolder } from '../sandbox/scratch.ts';
import { SERVERS, whyNoServices } from '../services/servers.ts';
import { SetupFailed } from '../setup/run.ts';
import { installFromConda, NotInstalled, type Prefix } from './conda.ts';
import { condaChoices, LANGUAGES, versionIn } from './languages.ts';

/** Where a package's program has another name. */
const PROGRAMS: Record<string, string> = {
  maven: 'mvn',
  ripgrep: 'rg',
  protobuf: 'protoc',
  'c-compiler': 'cc',
  'cxx-compiler': 'c++',
};

/** They expire even while they are in use, so that a program which the operator installs is found. */
const answers = new LRUCache<string, { output?: string }>({ max: 1_000, ttl: 10 * 60_000 });

/** What a sandbox gets beyond the worker's own programs, or the image's. */
export interface Tools {
  mounts: Mount[];
  /** Folders for PATH, before and after those. */
  path: { first: string[]; last: string[] };
  env: Record<string, string>;
  /** The `bin` folder of each service that can start. */
  servers: Partial<Record<ServiceName, string>>;
  /** What is missing, each with the remedy. Commands still run, since the tests may do without it. */
  problems: string[];
}

/** Uses what the sandbox has where that fits, and installs the rest. */
export async function provideTools(context: WorkspaceContext): Promise<Tools> {
  const { runtimes, packages, services } = context.environment;
  const { mode, image, signal } = sandboxIn(context, '');
  const noImage = image && (await obtainImage(context.settings, image, signal));
  if (noImage) throw new SetupFailed(`${noImage}.`, '');

  const tools: Tools = { mounts: [], path: { first: [], last: [] }, env: {}, servers: {}, problems: [] };
  const install = async (
    title: string,
    choices: string[][],
    note = '',
    finish?: string,
  ): Promise<Prefix | undefined> => {
    try {
      const prefix = await installFromConda(context, title, choices, finish);
      tools.mounts.push(prefix.mount);
      return prefix;
    } catch (error) {
      if (!(error instanceof NotInstalled)) throw error;
      tools.problems.push(`${title} is needed${note}. ${error.message}.`);
      return undefined;
    }
  };

  for (const name of RUNTIMES) {
    const range = runtimes[name];
    if (range === undefined) continue;
    const { title, probe, variables, pin, finish } = LANGUAGES[name];
    const own = versionIn(name, (await ask(context, probe)) ?? '');
    const wanted = range === '*' ? title : `${title} ${range}`;
    const prefix =
      own && satisfies(own, range)
        ? undefined
        : await install(wanted, condaChoices(name, range), own ? `, and this worker has ${own}` : '', finish);
    if (prefix) {
      tools.path.first.push(join(prefix.path, 'bin'));
      Object.assign(tools.env, variables?.(prefix.path), await cgoFor(context, name));
    } else if (pin && own && satisfies(own, range)) {
      const [chosen] = (await ask(context, pin[1]))?.split(/\s/) ?? [];
      if (chosen) tools.env[pin[0]] = chosen;
    }
  }

  const missing: string[] = [];
  for (const spec of packages.toSorted())
    if (spec.includes('=') || !(await ask(context, `command -v ${shellWord(PROGRAMS[spec] ?? spec)}`)))
      missing.push(spec);
  const libraries = missing.length > 0 && (await install(missing.join(', '), [missing]));
  if (libraries) {
    // A package may bring a Python or a Java along, which must not hide the chosen one.
    tools.path[missing.some((spec) => spec.includes('=')) ? 'first' : 'last'].push(
      join(libraries.path, 'bin'),
    );
    Object.assign(tools.env, libraryVariables(libraries.path));
  }

  for (const name of SERVICES) {
    if (!services[name]) continue;
    const {
      title,
      packages: [main, ...others],
    } = SERVERS[name];
    const obstacle = whyNoServices(mode);
    if (obstacle) {
      tools.problems.push(`${title} is needed. ${obstacle}`);
      continue;
    }
    // CI files often name a version that is no longer built. A later one is nearer the truth than none.
    const { version } = services[name];
    const specs = version ? [`=${version}`, `=${version.split('.')[0]}`, `>=${version}`] : [''];
    const choices = [...new Set(specs)].map((spec) => [main + spec, ...others]);
    const prefix = await install(version ? `${title} ${version}` : title, choices);
    if (!prefix) continue;
    tools.servers[name] = join(prefix.path, 'bin');
    tools.path.last.push(join(prefix.path, 'bin'));
  }
  return tools;
}

/** conda-forge's Go has cgo off. It is turned on where Go itself would: if there is a C compiler. */
async function cgoFor(context: WorkspaceContext, name: RuntimeName): Promise<Record<string, string>> {
  return name === 'go' && (await ask(context, 'command -v cc')) ? { CGO_ENABLED: '1' } : {};
}

function libraryVariables(prefix: string): Record<string, string> {
  const lib = join(prefix, 'lib');
  return {
    CPATH: join(prefix, 'include'),
    LIBRARY_PATH: lib,
    LD_LIBRARY_PATH: lib,
    PKG_CONFIG_PATH: `${join(lib, 'pkgconfig')}:${join(prefix, 'share/pkgconfig')}`,
    CMAKE_PREFIX_PATH: prefix,
  };
}

/** What a command prints in an empty sandbox, if it succeeds. The worker may have programs that a sandbox does not see. */
async function ask(context: WorkspaceContext, command: string): Promise<string | undefined> {
  const { settings, mode, image, signal } = sandboxIn(context, '');
  const key = JSON.stringify([
    mode,
    image,
    settings.inherited.PATH,
    settings.config.checks.readablePaths,
    command,
  ]);
  const known = answers.get(key);
  if (known) return known.output;

  const { exitCode, output } = await withScratchFolder(settings.home, (folder) =>
    runCommand({ settings, mode, image, signal, folder }, command, { timeout: '1m' }),
  );
  const answer = exitCode === 0 ? { output } : {};
  // A command that was stopped has not answered.
  if (exitCode !== null) answers.set(key, answer);
  return answer.output;
}
