import { statSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import type { GitOptions } from './run.ts';

const BY_HASH = /^(ls-tree|rev-parse|cat-file) (-\S+ )*[0-9a-f]{40,64}(\^\{\w+\})?$|^cat-file --batch$/;

const answers = new LRUCache<string, Buffer>({
  maxSize: 32 * 1024 * 1024,
  maxEntrySize: 4 * 1024 * 1024,
  sizeCalculation: (answer, key) => answer.length + key.length,
});

/** What is read by its hash never changes, and starting git costs far more than most reads. */
export async function remembered(
  mirror: string,
  args: string[],
  input: GitOptions['input'],
  ask: () => Promise<Buffer>,
): Promise<Buffer> {
  const command = args.join(' ');
  // Only a clone writes this file, so it tells a mirror from an earlier one in the same place.
  const cloned = BY_HASH.test(command) && statSync(`${mirror}/HEAD`, { throwIfNoEntry: false })?.mtimeMs;
  if (!cloned) return ask();

  const key = `${mirror} ${cloned} ${command} ${input ?? ''}`;
  const answer = answers.get(key) ?? (await ask());
  answers.set(key, answer);
  return answer;
}
