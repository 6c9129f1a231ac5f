import { existsSync } from 'node:fs';
import { InputError } from '../system/errors.ts';
import { type GitOptions, git, gitText, unlessRefused } from './run.ts';
import type { GitObjects } from './snapshot.ts';

/** Reads a repository on this machine where it lies, with no copy, and never writes to it. */
export async function openLocal(repo: string): Promise<GitObjects> {
  const config = { 'safe.directory': '*' };
  const gitFolder =
    existsSync(repo) &&
    (await unlessRefused(gitText(['rev-parse', '--absolute-git-dir'], { cwd: repo, config })));
  if (!gitFolder) throw new InputError(`There is no git repository at ${repo}.`);

  const within = (options?: Partial<GitOptions>): GitOptions => ({
    ...options,
    cwd: gitFolder,
    env: { GIT_DIR: gitFolder },
  });
  return {
    repo,
    signal: undefined,
    bytes: (args, options) => git(args, within(options)),
    text: (args, options) => gitText(args, within(options)),
  };
}

export function resolveLocal(objects: GitObjects, revision: string): Promise<string | undefined> {
  return unlessRefused(objects.text(['rev-parse', '--verify', '--end-of-options', `${revision}^{commit}`]));
}
