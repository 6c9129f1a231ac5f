import type { IndexedFile } from './index/corpus.ts';
import { ENTRY } from './index/document.ts';
import type { Frame, Query } from './query.ts';
import { bestOf } from './signals/scores.ts';
import type { TermWeights } from './signals/term-weights.ts';
import { matchFile, saturation } from './signals/text.ts';
import { hashesOfWord, hashOf, wordsOf } from './terms.ts';

const MOST_SYMBOLS = 5;
const READ_CHUNKS = 8;
const USUAL_FUNCTION_TERMS = 120;

export interface Outlined {
  name: string;
  /** The type that it is a member of. */
  owner: string | undefined;
  /** As `Type.member`. */
  fullName: string;
  isType: boolean;
  /** Lines count from 0, and `end` is the last one. */
  header: number;
  start: number;
  end: number;
}

/** A file's definitions, from the index. Each name is the word on its header line that has its hash. */
export function definitionsOf({ document: { names, spans } }: IndexedFile, lines: string[]): Outlined[] {
  const types: Outlined[] = [];
  return [...names].flatMap((entry, index) => {
    const [header = 0, start = 0, end = 0] = spans.subarray(index * 3, index * 3 + 3);
    const name = lines[header]
      ?.match(/[\p{L}\p{N}_$]+[?!]?/gu)
      ?.flatMap((word) => [word, word.replace(/[?!]$/, '')])
      .find((word) => hashOf(word) === entry >>> ENTRY.shift);
    if (!name) return [];

    const owner = types.findLast((type) => type.start <= start && end <= type.end)?.name;
    const fullName = owner ? `${owner}.${name}` : name;
    const definition = { name, owner, fullName, isType: (entry & ENTRY.flag) > 0, header, start, end };
    if (definition.isType) types.push(definition);
    return [definition];
  });
}

/** The functions of a file that are likeliest to change, as `Type.method`. */
export function likelySymbols(
  file: IndexedFile,
  text: string,
  query: Query,
  weights: TermWeights,
  frame: Frame | undefined,
): string[] {
  const lines = text.split('\n');
  const definitions = definitionsOf(file, lines);
  const naming = (name = ''): number => {
    const { counts, isCode } = query.names.get(name) ?? {};
    return counts ? (counts.title ? 1 : counts.prose ? 0.6 : 0.3) * (isCode ? 1 : 0.6) : 0;
  };

  const { chunkLines } = file.document;
  const read = bestOf(Float32Array.from(matchFile(file, weights).repeated), READ_CHUNKS);
  const isPromising = ({ name, start, end }: Outlined): boolean =>
    naming(name) > 0 ||
    name === frame?.name ||
    read.some(
      (chunk) => (chunkLines[chunk] as number) <= end && start < (chunkLines[chunk + 1] ?? lines.length),
    );
  const owners = new Set(definitions.map(({ owner }) => owner));
  const hasMembers = ({ isType, name }: Outlined): boolean => isType && owners.has(name);
  const promising = definitions.filter((definition) => isPromising(definition) && !hasMembers(definition));

  const matches = promising.map(({ start, end }) => matchOf(lines.slice(start, end + 1).join('\n'), weights));
  const bestMatch = Math.max(1e-9, ...matches);
  const scored = promising.map((definition, index) => {
    const { owner } = definition;
    const isInFrame = frame?.name
      ? frame.name === definition.name
      : !!frame && definition.start < frame.line && frame.line <= definition.end + 1;
    const ownName = definition.name === owner ? 0 : naming(definition.name);
    const score =
      (matches[index] as number) / bestMatch +
      0.5 * ownName +
      0.4 * naming(owner) +
      0.4 * Number(isInFrame) +
      0.12 * Math.log(1 + Math.min(definition.end - definition.start, 100));
    return { name: definition.fullName, score };
  });
  return [...new Set(scored.sort((a, b) => b.score - a.score).map(({ name }) => name))].slice(
    0,
    MOST_SYMBOLS,
  );
}

function matchOf(text: string, weights: TermWeights): number {
  const hashes = wordsOf(text).flatMap(hashesOfWord);
  const counts = new Map<number, number>();
  for (const hash of hashes) {
    const slot = weights.slotOf(hash);
    if (slot >= 0) counts.set(slot, (counts.get(slot) ?? 0) + 1);
  }
  const length = Math.max(0.5, hashes.length / USUAL_FUNCTION_TERMS);
  return [...counts].reduce(
    (sum, [slot, count]) => sum + saturation(count, length) * (weights.mixed[slot] as number),
    0,
  );
}
