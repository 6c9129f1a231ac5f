import { existsSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { TransientError } from '../system/errors.ts';
import { GitFailure, type GitOptions, git, unlessRefused } from './run.ts';

/** What git says of a damaged repository. A bad argument or a remote can cause the same words, so they prove nothing. */
const SYMPTOMS = new RegExp(
  [
    'not a git repository|bad (config|shallow) line|packed-refs|cannot lock ref|reference broken',
    'is corrupt|packfile|index file|pack header|inflateInit|object file .* is empty|invalid object type',
    '(unable|failed) to (read|unpack|parse|stream)|could not (read|parse) (commit |object )?[0-9a-f]{40}',
    'bad (tree )?object|invalid object|missing \\w+ object|not a (tree|valid) (object|commit)',
    'unknown revision|invalid (revision range|symmetric)|not something we can merge|not our ref',
    'unresolved delta|necessary objects',
  ].join('|'),
  'i',
);

/** The work needs objects that only the replaced mirror had. Starting it again restores them. */
export class MirrorRebuilt extends TransientError {
  constructor(repo: string) {
    super(
      'mirror-rebuilt',
      `HULA's mirror of ${repo} was damaged or deleted, and has been cloned again.`,
      'Try again. If this keeps happening, check the disk that holds HULA_HOME.',
    );
  }
}

/** For callers that Temporal does not retry. */
export function retryIfRebuilt<T>(work: () => Promise<T>): Promise<T> {
  return work().catch((error) => (error instanceof MirrorRebuilt ? work() : Promise.reject(error)));
}

/** Tells a clone from an earlier one at the same path, since only cloning writes `HEAD`. Nothing if there is no usable one. */
export function cloneIdOf(path: string): string | undefined {
  const head = existsSync(join(path, 'config')) && statSync(join(path, 'HEAD'), { throwIfNoEntry: false });
  return head ? `${path} ${head.mtimeMs}` : undefined;
}

export function suggestsDamage(error: unknown): boolean {
  if (error instanceof GitFailure) return SYMPTOMS.test(error.message);
  return error instanceof Error && suggestsDamage(error.cause);
}

/** Reads every object that the refs or the given hashes lead to. */
export async function isIntact(options: GitOptions, hashes: Iterable<string>): Promise<boolean> {
  const input = [...hashes].map((hash) => `${hash}\n`).join('');
  const args = ['rev-list', '--quiet', '--verify-objects', '--all', '--stdin'];
  return (await unlessRefused(git(args, { ...options, input }))) !== undefined;
}

/** A local clone takes over the packs of a partial clone, with the files that mark them. */
export async function hasPartialPacks(path: string): Promise<boolean> {
  const packs = await readdir(join(path, 'objects/pack')).catch(() => []);
  return packs.some((name) => name.endsWith('.promisor'));
}
