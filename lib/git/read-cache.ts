import { LRUCache } from 'lru-cache';
import type { GitOptions } from './run.ts';

const BY_HASH = /^(rev-parse|cat-file|log -1) (-\S+ )*[0-9a-f]{40,64}(\^\{\w+\})?$|^cat-file --batch$/;

const outputs = new LRUCache<string, Buffer>({
  maxSize: 32 * 1024 * 1024,
  maxEntrySize: 4 * 1024 * 1024,
  sizeCalculation: (output, key) => output.length + key.length,
});

/** What is read by its hash never changes, and starting git costs far more than most reads. */
export async function cachedRead(
  cloneId: string | undefined,
  args: string[],
  input: GitOptions['input'],
  read: () => Promise<Buffer>,
): Promise<Buffer> {
  const command = args.join(' ');
  if (!cloneId || !BY_HASH.test(command)) return read();

  const key = `${cloneId} ${command} ${input ?? ''}`;
  const output = outputs.get(key) ?? (await read());
  outputs.set(key, output);
  return output;
}
