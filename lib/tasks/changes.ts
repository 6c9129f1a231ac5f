import type { Change } from '../../contracts/content.ts';
import type { Mirror } from '../git/mirror.ts';
import { applyPatch, diffTrees, listChanges, treeOf } from '../git/trees.ts';
import type { Store } from '../store/store.ts';
import { BlockingError } from '../system/errors.ts';

/** Stores a tree as a patch against the base, from which any worker can make it again. */
export async function storeChange(
  store: Store,
  mirror: Mirror,
  base: string,
  tree: string,
  words: Pick<Change, 'notes' | 'answers' | 'reproducer' | 'pages'> = { notes: '', answers: [] },
): Promise<string> {
  const patch = await store.blobs.put(await diffTrees(mirror, base, tree));
  const files = await listChanges(mirror, base, tree);
  return store.blobs.putJson<Change>({
    base,
    tree,
    patch,
    files,
    notes: words.notes,
    answers: words.answers,
    reproducer: words.reproducer,
    pages: words.pages,
  });
}

/** Makes sure that this worker's mirror holds the change's tree. */
export async function restoreChange(store: Store, mirror: Mirror, change: Change): Promise<void> {
  await mirror.ensureCommit(change.base);
  if (await mirror.hasObject(change.tree)) return;

  const tree = await applyPatch(mirror, change.base, await store.blobs.get(change.patch));
  if (tree !== change.tree) throw new Error(`The stored patch gives the tree ${tree}, not ${change.tree}.`);
}

/** False if the change's base has been force-pushed away. Only its stored patch is left then. */
export async function tryRestoreChange(store: Store, mirror: Mirror, change: Change): Promise<boolean> {
  try {
    await restoreChange(store, mirror, change);
    return true;
  } catch (error) {
    if (error instanceof BlockingError && error.blocked.code === 'base-not-found') return false;
    throw error;
  }
}

export async function isUnchanged(mirror: Mirror, base: string, tree: string): Promise<boolean> {
  return tree === (await treeOf(mirror, base));
}

export async function loadChange(store: Store, mirror: Mirror, blob: string): Promise<Change> {
  const change = await store.blobs.getJson<Change>(blob);
  await restoreChange(store, mirror, change);
  return change;
}

export function pathsOf({ files }: Pick<Change, 'files'>): string[] {
  return files.flatMap(({ path, from }) => (from ? [path, from] : [path]));
}
