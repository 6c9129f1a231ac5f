import type { Split } from './blocks.ts';
import { findReindent } from './indentation.ts';
import { isBlank } from './lines.ts';

/** Where a block's SEARCH text stands, with both of its sides as whole lines. */
export interface Match extends Split {
  start: number;
  /** Fits a new line to the file. */
  adapt(line: string): string;
}

const MOST_MATCHES = 10;

const LOOKALIKES: Record<string, string> = {
  '\u2018': "'",
  '\u2019': "'",
  '\u201c': '"',
  '\u201d': '"',
  '\u2013': '-',
  '\u2014': '-',
  '\u00a0': ' ',
};
const LOOKALIKE = new RegExp(`[${Object.keys(LOOKALIKES).join('')}]`, 'g');

function straighten(line: string, applies: (character: string) => boolean = () => true): string {
  return line.replace(LOOKALIKE, (character) =>
    applies(character) ? (LOOKALIKES[character] ?? '') : character,
  );
}

/** From strict to loose. Each step forgives one kind of difference; none guesses from similarity. */
const LADDER: ((line: string) => string)[] = [
  (line) => line,
  (line) => line.trimEnd(),
  (line) => line.trim(),
  (line) => straighten(line).trim(),
];

/** Every place that the strictest fitting step finds. More than one means that the block is ambiguous. */
export function findMatches(file: string[], split: Split): Match[] {
  for (const candidate of [split, withoutBlankEdges(split)]) {
    for (const normalise of LADDER) {
      const matches = findWholeLines(file, candidate, normalise);
      if (matches.length > 0) return matches;
    }
  }
  return findWithinLines(file, withoutBlankEdges(split));
}

function findWholeLines(file: string[], split: Split, normalise: (line: string) => string): Match[] {
  const { search, replace } = split;
  const wanted = search.map(normalise);
  const lines = file.map(normalise);

  const matches: Match[] = [];
  for (let start = 0; start + wanted.length <= lines.length; start++) {
    if (!wanted.every((line, offset) => line === lines[start + offset])) continue;

    const found = file.slice(start, start + search.length);
    const reindent = findReindent(search, replace, found, file);
    // Curly quotes that the model put into old lines are its habit, so they go from the new lines too.
    const isHabit = (character: string): boolean =>
      search.some((line) => line.includes(character)) && !found.some((line) => line.includes(character));
    if (reindent) matches.push({ ...split, start, adapt: (line) => reindent(straighten(line, isHabit)) });
    if (matches.length >= MOST_MATCHES) break;
  }
  return matches;
}

/** Models add a blank line at an edge, which the file need not have. */
function withoutBlankEdges({ search, replace }: Split): Split {
  const leading = (lines: string[]): number =>
    Math.max(
      0,
      lines.findIndex((line) => !isBlank(line)),
    );
  const before = leading(search);
  const after = leading(search.toReversed());
  return {
    search: search.slice(before, search.length - after),
    replace: replace.slice(
      Math.min(before, leading(replace)),
      replace.length - Math.min(after, leading(replace.toReversed())),
    ),
  };
}

/** Exact text that starts or ends inside a line, though never inside a word. */
function findWithinLines(file: string[], { search, replace }: Split): Match[] {
  // New lines beside a partial line could not be placed or indented without guessing.
  if (replace.length > search.length) return [];

  const text = file.join('\n');
  const wanted = search.join('\n');
  const cutsWord = (at: number): boolean => at > 0 && /^[\p{L}\p{N}_]{2}$/u.test(text.slice(at - 1, at + 1));

  const matches: Match[] = [];
  for (
    let at = text.indexOf(wanted);
    at >= 0 && matches.length < MOST_MATCHES;
    at = text.indexOf(wanted, at + 1)
  ) {
    const end = at + wanted.length;
    if (cutsWord(at) || cutsWord(end)) continue;

    const linesBefore = text.slice(0, at).split('\n');
    const prefix = linesBefore.at(-1) ?? '';
    const suffix = text.slice(end).split('\n', 1)[0] ?? '';

    const start = linesBefore.length - 1;
    matches.push({
      start,
      search: file.slice(start, start + search.length),
      replace: (prefix + replace.join('\n') + suffix).split('\n'),
      adapt: (line) => line,
    });
  }
  return matches;
}
