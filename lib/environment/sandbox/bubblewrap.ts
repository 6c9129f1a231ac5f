import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { isPlainFolder } from '../../system/files.ts';
import { isWithin, outermost } from '../../system/paths.ts';
import { accountFiles, ORDINARY_ID } from './accounts.ts';
import { bridgeFor } from './bridging.ts';
import { type Egress, inside, outside, rootInside, type Sandbox, WRITABLE_PARTS } from './sandbox.ts';

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store'];
/** MongoDB does not start without it. */
const PROCESSORS = '/sys/devices/system/cpu';

/** /etc contains secrets, so only the files that programs need to start are mounted. */
const SYSTEM_SETTINGS = [
  ['alternatives', 'ld.so.cache', 'ld.so.conf', 'ld.so.conf.d', 'nsswitch.conf'],
  ['localtime', 'os-release', 'ssl/certs', 'ssl/openssl.cnf', 'pki/ca-trust', 'crypto-policies', 'fonts'],
  ['mime.types', 'services', 'protocols', 'maven/m2.conf', 'maven/logging'],
].flat();
const LANGUAGE_SETTINGS = /^(java|python3)/;

/** The machine's own settings for package managers can hold tokens. */
const SETTINGS_IN_USR = ['/usr/etc/npmrc', '/usr/local/etc/npmrc', '/usr/local/etc/pip.conf'];

function readOnly(path: string): string[] {
  const isLink = SYSTEM_FOLDERS.includes(path) && lstatSync(path).isSymbolicLink();
  return isLink ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path];
}

/** HULA's own data and settings. */
export function secretPaths({ home, sources, env }: Settings): string[] {
  return [...sources, env.TEMPORAL_TLS_CLIENT_KEY_PATH ?? '', home].filter((path) => existsSync(path));
}

/** Arguments that mask secret paths, which may be inside a mounted folder such as /usr/src/app. */
function maskSecrets(settings: Settings, mounted: string[]): string[] {
  return [...SETTINGS_IN_USR.filter((path) => existsSync(path)), ...secretPaths(settings)].flatMap(
    (secret) => {
      const real = realpathSync(secret);
      const views = mounted.flatMap((folder) => {
        const source = realpathSync(folder);
        return isWithin(real, source) ? [join(folder, real.slice(source.length))] : [];
      });
      return views.flatMap((view) =>
        statSync(real).isDirectory() ? ['--tmpfs', view] : ['--dev-bind', '/dev/null', view],
      );
    },
  );
}

async function overlays(sandbox: Sandbox): Promise<string[]> {
  const options: string[] = [];
  for (const [index, { source, place }] of (sandbox.layers ?? []).entries()) {
    // A command may have put a link in the way, which bwrap would follow.
    if (!isPlainFolder(join(sandbox.folder, place))) continue;
    const own = ['upper', 'work'].map((kind) => join(sandbox.folder, 'overlays', `${kind}-${index}`));
    for (const folder of own) await mkdir(folder, { recursive: true });
    options.push('--overlay-src', source, '--overlay', ...own, join(rootInside(sandbox), place));
  }
  return options;
}

/**
 * Builds the bwrap command line. The sandbox has no network access except through `egress`. Each writable
 * part is a mount point, so that a command cannot replace it with a symlink.
 */
export async function inBubblewrap(
  sandbox: Sandbox,
  command: string[],
  readable: string[],
  egress?: Egress,
): Promise<{ command: string[]; prelude: string }> {
  const etc = [...SYSTEM_SETTINGS, ...readdirSync('/etc').filter((name) => LANGUAGE_SETTINGS.test(name))];
  const mounted = outermost(
    [...SYSTEM_FOLDERS, PROCESSORS, ...etc.map((name) => join('/etc', name)), ...readable].filter((path) =>
      existsSync(path),
    ),
  );
  const tmp = outside(sandbox, 'tmp');
  const hidesRoot = process.getuid?.() === 0 && !!sandbox.hosts?.length;
  const [uid = 0, gid = 0] = hidesRoot
    ? [ORDINARY_ID, ORDINARY_ID]
    : [process.getuid?.(), process.getgid?.()];
  const bridge = bridgeFor(egress, [process.execPath]);
  const mounts = [...(await accountFiles(sandbox, uid, gid)), ...(sandbox.mounts ?? []), ...bridge.mounts];

  const line = [
    [
      'bwrap',
      '--unshare-all',
      '--hostname',
      'localhost',
      '--die-with-parent',
      '--new-session',
      '--cap-drop',
      'ALL',
    ],
    hidesRoot ? ['--unshare-user', '--uid', String(uid), '--gid', String(gid)] : [],
    ['--proc', '/proc', '--remount-ro', '/proc', '--dev', '/dev'],
    // Both are on disk, since files in memory would escape the memory limit.
    ['--bind', tmp, '/tmp', '--bind', tmp, '/dev/shm', '--remount-ro', '/dev'],
    mounted.flatMap(readOnly),
    maskSecrets(sandbox.settings, mounted),
    WRITABLE_PARTS.flatMap((part) => ['--bind', outside(sandbox, part), inside(sandbox, part)]),
    ['--ro-bind', outside(sandbox, 'given'), inside(sandbox, 'given')],
    await overlays(sandbox),
    mounts.flatMap(({ source, target, isWritable }) => [isWritable ? '--bind' : '--ro-bind', source, target]),
    ['--remount-ro', '/', '--chdir', '/'],
    command,
  ];
  return { command: line.flat(), prelude: bridge.prelude };
}
