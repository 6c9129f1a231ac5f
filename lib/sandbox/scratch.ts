import { mkdir, mkdtemp, readdir, realpath, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

/** A day is longer than any step may run. */
const DAYS_KEPT = { checkouts: 1, setups: 14, baselines: 14 };

export async function removeFolder(folder: string): Promise<void> {
  try {
    await rm(folder, { recursive: true, force: true });
  } catch {
    // Some tools, Go among them, leave folders that are read-only.
    await execa('chmod', ['-R', 'u+rwX', folder], { reject: false });
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export async function checkoutsFolder(home: string): Promise<string> {
  const parent = join(home, 'checkouts');
  await mkdir(parent, { recursive: true, mode: 0o700 });
  return realpath(parent);
}

/** Lends a throw-away folder for one piece of work. */
export async function withScratchFolder<T>(home: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(await checkoutsFolder(home), 'work-'));
  try {
    return await work(folder);
  } finally {
    await removeFolder(folder);
  }
}

/** Removes what killed workers left behind, and the caches that nobody has used for long. */
export async function removeAbandonedFolders(home: string): Promise<void> {
  for (const [kind, days] of Object.entries(DAYS_KEPT)) {
    for (const name of await readdir(join(home, kind)).catch(() => [])) {
      const path = join(home, kind, name);
      const status = await stat(path).catch(() => undefined);
      if (status && Date.now() - status.mtimeMs > days * 24 * 3_600_000) await removeFolder(path);
    }
  }
}
