import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { toMilliseconds } from '../../../contracts/fields.ts';
import { killGroup } from '../../system/programs.ts';
import { inBubblewrap } from './bubblewrap.ts';
import { CappedOutput } from './output.ts';
import { type Egress, inside, makeParts, outside, type Sandbox } from './sandbox.ts';
import { inSandboxRuntime } from './sandbox-runtime.ts';
import { findToolchains } from './toolchains.ts';
import { measureUsage } from './usage.ts';
import { environmentIn, OFFLINE } from './variables.ts';

const MIB = 1024 * 1024;
const MAX_OUTPUT_MIB = 64;
const MEASURE_EVERY_MS = 200;

/** When the worker dies, stdin closes, and this wrapper kills its own process group. */
const DIE_WITH_PARENT =
  'exec 3<&0 </dev/null; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec "$@" 3<&-';

/** Merges stderr into stdout, to keep the output in order. */
const IN_FOLDER = 'exec 2>&1; cd "./$1" && exec "$2" -c "$3"';

export interface RunOptions {
  timeout: string;
  /** Within the checkout. */
  folder?: string;
  env?: Record<string, string>;
  egress?: Egress;
  shell?: string;
}

export interface CommandResult {
  /** Null if it was stopped or killed. */
  exitCode: number | null;
  /** How it ended, such as "was killed" or "ended with code 1". */
  ending: string;
  output: string;
  /** Whether the middle of the output is missing. */
  isCut: boolean;
}

/** Runs a shell command with a clean environment, in the sandbox unless the mode is `none`. */
export async function runCommand(
  sandbox: Sandbox,
  command: string,
  options: RunOptions,
): Promise<CommandResult> {
  const { settings, mode, signal } = sandbox;
  const { folder = '.', egress } = options;
  const toolchains = findToolchains(settings);
  const env = {
    ...environmentIn(sandbox, folder),
    ...toolchains.env,
    ...(egress || mode === 'none' ? {} : OFFLINE),
    ...sandbox.env,
    ...options.env,
  };
  await makeParts(sandbox);

  // The variables are set inside, because a repository's PATH or LD_PRELOAD must not reach the sandbox's own program.
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const shell = [
    '/usr/bin/env',
    ...variables,
    '/bin/sh',
    '-c',
    IN_FOLDER,
    'sh',
    folder,
    options.shell ?? '/bin/sh',
    command,
  ];
  const readable = [...toolchains.paths, ...settings.config.checks.readablePaths];
  const [program = '', ...args] =
    mode === 'bubblewrap'
      ? inBubblewrap(sandbox, shell, readable, egress)
      : [
          '/bin/sh',
          '-c',
          DIE_WITH_PARENT,
          'sh',
          ...(mode === 'none' ? shell : await inSandboxRuntime(sandbox, shell, readable, egress)),
        ];

  signal?.throwIfAborted();
  const child = spawn(program, args, {
    cwd: outside(sandbox, 'repo'),
    env: { PATH: settings.inherited.PATH },
    detached: true,
  });
  if (mode === 'bubblewrap') child.stdin.destroy();

  const result = await supervise(sandbox, child, options.timeout);
  // Make paths relative to the repository, or the temporary folder's name would make identical failures differ.
  return {
    ...result,
    output: result.output.replace(/file:\/\/(?=\/)/g, '').replaceAll(`${inside(sandbox, 'repo')}/`, ''),
  };
}

/** Waits for a command, and kills its process group as soon as it exceeds a limit. */
async function supervise(
  { settings, signal }: Sandbox,
  child: ChildProcessWithoutNullStreams,
  timeout: string,
): Promise<CommandResult> {
  const { memoryMb, processes } = settings.config.checks;
  const output = new CappedOutput();
  let stopped: string | undefined;
  const kill = (): void => killGroup(child.pid);
  const stop = (reason: string): void => {
    if (child.exitCode !== null) return;
    stopped ??= `was stopped ${reason}`;
    kill();
  };

  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk: Buffer) => {
      output.add(chunk);
      if (output.total > MAX_OUTPUT_MIB * MIB) stop(`for printing more than ${MAX_OUTPUT_MIB} MiB`);
    });
  }
  const timer = setTimeout(() => stop(`after ${timeout}`), Math.min(toMilliseconds(timeout), 2 ** 31 - 1));
  const meter = setInterval(async () => {
    const usage = await measureUsage(child.pid ?? -1);
    if (usage.processes > processes) stop(`for running more than ${processes} processes`);
    if (usage.bytes > memoryMb * MIB) stop(`for using more than ${memoryMb} MiB of memory`);
  }, MEASURE_EVERY_MS);
  signal?.addEventListener('abort', kill);

  try {
    const closed = new Promise((resolve) => child.on('close', resolve));
    await once(child, 'exit');
    clearInterval(meter);
    // Kill leftover processes. One that left the group could keep the pipes open forever, hence the timeout.
    kill();
    await Promise.race([closed, sleep(2_000, undefined, { ref: false })]);
    signal?.throwIfAborted();

    const exitCode = stopped ? null : child.exitCode;
    const ending = stopped ?? (exitCode === null ? 'was killed' : `ended with code ${exitCode}`);
    return { exitCode, ending, output: output.toString(), isCut: output.cutBytes > 0 };
  } finally {
    clearTimeout(timer);
    clearInterval(meter);
    signal?.removeEventListener('abort', kill);
    child.stdout.destroy();
    child.stderr.destroy();
  }
}
