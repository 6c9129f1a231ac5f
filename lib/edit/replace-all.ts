import { explainMiss } from './explain.ts';
import { commonestEnd, splitLines } from './lines.ts';
import { findMatches } from './match.ts';
import { refusePlaceholders, replaceMatches, SearchMissed } from './replace.ts';

const LINE_END = /\r\n?|\n/g;

/** Matches a text literally, whatever line endings the file has. */
function patternFor(search: string): RegExp {
  const literal = search.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(literal.replaceAll('\n', String.raw`(?:\r\n|\r(?!\n)|\n)`), 'g');
}

/** The line on which each occurrence starts. */
export function linesHolding(text: string, search: string): number[] {
  let [line, position] = [1, 0];
  return [...text.matchAll(patternFor(search))].map(({ index }) => {
    line += text.slice(position, index).match(LINE_END)?.length ?? 0;
    position = index;
    return line;
  });
}

/** Replaces every occurrence of a text, or failing that, all the lines that match it loosely. */
export function replaceAll(
  text: string,
  search: string,
  replacement: string,
): { text: string; places: number[] } {
  const lines = splitLines(text);
  const file = lines.map((line) => line.text);
  const [old = [], added = []] = [search, replacement].map((part) =>
    splitLines(part).map((line) => line.text),
  );

  const places = linesHolding(text, search);
  if (places.length > 0) {
    refusePlaceholders(added, old.filter((line) => !added.includes(line)).length, file);
    const usualEnd = commonestEnd(lines);
    const starts = places.values();
    const edited = text.replace(patternFor(search), () => {
      let line = (starts.next().value ?? 1) - 1;
      const last = line + old.length - 1;
      return replacement.replaceAll('\n', () => lines[Math.min(line++, last)]?.end || usualEnd);
    });
    return { text: edited, places };
  }

  let free = 0;
  const matches = findMatches(file, { search: old, replace: added }, file.length).filter((match) => {
    if (match.start < free) return false;
    free = match.start + match.search.length;
    return true;
  });
  if (matches.length === 0) throw new SearchMissed(explainMiss(old, file));
  return { text: replaceMatches(lines, matches), places: matches.map(({ start }) => start + 1) };
}
