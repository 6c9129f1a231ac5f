import { devNull } from 'node:os';
import { asStorageError, requireFreeSpace } from '../system/storage-errors.ts';
import type { Variables } from '../system/variables.ts';
import { GitLauncher } from './process/launcher.ts';
import { spawnGit } from './process/spawn.ts';

const PROGRESS_LINE =
  /^(remote: )?((Enumerating|Counting|Compressing|Receiving|Writing|Unpacking|Indexing) objects|(Resolving|Checking|Updating|Finding) (deltas|connectivity|files|sources)|Total \d|Delta compression|Cloning into|done\.)/;
/** `grep`, `ls-tree` and `merge-tree` report these, and then succeed with a wrong result. */
const UNREADABLE_OBJECT = /^error: (.*(unable to (read|unpack)|Could not read) [0-9a-f]{40}|packfile )/m;

/** Settings for every command. They win over the machine's, and reach git without an argument list. */
const FIXED_CONFIG: Record<string, string> = {
  'core.hooksPath': devNull,
  'core.attributesFile': devNull,
  'core.fsmonitor': 'false',
  'core.quotePath': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};

export interface GitOptions {
  cwd: string;
  env?: Variables;
  config?: Record<string, string>;
  input?: Buffer | string;
  signal?: AbortSignal;
  /** An exit code that is an answer, not a failure. */
  alsoFine?: number;
  /** For commands that succeed on a missing object, and only mark it in their output. */
  lacksObjects?(output: Buffer): boolean;
  /** Set for commands that talk to a remote, which need the operator's own git settings. */
  inherited?: Variables;
}

export class GitFailure extends Error {}

function environmentFor({ env, config, inherited }: GitOptions): Variables {
  const entries = Object.entries({ ...FIXED_CONFIG, ...config });
  const isolated = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };
  const alreadySet = Number(inherited?.GIT_CONFIG_COUNT) || 0;
  return {
    ...(inherited ?? isolated),
    LC_ALL: 'C',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh',
    GIT_CONFIG_COUNT: String(alreadySet + entries.length),
    ...Object.fromEntries(
      entries.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${alreadySet + index}`, key],
        [`GIT_CONFIG_VALUE_${alreadySet + index}`, value],
      ]),
    ),
    ...env,
  };
}

let launcher: GitLauncher | undefined;

/** For a large process that runs git often. */
export function useGitLauncher(): void {
  launcher ??= new GitLauncher();
}

/** Runs one git command and gives its output as bytes, because patches and files need not be UTF-8. */
export async function git(args: string[], options: GitOptions): Promise<Buffer> {
  const { cwd, input, inherited, signal } = options;
  const command = { args, cwd, input, env: environmentFor(options), isRemote: !!inherited };
  const running = launcher ? launcher.run(command, signal) : spawnGit(command, signal);
  const { exitCode, stdout, stderr } = await running.finally(() => signal?.throwIfAborted());

  const isComplete = inherited || !UNREADABLE_OBJECT.test(stderr);
  if (!isComplete || (exitCode !== 0 && exitCode !== options.alsoFine)) {
    const words = withoutProgress(`${stderr}\n${args[0] === 'push' ? stdout : ''}`);
    const failure = new GitFailure(words || `git ${args[0]} ended with code ${exitCode}`);
    // A push writes to the remote's disk, not to ours.
    if (args[0] !== 'push') await throwIfDiskFull(failure, cwd);
    throw failure;
  }
  if (options.lacksObjects?.(stdout)) throw new GitFailure(`git ${args[0]} is unable to read an object`);
  return stdout;
}

function withoutProgress(text: string): string {
  const lines = text.split(/(?<=[\r\n])/);
  return lines
    .filter((line) => !PROGRESS_LINE.test(line))
    .join('')
    .trim();
}

/** Callers take a `GitFailure` for git's answer, such as that a patch does not apply. A full disk is not one. */
async function throwIfDiskFull({ message }: GitFailure, folder: string): Promise<void> {
  const storageError = asStorageError({ stderr: message });
  if (storageError) throw storageError;
  // git often leaves out why a write failed.
  if (/(unable to|failed to|could not|cannot) write/i.test(message)) await requireFreeSpace(folder);
}

export async function gitText(args: string[], options: GitOptions): Promise<string> {
  return (await git(args, options)).toString('utf8').trim();
}

/** Gives nothing where git answers no, as when a name does not resolve. */
export async function unlessRefused<T>(command: Promise<T>): Promise<T | undefined> {
  try {
    return await command;
  } catch (error) {
    if (error instanceof GitFailure) return undefined;
    throw error;
  }
}
