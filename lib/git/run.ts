import { devNull } from 'node:os';
import { simpleGit } from 'simple-git';
import { asStorageError, requireFreeSpace } from '../system/storage-errors.ts';
import type { Variables } from '../system/variables.ts';

const SILENCE_LIMIT_MS = 10 * 60_000;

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

/** Runs one git command and gives its output as bytes, because patches and files need not be UTF-8. */
export async function git(args: string[], options: GitOptions): Promise<Buffer> {
  const env = environmentFor(options);
  const configKeys = Object.entries(env).flatMap(([name, key = '']) =>
    /^GIT_CONFIG_KEY_/.test(name) ? [key] : [],
  );
  let output = Buffer.alloc(0);
  let failure: GitFailure | undefined;

  const client = simpleGit({
    baseDir: options.cwd,
    abort: options.signal,
    timeout: { block: SILENCE_LIMIT_MS },
    // A shared SSH connection holds the pipes open after git has gone.
    completion: { onClose: true, onExit: options.inherited ? 2_000 : false },
    input: () => (options.input === undefined ? undefined : Buffer.from(options.input)),
    allowEnvironment: Object.keys(env),
    allowConfig: configKeys,
    // These guard against arguments from users. Ours are fixed, and theirs follow `--`.
    unsafe: { allowUnsafePack: true, allowUnsafeTemplateDir: true, allowUnsafeConfigEnvCount: true },
    errors: (error, { exitCode, stdOut, stdErr }) => {
      output = Buffer.concat(stdOut);
      const stderr = Buffer.concat(stdErr).toString();
      if (options.inherited || !UNREADABLE_OBJECT.test(stderr)) {
        if (exitCode === 0) return error;
        if (exitCode === options.alsoFine) return undefined;
      }
      const words = withoutProgress(`${stderr}\n${args[0] === 'push' ? output : ''}`);
      failure = new GitFailure(words || String(error ?? `git ${args[0]} ended with code ${exitCode}`));
      return failure;
    },
  });

  // simple-git waits 50 ms after a command that has printed nothing, though its pipes have closed.
  client.outputHandler((_command, _stdout, stderr) =>
    stderr.once('end', () => stderr.emit('data', Buffer.alloc(0))),
  );

  try {
    await client.env(env).raw(args);
  } catch (error) {
    options.signal?.throwIfAborted();
    // A push writes to the remote's disk, not to ours.
    if (failure && args[0] !== 'push') await throwIfDiskFull(failure, options.cwd);
    throw failure ?? error;
  }
  if (options.lacksObjects?.(output)) throw new GitFailure(`git ${args[0]} is unable to read an object`);
  return output;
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
