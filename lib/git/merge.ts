import { Blocker } from '../system/faults.ts';
import type { Mirror } from './mirror.ts';
import { GitFailure, unlessRefused } from './run.ts';

export interface Merge {
  /** With markers in the files that conflict. */
  tree: string;
  /** git's words on each conflict. */
  conflicts: string[];
}

/** Merges two commits with no checkout. */
export async function mergeCommits(mirror: Mirror, ours: string, theirs: string): Promise<Merge> {
  const output = await mirror
    .text(['merge-tree', '--write-tree', '--name-only', ours, theirs], { alsoFine: 1 })
    .catch((error) => {
      if (!(error instanceof GitFailure)) throw error;
      const advice = /usage:|unknown rev/.test(error.message)
        ? 'Install git 2.38 or later on the workers.'
        : 'Merge the base into the branch by hand.';
      throw new Blocker('merge-failed', `git cannot merge: ${error.message.split('\n')[0]}`, advice);
    });
  const [tree = '', ...rest] = output.split('\n');
  if (!/^[0-9a-f]{40,64}$/.test(tree)) throw new Error(`git did not merge ${ours} and ${theirs}.`);
  return { tree, conflicts: rest.filter((line) => line.startsWith('CONFLICT')) };
}

export function mergeBaseOf(mirror: Mirror, a: string, b: string): Promise<string | undefined> {
  return unlessRefused(mirror.text(['merge-base', a, b]));
}

/** The commit at the head of a remote branch, fetched. Nothing if there is no such branch. */
export async function fetchHead(mirror: Mirror, branch: string): Promise<string | undefined> {
  const head = await mirror.remote.headOf(branch);
  if (head) await mirror.ensureCommit(head);
  return head;
}
