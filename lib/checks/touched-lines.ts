import { diffArrays } from 'diff';

/** Beyond this, diffing is slow, and the fixer is rewriting the file rather than tidying it. */
const MAX_CHANGED_LINES = 2_000;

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
    maxEditLength: MAX_CHANGED_LINES,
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

const stripped = (line = ''): string => line.replace(/[\s'";,()]/g, '');

/** Splits a hunk wherever both sides match apart from formatting, so that adjacent lines are handled separately. */
function splitHunk({ start, removed, added }: Hunk): Hunk[] {
  const pieces: Hunk[] = [];
  let [from, taken, fresh, wanted, seen] = [0, 0, 0, '', ''];

  for (let old = 1; old < removed.length; old++) {
    wanted += stripped(removed[old - 1]);
    while (taken < added.length && seen.length < wanted.length) seen += stripped(added[taken++]);
    // A closing bracket on a line of its own belongs to what it closes.
    while (added[taken]?.trim() && !stripped(added[taken]) && stripped(removed[old])) taken += 1;
    if (seen !== wanted || !wanted) continue;

    pieces.push({ start: start + from, removed: removed.slice(from, old), added: added.slice(fresh, taken) });
    [from, fresh, wanted, seen] = [old, taken, '', ''];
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

/** Applies a fixer's edits only to the lines that the change touched. Other lines and line endings are preserved. */
export function onlyWhereTouched(original: Buffer, current: Buffer, fixed: Buffer): Buffer {
  const lines = linesOf(current);
  const [written, edits] = [hunksBetween(lines, linesOf(original)), hunksBetween(lines, linesOf(fixed))];
  if (!written || !edits) return current;

  const touched = new Set(
    written.flatMap(({ start, removed }) => removed.map((_, offset) => start + offset)),
  );
  const isTouched = ({ start, removed }: Hunk): boolean =>
    removed.length > 0
      ? removed.every((_, offset) => touched.has(start + offset))
      : touched.has(start) || touched.has(start - 1);
  const kept = edits.flatMap((hunk) =>
    isTouched(hunk) ? hunk : splitHunk(hunk).flatMap(lineByLine).filter(isTouched),
  );

  const end = lines[0]?.endsWith('\r\n') ? '\r\n' : '\n';
  for (const { start, removed, added } of kept.reverse())
    lines.splice(start, removed.length, added.join('').replaceAll('\n', end));
  return Buffer.from(lines.join(''), 'latin1');
}
