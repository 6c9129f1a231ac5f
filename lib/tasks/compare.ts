import { structuredPatch } from 'diff';
import type { Change } from '../../contracts/content.ts';
import type { FileDiff } from '../../contracts/review.ts';
import type { Mirror } from '../git/mirror.ts';
import { countLines, readPatch } from '../git/read-patch.ts';
import { unlessRefused } from '../git/run.ts';
import { Snapshot } from '../git/snapshot.ts';
import { applyPatch, diffTrees } from '../git/trees.ts';
import type { Store } from '../store/store.ts';
import { pathsOf, tryRestoreChange } from './changes.ts';

const LARGEST_SHOWN_FILE = 2 * 1024 * 1024;
const LONGEST_DIFF_MS = 2_000;

/** The patch from one change to another, or from the base. That one is stored, and needs no repository. */
export async function patchBetween(
  store: Store,
  mirror: Mirror,
  from: Change | undefined,
  to: Change,
): Promise<Buffer> {
  const start = await startTree(store, mirror, from, to);
  if (!from || !start) return store.blobs.get(to.patch);

  // Across a move of the base, what others did to other files is not under review.
  const touched = [...pathsOf(from), ...pathsOf(to)];
  return diffTrees(mirror, start, to.tree, from.base === to.base ? [] : [...new Set(touched)]);
}

/** The tree of `from`. If its base is gone, its patch on the base of `to`. With neither, all of `to` is shown. */
async function startTree(
  store: Store,
  mirror: Mirror,
  from: Change | undefined,
  to: Change,
): Promise<string | undefined> {
  if (!from || !(await tryRestoreChange(store, mirror, to))) return undefined;
  if (await tryRestoreChange(store, mirror, from)) return from.tree;
  return unlessRefused(applyPatch(mirror, to.base, await store.blobs.get(from.patch)));
}

export async function compareChanges(
  store: Store,
  mirror: Mirror,
  from: Change | undefined,
  to: Change,
): Promise<FileDiff[]> {
  const files = readPatch(await patchBetween(store, mirror, from, to));
  if (!files.some(({ binary }) => binary) || !(await tryRestoreChange(store, mirror, to))) return files;

  const before = await Snapshot.of(mirror, (await startTree(store, mirror, from, to)) ?? to.base);
  const after = await Snapshot.of(mirror, to.tree);
  const shown: FileDiff[] = [];
  for (const file of files) shown.push(file.binary ? await asText(file, before, after) : file);
  return shown;
}

/** Git takes UTF-16 for binary, and a reviewer still has to see it. */
async function asText(file: FileDiff, before: Snapshot, after: Snapshot): Promise<FileDiff> {
  const oldText = file.action === 'create' ? '' : await readShown(before, file.from ?? file.path);
  const newText = file.action === 'delete' ? '' : await readShown(after, file.path);
  if (oldText === undefined || newText === undefined) return file;

  const { hunks } =
    structuredPatch('', '', oldText, newText, '', '', { context: 3, timeout: LONGEST_DIFF_MS }) ?? {};
  return hunks?.length ? { ...file, binary: false, hunks, ...countLines(hunks) } : file;
}

export async function readShown(snapshot: Snapshot, path: string): Promise<string | undefined> {
  return (snapshot.entries.get(path)?.size ?? 0) > LARGEST_SHOWN_FILE ? undefined : snapshot.readText(path);
}
