import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { findOnPath } from '../../system/programs.ts';

const PROGRAMS = [
  'git',
  'npm',
  'python3',
  'go',
  'cargo',
  'java',
  'mvn',
  'gradle',
  'make',
  'cmake',
  'ninja',
  'bun',
  'cc',
  'rg',
  'claude',
  'codex',
  'opencode',
];

/** The parts of an installation that hold programs. Its other parts can hold settings with passwords. */
const PROGRAM_FOLDERS =
  /^(bin|boot|include|lib|lib64|libexec|share|pkg|src|jmods|release|VERSION|go\.env|pyvenv\.cfg)$/;
const SETTINGS_NEEDED_TO_START = [
  'conf/security',
  'conf/logging',
  'conf/logging.properties',
  'conf/net.properties',
];
const INHERITED_VARIABLES = ['JAVA_HOME', 'GOROOT', 'RUSTUP_HOME', 'RUSTUP_TOOLCHAIN', 'PYENV_VERSION'];

export interface Toolchains {
  /** Paths to mount in the sandbox, in addition to the system folders. */
  paths: string[];
  env: Record<string, string>;
}

/** Finds the language tools on the worker's PATH, which are often under a home folder. */
export function findToolchains({ inherited }: Settings): Toolchains {
  const env = Object.fromEntries(
    INHERITED_VARIABLES.flatMap((name) => (inherited[name] ? [[name, inherited[name]]] : [])),
  );
  const programs = PROGRAMS.flatMap((name) => findOnPath(name, inherited.PATH) ?? []);

  const rustup = programs.map((program) => join(dirname(program), 'rustup')).find(existsSync);
  const rustHome = rustup && [join(rustup, '../../../.rustup'), join(homedir(), '.rustup')].find(existsSync);
  if (rustHome) env.RUSTUP_HOME ??= rustHome;

  const homes = [inherited.HOME ?? '', homedir()].flatMap((home) => [home, join(home, '.local')]);
  const installations = [
    ...[process.execPath, ...programs]
      .flatMap((program) => [program, realpathSync(program)])
      .map(installationOf),
    env.JAVA_HOME,
    env.GOROOT,
  ].filter((folder): folder is string => !!folder && existsSync(folder) && !homes.includes(folder));

  const paths = [
    ...[...new Set(installations)].flatMap(programFoldersOf),
    ...programs.flatMap(versionManagerOf),
    ...(env.RUSTUP_HOME ? [env.RUSTUP_HOME] : []),
    process.execPath,
    ...programs,
  ];
  return { paths: [...new Set(paths)], env };
}

function installationOf(program: string): string | undefined {
  return basename(dirname(program)) === 'bin' ? dirname(dirname(program)) : undefined;
}

function programFoldersOf(installation: string): string[] {
  const folders = readdirSync(installation).filter((name) => PROGRAM_FOLDERS.test(name));
  return [...folders, ...SETTINGS_NEEDED_TO_START].map((name) => join(installation, name));
}

/** Version managers such as pyenv use shims, which need the manager's whole directory. */
function versionManagerOf(program: string): string[] {
  const manager = dirname(dirname(program));
  return basename(dirname(program)) === 'shims' && /env$|asdf$|mise$/.test(manager) ? [manager] : [];
}
