import type { Base, Change } from '../../contracts/content.ts';
import { count, shorten, shortHash } from '../../contracts/wording.ts';
import { fetchHead, type Merge, mergeBaseOf, mergeCommits } from '../../lib/git/merge.ts';
import { scratchCommit } from '../../lib/git/trees.ts';
import { BlockingError } from '../../lib/system/errors.ts';
import { loadChange, storeChange } from '../../lib/tasks/changes.ts';
import { addEvent, mirrorOf, type Step } from '../shared/step.ts';
import { requireForge } from './publish.ts';

export interface CatchUpInput {
  number: number;
  branch: string;
  base: Base;
  /** Work that is not on the branch, and the commits that it stands on. */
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
  let merge: Merge = { tree: await mirror.text(['rev-parse', `${head}^{tree}`]), conflicts: [], yielded: [] };
  let parents = [head];
  if (work && change) {
    for (const parent of work.parents) await mirror.ensureCommit(parent);
    const [former = head, ...mergedIn] = work.parents;
    merge = await rebuild(step, change, former, head);
    parents = [head, ...mergedIn];
    if (former !== head)
      await addEvent(
        step,
        'note',
        `${branch} has moved to ${shortHash(head)}, and the work now builds on that.`,
      );
  }

  const ours = await scratchCommit(mirror, merge.tree, parents);
  const withBase = await mergeCommits(mirror, ours, tip);
  const mustMerge = withBase.conflicts.length > 0;
  if (mustMerge) {
    merge = {
      tree: withBase.tree,
      conflicts: [...merge.conflicts, ...withBase.conflicts],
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
      ? `This change's version of ${shorten(merge.yielded.join(', '), 500)} was dropped: it conflicts with other people's commits, whose version stands.`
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

/** Only what the work added to `former` is carried over, so a branch that was rewritten does not get its old commits back. */
async function rebuild(step: Step, { tree }: Change, former: string, head: string): Promise<Merge> {
  if (former === head) return { tree, conflicts: [], yielded: [] };
  const mirror = mirrorOf(step);
  const headTree = await mirror.text(['rev-parse', `${head}^{tree}`]);
  return mergeCommits(
    mirror,
    await scratchCommit(mirror, tree, [former]),
    await scratchCommit(mirror, headTree, [former]),
  );
}
