import { diffArrays } from 'diff';
import type { Split } from './blocks.ts';
import { explainAmbiguity, explainMiss } from './explain.ts';
import { commonestEnd, isBlank, joinLines, type Line, splitLines } from './lines.ts';
import { findMatches, type Match } from './match.ts';
import { isPlaceholder } from './placeholders.ts';

/** Says why an edit was not made, in words for the model that sent it. */
export class EditRefused extends Error {}
export class SearchMissed extends EditRefused {}

export function refusePlaceholders(added: string[], removedLines: number, file: string[]): void {
  const isNew = (line: string): boolean => !file.some((old) => old.trim() === line.trim());
  const placeholder = added.find((line) => isPlaceholder(line, removedLines) && isNew(line));
  if (placeholder === undefined) return;
  throw new EditRefused(
    `the line "${placeholder.trim()}" stands in for code. Write every line out, or use smaller blocks.`,
  );
}

/** Applies one block to a file's text. */
export function replaceInText(text: string, splits: Split[]): string {
  const lines = splitLines(text);
  const match = locate(
    lines.map((line) => line.text),
    splits,
  );
  return replaceMatches(lines, [match]);
}

/** Applies matches that are in order and do not overlap. */
export function replaceMatches(lines: Line[], matches: Match[]): string {
  let position = 0;
  const edited = matches.flatMap((match) => {
    const kept = lines.slice(position, match.start);
    position = match.start + match.search.length;
    return [...kept, ...rewrite(lines, match)];
  });
  return joinLike(lines, [...edited, ...lines.slice(position)]);
}

/** Replaces all of a file's lines. One that it had before keeps its ending. */
export function replaceWholeText(text: string, replacement: string[]): string {
  const lines = splitLines(text);
  refusePlaceholders(
    replacement,
    Math.max(0, lines.length - replacement.length),
    lines.map((line) => line.text),
  );
  const ends = new Map<string, string[]>();
  for (const { text, end } of lines.toReversed()) {
    if (!ends.get(text)?.push(end)) ends.set(text, [end]);
  }
  return joinLike(
    lines,
    replacement.map((line) => ({ text: line, end: ends.get(line)?.pop() ?? '' })),
  );
}

function joinLike(lines: Line[], edited: Line[]): string {
  // Whether the file ends in a newline is the file's habit, whichever line comes last now.
  const lacksFinalNewline = lines.at(-1)?.end === '';
  const usualEnd = commonestEnd(lines);
  return joinLines(
    edited.map((line, index) => {
      const isBare = lacksFinalNewline && index === edited.length - 1;
      return { text: line.text, end: isBare ? '' : line.end || usualEnd };
    }),
  );
}

function locate(file: string[], splits: Split[]): Match {
  for (const [index, split] of splits.entries()) {
    const matches = split.search.every(isBlank) ? [] : findMatches(file, split);
    const [match] = matches;
    if (!match) continue;

    // If the file goes on with the divider's text, that line was content, and the real SEARCH text missed.
    if (
      index > 0 &&
      matches.some(({ start, search }) => /^={5,}\s*$/.test(file[start + search.length] ?? ''))
    )
      break;
    if (matches.length > 1) throw new EditRefused(explainAmbiguity(split.search, matches, file));
    if (index > 0 && !file.some((line) => /^={5,}/.test(line))) {
      throw new EditRefused(
        'the block has more than one ======= line. If one is content, use markers of 12 characters.',
      );
    }
    return match;
  }
  throw new SearchMissed(explainMiss(splits[0]?.search ?? [], file));
}

/** Lines that the block repeats on both sides keep the file's bytes, not the model's copy of them. */
function rewrite(lines: Line[], { start, search, replace, adapt }: Match): Line[] {
  const file = lines.map((line) => line.text);
  const rewritten: Line[] = [];
  let position = start;
  let removedLines = 0;

  for (const part of diffArrays(search, replace)) {
    if (part.added) {
      refusePlaceholders(part.value, removedLines, file);
      const end = lines[Math.max(start, position - 1)]?.end ?? '';
      for (const text of part.value) rewritten.push({ text: adapt(text), end });
      continue;
    }
    if (!part.removed) rewritten.push(...lines.slice(position, position + part.count));
    removedLines = part.removed ? part.count : 0;
    position += part.count;
  }
  return rewritten;
}
