import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { killGroup } from './programs.ts';
import type { Variables } from './variables.ts';

const LARGEST_LOG_BYTES = 20 * 1024 * 1024;
/** Beyond the time that a role is given to finish its work. */
const STOP_GRACE_MS = 10_000;

export interface Child {
  process: ChildProcess;
  exited: Promise<void>;
  /** The last lines of its log, to explain why it ended. */
  logTail(): string;
  stop(): Promise<void>;
}

/**
 * Starts one of our own scripts in a process group of its own, so that Ctrl-C reaches only its
 * parent, which stops the parts in order. Its output goes to a log file.
 */
export function startChild(args: string[], env: Variables, logFile: string, finishingMs = 0): Child {
  mkdirSync(dirname(logFile), { recursive: true, mode: 0o700 });
  const sizeOfLog = (): number => statSync(logFile, { throwIfNoEntry: false })?.size ?? 0;
  if (sizeOfLog() > LARGEST_LOG_BYTES) renameSync(logFile, `${logFile}.old`);

  const logStart = sizeOfLog();
  const log = openSync(logFile, 'a');
  const child = spawn(process.execPath, args, { env, detached: true, stdio: ['pipe', log, log, 'ipc'] });
  closeSync(log);

  const exited = new Promise<void>((resolve) => {
    child.once('error', () => resolve());
    child.once('exit', () => {
      killGroup(child.pid);
      resolve();
    });
  });

  return {
    process: child,
    exited,
    logTail: () =>
      readFileSync(logFile)
        .subarray(logStart)
        .toString()
        .trim()
        .split('\n')
        .slice(-5)
        .join('\n')
        .slice(-1_500),
    async stop() {
      const timer = setTimeout(() => child.kill('SIGKILL'), finishingMs + STOP_GRACE_MS);
      child.kill('SIGTERM');
      await exited;
      clearTimeout(timer);
    },
  };
}
