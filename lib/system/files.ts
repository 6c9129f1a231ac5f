import { existsSync, realpathSync, statSync } from 'node:fs';
import { utimes } from 'node:fs/promises';

/** Keeps a cache from being pruned. False if it is not there. */
export function markUsed(path: string): Promise<boolean> {
  return utimes(path, new Date(), new Date()).then(
    () => true,
    () => false,
  );
}

/** A folder that is reached through no link, given that the path's trusted start has none. */
export function isPlainFolder(path: string): boolean {
  return existsSync(path) && realpathSync(path) === path && statSync(path).isDirectory();
}
