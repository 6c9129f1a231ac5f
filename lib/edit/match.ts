import type { Split } from './blocks.ts';
import { findReindent } from './indentation.ts';
import { isBlank } from './lines.ts';

/** Where a block's SEARCH text is, always as whole lines: part of a line may be part of another statement. */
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
export function findMatches(file: string[], split: Split, most = MOST_MATCHES): Match[] {
  for (const candidate of [split, withoutBlankEdges(split)]) {
    for (const normalise of LADDER) {
      const matches = findWholeLines(file, candidate, normalise, most);
      if (matches.length > 0) return matches;
    }
  }
  return [];
}

function findWholeLines(
  file: string[],
  split: Split,
  normalise: (line: string) => string,
  most: number,
): Match[] {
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
    if (matches.length >= most) break;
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
