import { diffArrays } from 'diff';

/** Latin-1 keeps every byte, whatever the file's encoding. */
const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').split(/(?<=\n)/);

interface Hunk {
  /** Its first line in the old text, from 0. */
  start: number;
  removed: string[];
  added: string[];
}

function hunksBetween(before: string[], after: string[]): Hunk[] {
  const hunks: Hunk[] = [];
  let position = 0;
  for (const { added, removed, value } of diffArrays(before, after)) {
    const last = hunks.at(-1);
    const isJoined = last && last.start + last.removed.length === position;
    const hunk = isJoined ? last : { start: position, removed: [], added: [] };
    if ((added || removed) && !isJoined) hunks.push(hunk);
    if (added || removed) hunk[added ? 'added' : 'removed'] = value;
    if (!added) position += value.length;
  }
  return hunks;
}

/** Parts a hunk wherever both sides have spelt the same code so far, so that neighbouring lines are judged apart. */
function splitHunk({ start, removed, added }: Hunk): Hunk[] {
  const essence = (lines: string[]): string => lines.join('').replace(/[\s'";,()]/g, '');
  for (let old = 1; old < removed.length; old++) {
    const wanted = essence(removed.slice(0, old));
    let taken = 0;
    let spelt = '';
    while (taken < added.length && spelt.length < wanted.length) spelt += essence([added[taken++] ?? '']);
    // A closing bracket on a line of its own belongs to what it closes.
    while (added[taken]?.trim() && !essence([added[taken] ?? '']) && essence([removed[old] ?? '']))
      taken += 1;
    if (spelt !== wanted || !wanted) continue;

    const rest = { start: start + old, removed: removed.slice(old), added: added.slice(taken) };
    return [{ start, removed: removed.slice(0, old), added: added.slice(0, taken) }, ...splitHunk(rest)];
  }
  return [{ start, removed, added }];
}

/** Takes a fixer's edits to the lines that the change wrote, and leaves every other line as it was. */
export function onlyWhereTouched(original: Buffer, current: Buffer, fixed: Buffer): Buffer {
  const lines = linesOf(current);
  const touched = new Set(
    hunksBetween(lines, linesOf(original)).flatMap(({ start, removed }) =>
      removed.map((_, offset) => start + offset),
    ),
  );
  const isDue = ({ start, removed }: Hunk): boolean =>
    removed.length > 0
      ? removed.some((_, offset) => touched.has(start + offset))
      : touched.has(start) || touched.has(start - 1);

  const due = hunksBetween(lines, linesOf(fixed)).flatMap((hunk) =>
    isDue(hunk) ? splitHunk(hunk).filter(isDue) : [],
  );
  for (const { start, removed, added } of due.reverse()) lines.splice(start, removed.length, added.join(''));
  return Buffer.from(lines.join(''), 'latin1');
}
