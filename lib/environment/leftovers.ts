import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Snapshot } from '../git/snapshot.ts';
import { removeFolder } from './sandbox/scratch.ts';

/** What a checkout holds beside its tree, ignored or not. A folder stands for all that is in it. */
export async function listUntracked(root: string, { entries }: Snapshot): Promise<string[]> {
  const folders = new Set<string>();
  for (const path of entries.keys())
    for (let up = posix.dirname(path); up !== '.' && !folders.has(up); up = posix.dirname(up))
      folders.add(up);

  const untracked: string[] = [];
  const open = ['.'];
  for (const folder of open) {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      const path = posix.join(folder, entry.name);
      // A command may have put a link in a folder's place, which is never followed.
      if (folders.has(path) && entry.isDirectory()) open.push(path);
      else if (!entries.has(path)) untracked.push(path);
    }
  }
  return untracked;
}

/** Removes what commands have added to a checkout since it held `kept`. None of them may still be running. */
export async function removeLeftovers(root: string, tree: Snapshot, kept: Set<string>): Promise<void> {
  for (const path of await listUntracked(root, tree))
    if (!kept.has(path)) await removeFolder(join(root, path));
}
