import { diffArrays } from 'diff';

/** Past this, a comparison takes long, and the fixer is rewriting the file rather than tidying it. */
const MOST_DIFFERING_LINES = 2_000;

interface Hunk {
  /** Its first line in the old text, from 0. */
  start: number;
  removed: string[];
  added: string[];
}

/** Latin-1 keeps every byte, whatever the file's encoding. */
const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').split(/(?<=\n)/);
const withoutReturn = (line: string): string => line.replace(/\r\n$/, '\n');

function hunksBetween(before: string[], after: string[]): Hunk[] | undefined {
  const parts = diffArrays(before.map(withoutReturn), after.map(withoutReturn), {
    maxEditLength: MOST_DIFFERING_LINES,
  });
  const hunks: Hunk[] = [];
  let position = 0;
  for (const { added, removed, value } of parts ?? []) {
    const last = hunks.at(-1);
    const isJoined = last && last.start + last.removed.length === position;
    const hunk = isJoined ? last : { start: position, removed: [], added: [] };
    if ((added || removed) && !isJoined) hunks.push(hunk);
    if (added || removed) hunk[added ? 'added' : 'removed'] = value;
    if (!added) position += value.length;
  }
  return parts && hunks;
}

const essenceOf = (line = ''): string => line.replace(/[\s'";,()]/g, '');

/** Parts a hunk wherever both sides have spelt the same code so far, so that neighbouring lines are judged apart. */
function splitHunk({ start, removed, added }: Hunk): Hunk[] {
  const pieces: Hunk[] = [];
  let [from, taken, fresh, wanted, spelt] = [0, 0, 0, '', ''];

  for (let old = 1; old < removed.length; old++) {
    wanted += essenceOf(removed[old - 1]);
    while (taken < added.length && spelt.length < wanted.length) spelt += essenceOf(added[taken++]);
    // A closing bracket on a line of its own belongs to what it closes.
    while (added[taken]?.trim() && !essenceOf(added[taken]) && essenceOf(removed[old])) taken += 1;
    if (spelt !== wanted || !wanted) continue;

    pieces.push({ start: start + from, removed: removed.slice(from, old), added: added.slice(fresh, taken) });
    [from, fresh, wanted, spelt] = [old, taken, '', ''];
  }
  return [...pieces, { start: start + from, removed: removed.slice(from), added: added.slice(fresh) }];
}

function lineByLine(hunk: Hunk): Hunk[] {
  const { start, removed, added } = hunk;
  if (removed.length !== added.length) return [hunk];
  return removed.map((line, offset) => ({
    start: start + offset,
    removed: [line],
    added: added.slice(offset, offset + 1),
  }));
}

/** Takes a fixer's edits to the lines that the change wrote, and leaves every other line, and the line ends, as they were. */
export function onlyWhereTouched(original: Buffer, current: Buffer, fixed: Buffer): Buffer {
  const lines = linesOf(current);
  const [written, edits] = [hunksBetween(lines, linesOf(original)), hunksBetween(lines, linesOf(fixed))];
  if (!written || !edits) return current;

  const touched = new Set(
    written.flatMap(({ start, removed }) => removed.map((_, offset) => start + offset)),
  );
  const isDue = ({ start, removed }: Hunk): boolean =>
    removed.length > 0
      ? removed.every((_, offset) => touched.has(start + offset))
      : touched.has(start) || touched.has(start - 1);
  const due = edits.flatMap((hunk) =>
    isDue(hunk) ? hunk : splitHunk(hunk).flatMap(lineByLine).filter(isDue),
  );

  const end = lines[0]?.endsWith('\r\n') ? '\r\n' : '\n';
  for (const { start, removed, added } of due.reverse())
    lines.splice(start, removed.length, added.join('').replaceAll('\n', end));
  return Buffer.from(lines.join(''), 'latin1');
}
