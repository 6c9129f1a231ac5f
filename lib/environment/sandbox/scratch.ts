import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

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

/** Runs `work` in a temporary folder, which is removed afterwards. */
export async function withScratchFolder<T>(home: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(await checkoutsFolder(home), 'work-'));
  try {
    return await work(folder);
  } finally {
    await removeFolder(folder);
  }
}
