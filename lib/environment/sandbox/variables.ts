import { dirname, join, posix } from 'node:path';
import { shellWord } from '../../system/shell.ts';
import { hasOwnRoot, inside, type Sandbox } from './sandbox.ts';

/** Without these, tools wait a long time for the unavailable network. */
export const OFFLINE = {
  CARGO_NET_OFFLINE: 'true',
  GOPROXY: 'off',
  npm_config_offline: 'true',
  UV_OFFLINE: '1',
  MAVEN_ARGS: '--offline',
};

function foldersUpFrom(folder: string): string[] {
  return folder === '.' ? ['.'] : [folder, ...foldersUpFrom(posix.dirname(folder))];
}

/** A command's variables, as arguments for `env` in the sandbox's shell. The project's own tools come first on PATH. */
export function variablesIn(
  sandbox: Sandbox,
  folder: string,
  defaults: Record<string, string>,
  own: Record<string, string> = {},
): string {
  const { first = [], last = [] } = sandbox.path ?? {};
  const installed = foldersUpFrom(folder).flatMap((place) =>
    ['node_modules/.bin', '.venv/bin'].map((tools) => inside(sandbox, 'repo', place, tools)),
  );
  const path = [
    ...[...installed, inside(sandbox, 'home', '.local/bin'), inside(sandbox, 'home', 'go/bin'), ...first].map(
      shellWord,
    ),
    // The worker's, or the image's.
    '"$PATH"',
    ...[dirname(process.execPath), ...last].map(shellWord),
  ];
  const variables = {
    ...fixedVariables(sandbox),
    ...defaults,
    ...sandbox.toolVariables,
    ...sandbox.env,
    ...own,
  };
  const words = Object.entries(variables).map(([name, value]) => shellWord(`${name}=${value}`));
  return [`PATH=${path.join(':')}`, ...words].join(' ');
}

function fixedVariables(sandbox: Sandbox): Record<string, string> {
  const home = inside(sandbox, 'home');
  return {
    HOME: home,
    TMPDIR: hasOwnRoot(sandbox) ? '/tmp' : inside(sandbox, 'tmp'),
    LANG: 'C.UTF-8',
    CI: 'true',
    NO_COLOR: '1',
    GIT_PAGER: 'cat',
    // pytest cuts the message of a failure to the width of the terminal.
    COLUMNS: '200',
    // Python validates cached bytecode by size and mtime in seconds, which can miss a quick edit.
    PYTHONDONTWRITEBYTECODE: '1',
    npm_config_update_notifier: 'false',
    CARGO_TARGET_DIR: join(home, 'cargo-target'),
    // Java reads its home directory from /etc/passwd, not from HOME.
    MAVEN_OPTS: `-Duser.home=${home}`,
    GRADLE_USER_HOME: join(home, '.gradle'),
  };
}
