import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Settings } from '../config/settings.ts';

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store'];

/** /etc holds secrets too, so only what programs need to start is shown. */
const SYSTEM_SETTINGS = [
  'alternatives',
  'ld.so.cache',
  'ld.so.conf',
  'ld.so.conf.d',
  'passwd',
  'group',
  'hosts',
]
  .concat('nsswitch.conf', 'localtime', 'os-release', 'ssl/certs', 'ssl/openssl.cnf', 'fonts', 'mime.types')
  .map((name) => join('/etc', name));

/** Node may be installed under a home folder, of which nothing else may show. */
function nodeFolders(): string[] {
  const bin = dirname(process.execPath);
  return [bin, join(bin, '../lib/node_modules/npm'), join(bin, '../lib/node_modules/corepack')];
}

function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

function readOnly(path: string): string[] {
  const isLink = SYSTEM_FOLDERS.includes(path) && lstatSync(path).isSymbolicLink();
  return isLink ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path];
}

/** HULA's data and settings may lie inside a folder that is shown, such as /usr/src/app. */
function covers({ home, sources, env }: Settings, shown: string[]): string[] {
  return [...sources, env.TEMPORAL_TLS_CLIENT_KEY_PATH ?? '', home]
    .filter((path) => existsSync(path))
    .flatMap((secret) => {
      const real = realpathSync(secret);
      const views = shown.flatMap((folder) => {
        const source = realpathSync(folder);
        return isWithin(real, source) ? [join(folder, real.slice(source.length))] : [];
      });
      return views.flatMap((view) =>
        statSync(real).isDirectory() ? ['--tmpfs', view] : ['--ro-bind', '/dev/null', view],
      );
    });
}

/**
 * Arguments for a sandbox with no network, loopback included, that sees the system's programs and
 * can write only to `folder`.
 */
export function bubblewrapArguments(settings: Settings, folder: string, workingDirectory: string): string[] {
  const system = [...SYSTEM_FOLDERS, ...SYSTEM_SETTINGS];
  const extra = [...nodeFolders(), ...settings.config.checks.readablePaths].filter(
    (path) => !system.some((outer) => isWithin(path, outer)),
  );
  const shown = [...system, ...extra].filter((path) => existsSync(path));

  return [
    ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ['--proc', '/proc', '--remount-ro', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
    shown.flatMap(readOnly),
    covers(settings, shown),
    ['--bind', folder, folder, '--chdir', workingDirectory],
  ].flat();
}
