import { mkdir, mkdtemp, readdir, realpath, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

/** Longer than any step may run, so a folder of this age was left by a killed worker. */
const ABANDONED_AFTER_MS = 24 * 3_600_000;

async function remove(folder: string): Promise<void> {
  try {
    await rm(folder, { recursive: true, force: true });
  } catch {
    // Some tools, Go among them, leave folders that are read-only.
    await execa('chmod', ['-R', 'u+rwX', folder], { reject: false });
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Lends a throw-away folder for one piece of work. */
export async function withScratchFolder<T>(home: string, work: (folder: string) => Promise<T>): Promise<T> {
  const parent = join(home, 'checkouts');
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const folder = await realpath(await mkdtemp(join(parent, 'work-')));
  try {
    return await work(folder);
  } finally {
    await remove(folder);
  }
}

export async function removeAbandonedFolders(home: string): Promise<void> {
  const parent = join(home, 'checkouts');
  for (const name of await readdir(parent).catch(() => [])) {
    const status = await stat(join(parent, name)).catch(() => undefined);
    if (status && Date.now() - status.mtimeMs > ABANDONED_AFTER_MS) await remove(join(parent, name));
  }
}
