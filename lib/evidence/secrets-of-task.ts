import { LRUCache } from 'lru-cache';
import { readPatch } from '../git/read-patch.ts';
import type { Store } from '../store/store.ts';
import { readChangedFile } from './flags/lines.ts';
import { findSecretsIn } from './flags/secrets.ts';
import { maskSecrets } from './secrets.ts';

/** By the hash of a patch. The values are read from it again when needed, and are stored nowhere else. */
const found = new LRUCache<string, string[]>({ max: 1_000 });

async function secretsOfPatch({ blobs }: Store, patch: string): Promise<string[]> {
  const values =
    found.get(patch) ??
    findSecretsIn(readPatch(await blobs.get(patch)).map((file) => readChangedFile(file))).values;
  found.set(patch, values);
  return values;
}

/** Gives the mask for a task's outgoing text. It knows the secrets of every attempt, since words about one outlive it. */
export async function maskOfTask(store: Store, taskId: string): Promise<(text: string) => string> {
  const revisions = [...(await store.revisions.all(taskId, 'code')).values()];
  const patches = revisions.flatMap(({ patch, attempts }) => [
    patch,
    ...attempts.map((attempt) => attempt.patch),
  ]);
  const known: string[][] = [];
  for (const patch of new Set(patches)) known.push(await secretsOfPatch(store, patch));
  return (text) => maskSecrets(text, known.flat());
}
