import type { Change, Push } from '../../contracts/content.ts';
import { mergeBaseOf } from '../git/merge.ts';
import type { Mirror } from '../git/mirror.ts';
import { diffTrees, listChanges } from '../git/trees.ts';
import type { Store } from '../store/store.ts';
import { pathsOf } from './changes.ts';

/**
 * What a change does to the branch that it is built on. The diff against the base does not show that:
 * there, undoing someone's commit looks like nothing at all.
 */
export async function diffAgainstBranch(
  store: Store,
  mirror: Mirror,
  { base, tree, files }: Pick<Change, 'base' | 'tree' | 'files'>,
  [head = base, merged]: string[],
): Promise<Push> {
  await mirror.ensureCommit(head);
  let changed = await listChanges(mirror, head, tree);
  let paths: string[] = [];
  if (merged) {
    // Files that only the merged base has changed are as the base has them, and are not under review.
    const onBranch = await listChanges(mirror, (await mergeBaseOf(mirror, head, base)) ?? base, head);
    const touched = new Set(pathsOf({ files: [...files, ...onBranch] }));
    changed = changed.filter(({ path, from = path }) => touched.has(path) || touched.has(from));
    paths = pathsOf({ files: changed });
  }
  const patch = changed.length > 0 ? await diffTrees(mirror, head, tree, paths) : '';
  return { patch: await store.blobs.put(patch), files: changed };
}
