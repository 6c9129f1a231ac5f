/** A text, a list such as comments, or texts by name such as answers. Each part can be sent without the others. */
export type Parts = string | unknown[] | Record<string, string>;

export function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Each part as a text that identifies it. */
export function partsOf(draft: Parts | undefined): string[] {
  if (!draft) return [];
  if (typeof draft === 'string') return [draft];
  return (Array.isArray(draft) ? draft : Object.entries(draft)).map((part) => JSON.stringify(part));
}

/** The draft with only the parts that pass. Undefined if none does. */
export function filterParts<T extends Parts>(draft: T, passes: (part: string) => boolean): T | undefined {
  const passed = partsOf(draft).map(passes);
  if (!passed.includes(true)) return undefined;
  if (typeof draft === 'string') return draft;
  const keep = <Part>(parts: Part[]): Part[] => parts.filter((_, index) => passed[index]);
  return (Array.isArray(draft) ? keep(draft) : Object.fromEntries(keep(Object.entries(draft)))) as T;
}
