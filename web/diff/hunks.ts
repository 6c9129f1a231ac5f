import {
  type ChangeData,
  expandFromRawCode,
  getCorrespondingOldLineNumber,
  type HunkData,
} from 'react-diff-view';
import type { Hunk } from '../../contracts/review.ts';
import { withVisibleControls } from '../ui/text.ts';

export type Side = 'old' | 'new';

export interface LinePlace {
  side: Side;
  line: number;
}

/** Lines of the old file, from `start` up to but not including `end`. */
export type Gap = [start: number, end: number];

export function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n').map(withVisibleControls);
}

export function placeOf(change: ChangeData): LinePlace {
  if (change.type === 'normal') return { side: 'new', line: change.newLineNumber };
  return { side: change.type === 'delete' ? 'old' : 'new', line: change.lineNumber };
}

export function findChange(hunks: HunkData[], { side, line }: LinePlace): ChangeData | undefined {
  return hunks
    .flatMap(({ changes }) => changes)
    .find((change) =>
      change.type === 'normal' && side === 'old'
        ? change.oldLineNumber === line
        : placeOf(change).side === side && placeOf(change).line === line,
    );
}

export function plainHunk(lines: string[], start = 1): HunkData {
  const size = { oldStart: start, oldLines: lines.length, newStart: start, newLines: lines.length };
  return toViewHunks([{ ...size, lines: lines.map((line) => ` ${line}`) }])[0] as HunkData;
}

export function toViewHunks(hunks: Hunk[]): HunkData[] {
  const lacksNewline = (lines: string[], index: number): boolean =>
    lines[index + 1]?.startsWith('\\') ?? false;
  // A carriage return is shown only where the lines differ in having one.
  const isAllCrlf = hunks.every(({ lines }) =>
    lines.every((line, index) => /^\\|\r$/.test(line) || lacksNewline(lines, index)),
  );

  return hunks.map(({ lines, ...range }) => {
    let oldLineNumber = range.oldStart;
    let newLineNumber = range.newStart;
    const changes = lines.flatMap((line, index): ChangeData[] => {
      const text = withVisibleControls(line.slice(1, isAllCrlf && line.endsWith('\r') ? -1 : undefined));
      const content = lacksNewline(lines, index) && line[0] !== ' ' ? `${text} ⟨no newline⟩` : text;
      if (line[0] === '\\') return [];
      if (line[0] === '+') return [{ type: 'insert', isInsert: true, content, lineNumber: newLineNumber++ }];
      if (line[0] === '-') return [{ type: 'delete', isDelete: true, content, lineNumber: oldLineNumber++ }];
      return [
        {
          type: 'normal',
          isNormal: true,
          content,
          oldLineNumber: oldLineNumber++,
          newLineNumber: newLineNumber++,
        },
      ];
    });
    return { ...range, content: '', changes };
  });
}

/** Puts each removed line beside the one that replaces it, which is the order that a split view needs. */
export function paired(hunk: HunkData): HunkData {
  const changes: ChangeData[] = [];
  const removed: ChangeData[] = [];
  for (const change of hunk.changes) {
    if (change.type === 'delete') removed.push(change);
    else changes.push(...removed.splice(0, change.type === 'insert' ? 1 : removed.length), change);
  }
  return { ...hunk, changes: [...changes, ...removed] };
}

export function withGapsOpened(hunks: HunkData[], oldLines: string[], gaps: Gap[]): HunkData[] {
  return gaps.reduce((shown, [start, end]) => expandFromRawCode(shown, oldLines, start, end), hunks);
}

/** The hidden lines to expand to make `place` visible. Empty if it already is. */
export function gapAround(hunks: HunkData[], place: LinePlace): Gap[] {
  if (hunks.length === 0 || findChange(hunks, place)) return [];
  const line = place.side === 'old' ? place.line : getCorrespondingOldLineNumber(hunks, place.line);
  const endBefore =
    hunks.map(({ oldStart, oldLines }) => oldStart + oldLines).findLast((end) => end <= line) ?? 1;
  const startAfter = hunks.find(({ oldStart }) => oldStart > line)?.oldStart ?? Number.POSITIVE_INFINITY;
  return [[Math.max(endBefore, line - 3), Math.min(startAfter, line + 4)]];
}
