import { simpleGit } from 'simple-git';
import type { Variables } from '../../system/variables.ts';

const SILENCE_LIMIT_MS = 10 * 60_000;

export interface GitCommand {
  args: string[];
  cwd: string;
  env: Variables;
  input?: Buffer | string;
  isRemote: boolean;
}

export interface GitResult {
  /** Null if git was stopped. */
  exitCode: number | null;
  stdout: Buffer;
  stderr: string;
}

/** Runs git from this process. A failure of git's is a result, not an error. */
export async function spawnGit(
  { args, cwd, env, input, isRemote }: GitCommand,
  signal?: AbortSignal,
): Promise<GitResult> {
  let result: GitResult | undefined;
  const client = simpleGit({
    baseDir: cwd,
    abort: signal,
    timeout: { block: SILENCE_LIMIT_MS },
    // A shared SSH connection holds the pipes open after git has gone.
    completion: { onClose: true, onExit: isRemote ? 2_000 : false },
    input: () => (input === undefined ? undefined : Buffer.from(input)),
    allowEnvironment: Object.keys(env),
    allowConfig: Object.entries(env).flatMap(([name, key = '']) =>
      /^GIT_CONFIG_KEY_/.test(name) ? [key] : [],
    ),
    // These guard against arguments from users. Ours are fixed, and theirs follow `--`.
    unsafe: { allowUnsafePack: true, allowUnsafeTemplateDir: true, allowUnsafeConfigEnvCount: true },
    errors: (error, { exitCode, stdOut, stdErr }) => {
      if (exitCode === 0 && error) return error;
      const stderr = Buffer.concat(stdErr).toString() || (error instanceof Error ? error.message : '');
      result = { exitCode, stdout: Buffer.concat(stdOut), stderr };
      return undefined;
    },
  });

  // simple-git waits 50 ms after a command that has printed nothing, though its pipes have closed.
  client.outputHandler((_command, _stdout, stderr) =>
    stderr.once('end', () => stderr.emit('data', Buffer.alloc(0))),
  );
  await client.env(env).raw(args);
  if (!result) throw new Error(`git ${args[0]} did not run.`);
  return result;
}
