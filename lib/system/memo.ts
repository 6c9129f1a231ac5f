import { LRUCache } from 'lru-cache';

/** Caches the results of a pure function of a short text. */
export function memoised<T extends {}>(compute: (text: string) => T): (text: string) => T {
  const cache = new LRUCache<string, T>({ max: 100_000 });
  // A matched word is a slice that would keep its whole file in memory, so a copy is cached.
  const add = (copy: string): T => {
    const result = compute(copy);
    cache.set(copy, result);
    return result;
  };
  return (text) => cache.get(text) ?? add(text.length < 13 ? text : Buffer.from(text).toString());
}
