import { delimiter, dirname, join, posix } from 'node:path';
import { inside, type Sandbox } from './sandbox.ts';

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

/** The complete environment of a command in `folder`. The project's own tools come first on PATH. */
export function environmentIn(sandbox: Sandbox, folder: string): Record<string, string> {
  const home = inside(sandbox, 'home');
  const installed = foldersUpFrom(folder).flatMap((place) =>
    ['node_modules/.bin', '.venv/bin'].map((tools) => inside(sandbox, 'repo', place, tools)),
  );
  const path = [
    ...installed,
    join(home, '.local/bin'),
    sandbox.settings.inherited.PATH,
    dirname(process.execPath),
  ];

  return {
    PATH: path.filter(Boolean).join(delimiter),
    HOME: home,
    TMPDIR: sandbox.mode === 'bubblewrap' ? '/tmp' : inside(sandbox, 'tmp'),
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
