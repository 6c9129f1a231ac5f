import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { toMilliseconds } from '../../../contracts/fields.ts';
import { killGroup } from '../../system/programs.ts';
import { shellWord } from '../../system/shell.ts';
import { type Launch, launchIn } from './launch.ts';
import { CappedOutput } from './output.ts';
import { type Egress, inside, makeParts, type Sandbox } from './sandbox.ts';
import { measureUsage } from './usage.ts';
import { OFFLINE, variablesIn } from './variables.ts';

const MIB = 1024 * 1024;
const MAX_OUTPUT_MIB = 64;
const MEASURE_EVERY_MS = { busy: 200, idle: 2_000 };
const WATCH_EVERY_MS = 1_000;
const TIME_TO_END_MS = 10_000;

/**
 * A shell that reads commands from the worker, so a sandbox needs no program of ours. When the worker
 * dies, `cat` reaches the end of its input and everything is killed. The traps outlive a command's `kill 0`.
 * As a container's first process the outer shell survives that, and must not report it.
 */
const SERVER = `trap : TERM; exec 3>&2 2>/dev/null; { trap '' TERM; cat; kill -s KILL 0; } 3>&- | /bin/sh -s 2>&3 3>&-`;

type Limit = 'memory' | 'processes';

export interface RunOptions {
  timeout: string;
  /** Within the checkout. */
  folder?: string;
  env?: Record<string, string>;
  shell?: string;
  /** Leaves the checkout's absolute path in the output. */
  isVerbatim?: boolean;
  signal?: AbortSignal;
  /** Asked every second. A reason, such as "because…", stops the command. */
  stopWhen?(output: string): Promise<string | undefined> | string | undefined;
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

/**
 * An open sandbox, which runs one command at a time. Background processes live until it closes, and
 * what they print comes with the next command's output. A command that passes a limit closes it.
 */
export class Session {
  isOpen = true;
  /** Why it was closed, if for a limit. */
  private stopped: string | undefined;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly closed: Promise<void>;
  private output = new CappedOutput();
  private onOutput: ((chunk: Buffer) => void) | undefined;

  private constructor(
    readonly sandbox: Sandbox,
    private readonly launch: Launch,
    private readonly egress: Egress | undefined,
  ) {
    const [program = '', ...args] = launch.command;
    const child = spawn(program, args, { cwd: '/', env: launch.env, detached: true });
    this.child = child;
    child.stdin.on('error', () => {}).write(`trap : TERM\n${launch.prelude ?? ''}\n`);
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => this.receive(chunk));

    const drained = new Promise((resolve) => child.once('close', resolve));
    const ended = new Promise<void>((resolve) => {
      child.once('exit', () => resolve());
      child.once('error', (error) => resolve(this.output.add(Buffer.from(error.message))));
    });
    this.closed = ended.then(async () => {
      this.isOpen = false;
      killGroup(child.pid);
      await launch.remove?.();
      // A process that left the group could keep the pipes open forever.
      await Promise.race([drained, sleep(2_000, undefined, { ref: false })]);
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    });
    if (!launch.findLimit) void this.enforceLimits();
  }

  /** It has no network, except through `egress`. */
  static async open(sandbox: Sandbox, egress?: Egress): Promise<Session> {
    await makeParts(sandbox);
    const priority = sandbox.isBackground ? ['nice', '-n', '19'] : [];
    const launch = await launchIn(sandbox, [...priority, '/bin/sh', '-c', SERVER], egress);
    return new Session(sandbox, launch, egress);
  }

  async run(command: string, options: RunOptions): Promise<CommandResult> {
    const { timeout, stopWhen, signal = this.sandbox.signal } = options;
    signal?.throwIfAborted();
    const marker = randomUUID();
    const end = new RegExp(`${marker} (\\d+) ?(memory|processes)?\n`);
    const finished = new Promise<number>((resolve) => {
      let tail = '';
      this.onOutput = (chunk) => {
        tail = tail.slice(-64) + chunk.toString('latin1');
        const [, code, limit] = end.exec(tail) ?? [];
        if (limit) this.stopAtLimit(limit as Limit);
        if (code) resolve(Number(code));
      };
    });

    const abort = (): Promise<void> => this.close();
    signal?.addEventListener('abort', abort);
    const timer = setTimeout(
      () => this.stop(`after ${timeout}`),
      Math.min(toMilliseconds(timeout), 2 ** 31 - 1),
    );
    const watcher =
      stopWhen &&
      setInterval(async () => {
        const reason = await stopWhen(this.output.toString());
        if (reason && this.onOutput) this.stop(reason);
      }, WATCH_EVERY_MS);
    try {
      // Each command gets a pipe of its own, because Node makes the pipe that it writes to non-blocking.
      this.child.stdin.write(
        `{ trap : TERM; ${this.lineFor(command, options)} </dev/null; code=$?; limit=; ${this.launch.findLimit ?? ':'}; echo ${marker} $code $limit; } 2>&1 | { exec 3<&0; (trap '' TERM; exec cat) <&3 & }\n`,
      );
      const code = await Promise.race([finished, this.closed]);
      if (!this.isOpen) await this.closed;
      signal?.throwIfAborted();
      const exitCode = this.stopped ? null : (code ?? null);
      const ending = this.stopped ?? (exitCode === null ? 'was killed' : `ended with code ${exitCode}`);
      const printed = this.output.toString().replace(end, '');
      const output = options.isVerbatim ? printed : this.withRelativePaths(printed);
      return { exitCode, ending, output, isCut: this.output.cutBytes > 0 };
    } finally {
      this.output = new CappedOutput();
      this.onOutput = undefined;
      clearTimeout(timer);
      clearInterval(watcher);
      signal?.removeEventListener('abort', abort);
    }
  }

  close(): Promise<void> {
    if (this.isOpen && this.launch.remove) {
      // An engine that is killed while it creates a container leaves parts of it behind.
      this.child.stdin.end();
      const timer = setTimeout(() => killGroup(this.child.pid), TIME_TO_END_MS);
      this.child.once('exit', () => clearTimeout(timer));
    } else if (this.isOpen) {
      killGroup(this.child.pid);
    }
    this.isOpen = false;
    return this.closed;
  }

  /** The variables are set inside, because a repository's PATH or LD_PRELOAD must not reach the sandbox's own program. */
  private lineFor(command: string, { folder = '.', shell = '/bin/sh', env }: RunOptions): string {
    const { sandbox } = this;
    const offline = this.egress || sandbox.mode === 'none' ? {} : OFFLINE;
    const variables = variablesIn(sandbox, folder, { ...this.launch.variables, ...offline }, env);
    const place = shellWord(inside(sandbox, 'repo', folder));
    return `(cd ${place} && exec /usr/bin/env ${variables} ${shell} -c ${shellWord(command)})`;
  }

  /** Otherwise the temporary folder's name would make identical failures differ. */
  private withRelativePaths(output: string): string {
    return output.replace(/file:\/\/(?=\/)/g, '').replaceAll(`${inside(this.sandbox, 'repo')}/`, '');
  }

  private receive(chunk: Buffer): void {
    this.output.add(chunk);
    this.onOutput?.(chunk);
    if (this.output.total > MAX_OUTPUT_MIB * MIB) this.stop(`for printing more than ${MAX_OUTPUT_MIB} MiB`);
  }

  private stop(reason: string): void {
    if (!this.isOpen) return;
    this.stopped = `was stopped ${reason}`;
    void this.close();
  }

  private stopAtLimit(limit: Limit): void {
    const { memoryMb, processes } = this.sandbox.settings.config.checks;
    const counted = this.launch.findLimit ? 'processes and threads' : 'processes';
    this.stop(
      limit === 'memory'
        ? `for using more than ${memoryMb} MiB of memory`
        : `for running more than ${processes} ${counted}`,
    );
  }

  private async enforceLimits(): Promise<void> {
    const { memoryMb, processes } = this.sandbox.settings.config.checks;
    for (let idleMs = 0; this.isOpen; ) {
      await sleep(MEASURE_EVERY_MS.busy, undefined, { ref: false });
      idleMs += MEASURE_EVERY_MS.busy;
      if (!this.isOpen || (!this.onOutput && idleMs < MEASURE_EVERY_MS.idle)) continue;
      idleMs = 0;
      const usage = await measureUsage(this.child.pid ?? -1);
      if (usage.processes > processes) this.stopAtLimit('processes');
      if (usage.bytes > memoryMb * MIB) this.stopAtLimit('memory');
    }
  }
}
