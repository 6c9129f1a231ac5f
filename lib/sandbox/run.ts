import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { SandboxMode } from '../config/schema.ts';
import type { Settings } from '../config/settings.ts';
import { killGroup } from '../system/programs.ts';
import { bubblewrapArguments } from './bubblewrap.ts';

const KEPT_START_BYTES = 16 * 1024;
const KEPT_END_BYTES = 112 * 1024;
const FLOOD_BYTES = 64 * 1024 * 1024;

/** However we end, its standard input closes, and it kills its own process group. */
const DIE_WITH_PARENT =
  'exec 3<&0 </dev/null; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec /bin/sh -c "$1" 3<&-';

export interface Workspace {
  settings: Settings;
  mode: SandboxMode;
  /** A throw-away folder. Commands run in its `repo`. */
  folder: string;
  signal?: AbortSignal;
}

export interface CommandResult {
  exitCode: number | null;
  stoppedFor: 'time' | 'output' | undefined;
  output: string;
}

export function checkoutIn({ folder }: Pick<Workspace, 'folder'>): string {
  return join(folder, 'repo');
}

/** Keeps the start of the output and its end, where the verdict is. */
class CappedOutput {
  total = 0;
  private start = Buffer.alloc(0);
  private end = Buffer.alloc(0);

  add(chunk: Buffer): void {
    const room = KEPT_START_BYTES - this.start.length;
    this.total += chunk.length;
    this.start = Buffer.concat([this.start, chunk.subarray(0, room)]);
    this.end = Buffer.concat([this.end, chunk.subarray(room)]).subarray(-KEPT_END_BYTES);
  }

  toString(): string {
    const cut = this.total - this.start.length - this.end.length;
    const mark = Buffer.from(cut > 0 ? `\n[… ${cut} bytes cut …]\n` : '');
    return stripVTControlCharacters(Buffer.concat([this.start, mark, this.end]).toString('utf8'));
  }
}

/** Runs a shell command with a clean environment, in the sandbox unless the mode is `none`. */
export async function runCommand(
  workspace: Workspace,
  command: string,
  timeoutMs: number,
): Promise<CommandResult> {
  const { settings, folder, mode, signal } = workspace;
  const cwd = checkoutIn(workspace);
  const env = {
    PATH: [settings.inherited.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter),
    HOME: join(folder, 'home'),
    LANG: 'C.UTF-8',
    CI: 'true',
    NO_COLOR: '1',
  };
  await Promise.all([cwd, env.HOME].map((path) => mkdir(path, { recursive: true })));
  signal?.throwIfAborted();

  const [program = '', ...args] =
    mode === 'none'
      ? ['/bin/sh', '-c', DIE_WITH_PARENT, 'sh', command]
      : ['bwrap', ...bubblewrapArguments(settings, folder, cwd), '/bin/sh', '-c', command];
  const child = spawn(program, args, { cwd, env, detached: true });
  if (mode !== 'none') child.stdin.destroy();

  const output = new CappedOutput();
  let stoppedFor: CommandResult['stoppedFor'];
  const kill = (): void => killGroup(child.pid);
  const stop = (reason: CommandResult['stoppedFor']): void => {
    stoppedFor ??= reason;
    kill();
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk: Buffer) => {
      output.add(chunk);
      if (output.total > FLOOD_BYTES) stop('output');
    });
  }
  const timer = setTimeout(() => stop('time'), Math.min(timeoutMs, 2 ** 31 - 1));
  signal?.addEventListener('abort', kill);

  try {
    const closed = new Promise((resolve) => child.on('close', resolve));
    await once(child, 'exit');
    // What the command left running goes too. One that left the group could hold the pipes for ever.
    kill();
    await Promise.race([closed, sleep(2_000, undefined, { ref: false })]);
    signal?.throwIfAborted();
    // The folder's random name would make two equal failures look different.
    return { exitCode: child.exitCode, stoppedFor, output: output.toString().replaceAll(`${cwd}/`, '') };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', kill);
    child.stdout.destroy();
    child.stderr.destroy();
  }
}
