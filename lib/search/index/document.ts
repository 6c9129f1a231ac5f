import { type Definition, findDefinitions } from '../../syntax/definitions.ts';
import { isParsedCode, languageOf } from '../../syntax/parser.ts';
import { readableText } from '../../system/encoding.ts';
import { hashesOfWord, hashOf, lineHashOf, phrasesOf, wholeHashOf, wordsOf } from '../terms.ts';

const SHORTEST_CHUNK = 20;
const LONGEST_CHUNK = 50;
const GENERATED =
  /@generated|\bcode generated\b.*\bdo not edit\b|\b(auto-?|automatically )generated\b.*\bdo not (edit|modify)\b|\bdo not edit\b.*\bgenerated\b/is;
const MINIFIED_LINE = 400;
const COMMENT_LINE = /^\s*(\/\/|\/\*|\*|#(?![[!]|include))/;
const STRING = /"[^"\n]{12,300}"|'[^'\n]{12,300}'|`[^`\n]{12,300}`/g;

/** An entry is a term's hash, a flag, and how often the term occurs there. */
export const ENTRY = { shift: 5, flag: 16, count: 15 } as const;

const FIELDS = [
  'terms',
  'chunkEnds',
  'chunkLines',
  'chunkLengths',
  'symbols',
  'names',
  'nameTerms',
  'spans',
  'phrases',
  'lines',
] as const;

/**
 * What the index knows of one blob, as numbers.
 * - `terms`: the entries of each chunk of lines in turn, flagged if they occur outside comments. A
 *   chunk ends at its `chunkEnds`, starts on its `chunkLines`, and has `chunkLengths` terms.
 * - `symbols`: the entries of the definitions' names.
 * - `names`, `nameTerms`: each definition's exact name and its whole term, flagged for a type.
 *   `spans` has its header line, first line and last line.
 * - `phrases`, `lines`: the hashes of its string literals' phrases and of its lines of code.
 */
export type Document = Record<(typeof FIELDS)[number], Uint32Array>;

export function unpack(packed: Uint32Array): Document {
  const document = {} as Document;
  let end = FIELDS.length;
  for (const [index, field] of FIELDS.entries()) {
    const start = end;
    end += packed[index] ?? 0;
    document[field] = packed.subarray(start, end);
  }
  return document;
}

function pack(fields: Partial<Record<keyof Document, number[]>>): Uint32Array {
  const lists = FIELDS.map((field) => fields[field] ?? []);
  return Uint32Array.from(lists.map(({ length }) => length).concat(...lists));
}

export const EMPTY_DOCUMENT = unpack(pack({}));

export function measure({
  terms,
  chunkLengths,
  names,
  spans,
}: Document): Record<'length' | 'codeShare' | 'longestFunction', number> {
  let inCode = 0;
  for (let at = 0; at < terms.length; at++) if ((terms[at] as number) & ENTRY.flag) inCode += 1;

  let longestFunction = 0;
  for (let index = 0; index < names.length; index++) {
    const lines = (spans[index * 3 + 2] as number) - (spans[index * 3] as number);
    if (!((names[index] as number) & ENTRY.flag)) longestFunction = Math.max(longestFunction, lines);
  }
  return {
    length: chunkLengths.reduce((sum, chunk) => sum + chunk, 0),
    codeShare: inCode / (terms.length || 1),
    longestFunction,
  };
}

class Counter {
  total = 0;
  private readonly values = new Map<number, number>();

  add(text: string, flag: number): void {
    for (const word of wordsOf(text)) {
      for (const hash of hashesOfWord(word)) {
        const value = this.values.get(hash) ?? 0;
        this.values.set(hash, ((value & ENTRY.count) < ENTRY.count ? value + 1 : value) | flag);
        this.total += 1;
      }
    }
  }

  entries(): number[] {
    return [...this.values].map(([hash, value]) => (hash << ENTRY.shift) | value);
  }
}

/** Chunks begin where a definition does, as far as their lengths allow. */
function chunkStarts(lineCount: number, definitions: Definition[]): number[] {
  const edges = new Set(definitions.map(({ start }) => start));
  const starts = [0];
  for (let line = 1, length = 1; line < lineCount; line++, length++) {
    if (length < (edges.has(line) ? SHORTEST_CHUNK : LONGEST_CHUNK)) continue;
    starts.push(line);
    length = 0;
  }
  return starts;
}

/** A binary or generated file gives an empty document. Only the language is taken from the path. */
export async function analyse(path: string, bytes: Buffer): Promise<Uint32Array> {
  const text = readableText(bytes);
  if (text === undefined || GENERATED.test(text.slice(0, 600))) return pack({});

  const lines = text.split('\n');
  const isCode = isParsedCode(path);
  if (text.length > 5_000 && text.length > lines.length * MINIFIED_LINE && languageOf(path)) return pack({});

  const definitions = isCode ? await findDefinitions(path, text) : [];
  const starts = chunkStarts(lines.length, definitions);
  const chunks = starts.map((start, index) => {
    const counter = new Counter();
    for (const line of lines.slice(start, starts[index + 1]))
      counter.add(line, COMMENT_LINE.test(line) ? 0 : ENTRY.flag);
    return { entries: counter.entries(), length: counter.total };
  });

  const symbols = new Counter();
  for (const { name } of definitions) symbols.add(name, 0);
  const flagged = (hash: number, { isType }: Definition): number =>
    (hash << ENTRY.shift) | (isType ? ENTRY.flag : 0);

  let end = 0;
  return pack({
    terms: chunks.flatMap(({ entries }) => entries),
    chunkEnds: chunks.map(({ entries }) => (end += entries.length)),
    chunkLines: starts,
    chunkLengths: chunks.map(({ length }) => length),
    symbols: symbols.entries(),
    names: definitions.map((definition) => flagged(hashOf(definition.name), definition)),
    nameTerms: definitions.map((definition) => flagged(wholeHashOf(definition.name), definition)),
    spans: definitions.flatMap(({ header, start, end: last }) => [header, start, last]),
    phrases: isCode ? [...new Set((text.match(STRING) ?? []).flatMap(phrasesOf))] : [],
    lines: isCode ? [...new Set(lines.flatMap((line) => lineHashOf(line) ?? []))] : [],
  });
}
