import { shorten } from '../../contracts/wording.ts';
import { BlockingError } from '../system/errors.ts';
import type { Mirror } from './mirror.ts';
import { GitFailure, unlessRefused } from './run.ts';
import { Snapshot } from './snapshot.ts';
import { writeTree } from './trees.ts';

const MOST_NAMED_COMMITS = 5;

export interface Merge {
  /** With markers in the files that conflict. */
  tree: string;
  /** git's words on each conflict. */
  conflicts: string[];
  /** The paths that conflict and have no markers. They are as `theirs` has them. */
  yielded: string[];
}

/** As our own merges write them: with a commit's hash. */
export const CONFLICT_MARKER = /^(<{7}|>{7}) [0-9a-f]{40}/m;

/** Merges two commits with no checkout. `theirs` is people's work, which is never undone unseen. */
export async function mergeCommits(
  mirror: Mirror,
  ours: string,
  theirs: string,
  { keepsMarkers = true } = {},
): Promise<Merge> {
  const output = await mirror
    .text(['merge-tree', '--write-tree', '--name-only', '-z', ours, theirs], { alsoFine: 1 })
    .catch((error) => {
      if (!(error instanceof GitFailure)) throw error;
      const advice = /usage:|unknown rev/.test(error.message)
        ? 'Install git 2.38 or later on the workers.'
        : 'Merge the base into the branch by hand.';
      throw new BlockingError('merge-failed', `git cannot merge: ${error.message.split('\n')[0]}`, advice);
    });
  const [tree = '', ...rest] = output.split('\0');
  if (!/^[0-9a-f]{40,64}$/.test(tree)) throw new Error(`git did not merge ${ours} and ${theirs}.`);

  const paths = rest.slice(0, rest.indexOf(''));
  const conflicts = rest.filter((field) => /^CONFLICT .*: .*\n?$/s.test(field)).map((field) => field.trim());
  if (paths.length === 0) return { tree, conflicts, yielded: [] };

  const texts = await (await Snapshot.of(mirror, tree)).readTexts(paths);
  const yielded = paths.filter((path) => !keepsMarkers || !CONFLICT_MARKER.test(texts.get(path) ?? ''));
  const { entries } = await Snapshot.of(mirror, theirs);
  const changes = new Map(yielded.map((path) => [path, entries.get(path) ?? null]));
  return { tree: await writeTree(mirror, tree, changes), conflicts, yielded };
}

/** The markers carry only hashes, which tell a reader nothing. */
export function describeSides(ours: string, theirs: string, theirWork: string): string {
  return `From "<<<<<<< ${ours}" to "=======" is your change. From there to ">>>>>>> ${theirs}" is ${theirWork}`;
}

/** The authors and subjects of the newest commits that `head` has and `since` lacks, on one line. */
export async function describeCommits(mirror: Mirror, since: string, head: string): Promise<string> {
  const log = await mirror.text(['log', `-${MOST_NAMED_COMMITS}`, '--format=%an: %s', `${since}..${head}`]);
  return log
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.stringify(shorten(line, 150)))
    .join(', ');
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
