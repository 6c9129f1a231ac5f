const MOST_REMEMBERED = 100_000;

/** Remembers what a pure function of a short text gave, and forgets it all when that grows large. */
export function memoised<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    const known = results.get(text);
    if (known !== undefined) return known;

    if (results.size >= MOST_REMEMBERED) results.clear();
    // A matched word is a slice that would keep its whole file in memory, so this is a copy.
    const copy = text.length < 13 ? text : Buffer.from(text).toString();
    const result = compute(copy);
    results.set(copy, result);
    return result;
  };
}
