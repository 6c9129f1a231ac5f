import { mkdir } from 'node:fs/promises';
import type { Change } from '../../contracts/content.ts';
import type { Mirror } from './mirror.ts';
import { git } from './run.ts';
import { commitTree } from './trees.ts';

/**
 * Writes a change out as a repository of its own, with the change at HEAD and its base below it.
 * It shares nothing with the mirror, so nothing done in it can reach the change or another task.
 */
export async function checkOut(mirror: Mirror, { tree, parents }: Change, folder: string): Promise<void> {
  const author = { name: 'HULA', email: 'hula@localhost' };
  const commit = await commitTree(mirror, {
    tree,
    parents,
    author,
    time: Date.now(),
    message: 'Change under review',
  });

  await mkdir(folder, { recursive: true });
  const options = { cwd: folder, signal: mirror.signal };
  await git(['init', '--template=', `--object-format=${commit.length === 40 ? 'sha1' : 'sha256'}`], options);
  await git(
    ['fetch', '--progress', '--depth=2', '--no-tags', '--no-write-fetch-head', '--', mirror.path, commit],
    options,
  );
  await git(['checkout', '--detach', commit], options);
}
