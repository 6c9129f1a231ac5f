import { existsSync, realpathSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { outermost } from '../../system/paths.ts';
import { findOnPath } from '../../system/programs.ts';
import { shellWord } from '../../system/shell.ts';
import { secretPaths } from './bubblewrap.ts';
import { type Egress, outside, type Sandbox, WRITABLE_PARTS } from './sandbox.ts';

const USER_FOLDERS = ['/Users', '/Volumes', '/home', '/root', '/tmp', '/private/tmp'];

/** A command line for `srt`, of the package @anthropic-ai/sandbox-runtime, which is the sandbox on macOS. */
export async function inSandboxRuntime(
  sandbox: Sandbox,
  command: string[],
  readable: string[],
  egress?: Egress,
): Promise<string[]> {
  const { settings, folder } = sandbox;
  const program = realpathSync(findOnPath('srt', settings.inherited.PATH) ?? 'srt');
  const { mounts = [] } = sandbox;
  const writable = [
    ...WRITABLE_PARTS.map((part) => outside(sandbox, part)),
    ...mounts.filter(({ isWritable }) => isWritable).map(({ source }) => source),
  ];

  const rules = join(folder, 'sandbox-runtime.json');
  await writeFile(
    rules,
    JSON.stringify({
      network: { allowedDomains: [], deniedDomains: [], httpProxyPort: egress?.outerPort },
      filesystem: {
        denyRead: [...USER_FOLDERS, homedir(), tmpdir(), ...secretPaths(settings)],
        allowRead: [
          ...writable,
          outside(sandbox, 'given'),
          ...mounts.map(({ source }) => source),
          ...realFolders([dirname(dirname(program)), ...readable]),
        ],
        allowWrite: writable,
        denyWrite: [],
      },
    }),
  );
  // On Linux, srt starts its proxy bridge in the background, so wait until the bridge is listening.
  const isBridged = egress && egress.port !== egress.outerPort;
  const wait = isBridged
    ? `until socat /dev/null TCP:127.0.0.1:${egress.port} 2>/dev/null; do sleep 0.05; done; `
    : '';
  // The bridge's socket goes in the temporary folder, which must be one that commands can see.
  const start = [
    // srt protects files in its working folder, and so has to start in the checkout.
    ...['/bin/sh', '-c', 'cd "$0" && exec "$@"', outside(sandbox, 'repo'), '/usr/bin/env'],
    ...(isBridged ? [`TMPDIR=${outside(sandbox, 'tmp')}`] : []),
    process.execPath,
    program,
  ];
  return [...start, '--settings', rules, '-c', wait + command.map(shellWord).join(' ')];
}

/** Resolves symlinks, which `srt` rejects, and drops paths inside another readable folder. */
function realFolders(paths: string[]): string[] {
  return outermost(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)));
}
