import { utimes } from 'node:fs/promises';

/** Keeps a cache from being pruned. False if it is not there. */
export function markUsed(path: string): Promise<boolean> {
  return utimes(path, new Date(), new Date()).then(
    () => true,
    () => false,
  );
}
