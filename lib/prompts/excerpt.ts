import { codeBlock } from '../../contracts/markdown.ts';
import { shorten } from '../../contracts/wording.ts';
import { Bm25 } from '../search/bm25.ts';
import { wordsOf } from '../search/terms.ts';
import { type Definition, findDefinitions } from '../syntax/definitions.ts';

/** Lines count from 0, and `end` is the last one. */
export interface Span {
  start: number;
  end: number;
}

export interface Focus {
  /** Words that make a part of the file relevant. */
  query: string;
  /** Text whose identifiers name definitions that must be shown. */
  names: string;
  pinned: Span[];
}

const LONGEST_PART = 60;
const HEAD_LINES = 40;
const TAIL_LINES = 12;
const OUTLINE_SHARE = 0.25;
/** What a part's heading and fences cost. */
const PART_OVERHEAD = 50;

/** Cuts a file at the edges of its definitions, and cuts long stretches again. */
function cutIntoParts(lineCount: number, definitions: Definition[]): Span[] {
  const isInside = new Uint8Array(lineCount);
  for (const { start, end } of definitions) {
    if (end - start < LONGEST_PART) isInside.fill(1, start + 1, end + 1);
  }
  const edges = [
    ...new Set([0, ...definitions.map(({ start }) => start).filter((line) => !isInside[line]), lineCount]),
  ];

  return edges
    .sort((a, b) => a - b)
    .flatMap((edge, index, all) => {
      const length = (all[index + 1] ?? edge) - edge;
      const size = Math.ceil(length / Math.ceil(length / LONGEST_PART));
      return Array.from({ length: length && Math.ceil(length / size) }, (_, part) => ({
        start: edge + part * size,
        end: Math.min(edge + (part + 1) * size, edge + length) - 1,
      }));
    });
}

/** The parts of a file, most wanted first. */
function rankParts(lines: string[], definitions: Definition[], focus: Focus): Span[] {
  const parts = cutIntoParts(lines.length, definitions);
  const index = new Bm25<Span>(`${focus.query}\n${focus.names}`);
  for (const part of parts) index.add(part, lines.slice(part.start, part.end + 1).join('\n'));
  const ranked = index.rank().flatMap(({ key, score }) => (score > 0 ? [key] : []));

  const partAtLine = parts.flatMap((part) => Array<Span>(part.end - part.start + 1).fill(part));
  const partsIn = ({ start, end }: Span): Span[] => [
    ...new Set(partAtLine.slice(Math.max(0, start), Math.max(0, end + 1))),
  ];

  const names = new Set(wordsOf(focus.names));
  const named = definitions.filter(({ name }) => names.has(name));
  const depths = new Map<Span, number>();
  for (const part of named.flatMap(partsIn)) depths.set(part, (depths.get(part) ?? 0) + 1);
  const inShort = new Set(named.filter(({ start, end }) => end - start < 4 * LONGEST_PART).flatMap(partsIn));
  // A named method comes before the rest of its named class, and `A.run` before the `run` of another class.
  const closeness = (part: Span): number => (depths.get(part) ?? 0) + Number(inShort.has(part));
  const inNamed = [...new Set([...ranked, ...parts])]
    .filter((part) => closeness(part) > 1)
    .sort((a, b) => closeness(b) - closeness(a));

  const head = { start: 0, end: Math.min(HEAD_LINES, lines.length) - 1 };
  const tail = { start: Math.max(0, lines.length - TAIL_LINES), end: lines.length - 1 };
  const [best = head, ...rest] = [...inNamed, ...ranked];
  return [...focus.pinned.flatMap(partsIn), best, head, ...rest.slice(0, 2), tail, ...rest.slice(2)];
}

/** The header lines of the definitions, without the deepest ones if there is no room for all. */
export function outlineOf(lines: string[], definitions: Definition[], room: number): string {
  let rows = [...new Set(definitions.map(({ header }) => header))].map((header) => {
    const text = lines[header] ?? '';
    return { depth: text.search(/\S/), text: `${header + 1}: ${shorten(text.trimEnd(), 100)}` };
  });
  const render = (): string => rows.map(({ text }) => text).join('\n');

  while (render().length > room) {
    const deepest = rows.reduce((depth, row) => Math.max(depth, row.depth), 0);
    rows = deepest > 0 ? rows.filter(({ depth }) => depth < deepest) : rows.filter((_, index) => index % 2);
  }
  return render();
}

/** A large file as its outline and the parts that are relevant to the task, within a number of characters. */
export async function excerpt(path: string, text: string, focus: Focus, room: number): Promise<string> {
  const lines = text.replace(/\n$/, '').split('\n');
  const definitions = await findDefinitions(path, text);
  const outline = outlineOf(lines, definitions, room * OUTLINE_SHARE);

  const shown = new Set<number>();
  let left = room - outline.length - 2 * PART_OVERHEAD;
  for (const { start, end } of rankParts(lines, definitions, focus)) {
    const fresh = Array.from({ length: end - start + 1 }, (_, offset) => start + offset).filter(
      (line) => !shown.has(line),
    );
    const size = fresh.reduce((sum, line) => sum + (lines[line]?.length ?? 0) + 1, PART_OVERHEAD);
    if (size > left || fresh.length === 0) continue;
    for (const line of fresh) shown.add(line);
    left -= size;
  }

  const parts = toSpans(shown).map(
    ({ start, end }) =>
      `Lines ${start + 1}-${end + 1}:\n${codeBlock(`${lines.slice(start, end + 1).join('\n')}\n`)}`,
  );
  return [...(outline ? [`Outline:\n${codeBlock(outline)}`] : []), ...parts].join('\n');
}

function toSpans(lines: Set<number>): Span[] {
  const spans: Span[] = [];
  for (const line of [...lines].sort((a, b) => a - b)) {
    const last = spans.at(-1);
    if (last?.end === line - 1) last.end = line;
    else spans.push({ start: line, end: line });
  }
  return spans;
}
