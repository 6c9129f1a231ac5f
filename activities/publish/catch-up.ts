import type { Base, Change } from '../../contracts/content.ts';
import { count, shorten, shortHash } from '../../contracts/wording.ts';
import {
  describeCommits,
  describeSides,
  fetchHead,
  type Merge,
  mergeBaseOf,
  mergeCommits,
} from '../../lib/git/merge.ts';
import type { Mirror } from '../../lib/git/mirror.ts';
import { contains } from '../../lib/git/reachable.ts';
import { scratchCommit, treeOf } from '../../lib/git/trees.ts';
import { BlockingError } from '../../lib/system/errors.ts';
import { loadChange, storeChange } from '../../lib/tasks/changes.ts';
import { addEvent, mirrorOf, type Step } from '../common/step.ts';
import { requireForge } from './publish.ts';

export interface CatchUpInput {
  number: number;
  branch: string;
  base: Base;
  /** Work that is not on the branch, and the commits that it is built on. */
  work: { change: string; parents: string[] } | null;
}

export interface CaughtUp {
  base: Base;
  parents: string[];
  /** The whole of the pull request against the base, with the work on top. */
  change: string;
}

/** Puts work on the branch as it is now, people's own commits included, and merges the base in if that conflicts. */
export async function catchUp(step: Step, { number, branch, base, work }: CatchUpInput): Promise<CaughtUp> {
  const { store } = step;
  const mirror = mirrorOf(step);
  const target = (await requireForge(step).pullRequest(number).read()).base;
  const [head, tip] = [await fetchHead(mirror, branch), await fetchHead(mirror, target)];
  if (!head || !tip)
    throw new BlockingError(
      'branch-gone',
      `The branch ${head ? target : branch} has been deleted.`,
      'Restore it, or cancel the task.',
    );

  const change = work ? await loadChange(store, mirror, work.change) : undefined;
  let { merge, parents } =
    work && change
      ? await rebase(step, change.tree, work.parents, head, tip)
      : { merge: unmerged(await treeOf(mirror, head)), parents: [head] };
  if (work && work.parents[0] !== head)
    await addEvent(
      step,
      'note',
      `${branch} has moved to ${shortHash(head)}, and the work now builds on that.`,
    );

  const ours = await scratchCommit(mirror, merge.tree, parents);
  const withBase = await mergeCommits(mirror, ours, tip);
  const mustMerge = withBase.conflicts.length > 0;
  if (mustMerge) {
    const sides = describeSides(ours, tip, await theirWork(mirror, target, head, tip));
    merge = {
      tree: withBase.tree,
      conflicts: [...merge.conflicts, ...withBase.conflicts, sides],
      yielded: [...merge.yielded, ...withBase.yielded],
    };
    parents = [head, tip];
    await addEvent(
      step,
      'note',
      `Merging ${target} at ${shortHash(tip)} in leaves ${count(withBase.conflicts.length, 'conflict')} to resolve.`,
    );
  }

  const commit = mustMerge ? tip : ((await mergeBaseOf(mirror, ours, tip)) ?? base.commit);
  const whole = await store.blobs.getJson<Change>(
    await storeChange(store, mirror, commit, merge.tree, change),
  );
  const loss =
    merge.yielded.length > 0
      ? `This change's version of ${shorten(merge.yielded.join(', '), 500)} was dropped: it conflicts with other people's commits, whose version is kept.`
      : '';
  if (loss) await addEvent(step, 'note', loss);
  const conflicts = merge.conflicts.length > 0 ? [...merge.conflicts, loss].filter(Boolean) : undefined;
  const notes = [loss, whole.notes].filter(Boolean).join('\n\n');
  return {
    base: { commit, branch: target },
    parents,
    change: await store.blobs.putJson<Change>({ ...whole, notes, conflicts }),
  };
}

/**
 * Only what the work added to its parents is carried over. So commits that have been removed since, from
 * the branch or from the base that was merged in, do not come back.
 */
async function rebase(
  step: Step,
  tree: string,
  parents: string[],
  head: string,
  tip: string,
): Promise<{ merge: Merge; parents: string[] }> {
  const mirror = mirrorOf(step);
  for (const parent of parents) await mirror.ensureCommit(parent);
  const [former = head, merged] = parents;
  const isMergeGone = merged !== undefined && !(await contains(mirror, tip, merged));
  const newParents = merged && !isMergeGone ? [head, merged] : [head];
  if (former === head && !isMergeGone) return { merge: unmerged(tree), parents: newParents };

  const start = isMergeGone
    ? await scratchCommit(mirror, (await mergeCommits(mirror, former, merged)).tree, [])
    : former;
  const ours = await scratchCommit(mirror, tree, [start]);
  const theirs = await scratchCommit(mirror, await treeOf(mirror, head), [start]);
  // A conflict with a merge that is gone would keep the removed lines, between its markers.
  const merge = await mergeCommits(mirror, ours, theirs, { keepsMarkers: !isMergeGone });
  if (merge.conflicts.length > 0 && !isMergeGone)
    merge.conflicts.push(
      describeSides(ours, theirs, await theirWork(mirror, "the pull request's branch", former, head)),
    );
  return { merge, parents: newParents };
}

async function theirWork(mirror: Mirror, place: string, since: string, head: string): Promise<string> {
  const commits = await describeCommits(mirror, since, head);
  return `what other people have pushed to ${place}, which you must not undo.${commits && ` Their newest commits: ${commits}`}`;
}

function unmerged(tree: string): Merge {
  return { tree, conflicts: [], yielded: [] };
}
