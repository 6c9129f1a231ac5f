import { diffArrays } from 'diff';
import {
  type ChangeData,
  type HunkData,
  pickRanges,
  type RangeTokenNode,
  type TokenizeEnhancer,
} from 'react-diff-view';
import { placeOf } from './hunks.ts';

const WORD = /[\p{L}\p{N}_$]+|[^\S\n]+|./gsu;
const MAX_EDITS = 400;
/** If less than this is unchanged, the lines were rewritten and word highlights would be noise. */
const MIN_UNCHANGED_RATIO = 0.35;

type Ranges = [old: RangeTokenNode[], fresh: RangeTokenNode[]];

/** Marks the whole words that differ between removed lines and those that replace them. */
export function markWords(hunks: HunkData[]): TokenizeEnhancer {
  const ranges = hunks.flatMap(blocksOf).map(compare);
  return pickRanges(
    ranges.flatMap(([old]) => old),
    ranges.flatMap(([, fresh]) => fresh),
  );
}

function blocksOf({ changes }: HunkData): ChangeData[][] {
  const blocks: ChangeData[][] = [[]];
  for (const change of changes) {
    if (change.type === 'normal') blocks.push([]);
    else blocks.at(-1)?.push(change);
  }
  return blocks;
}

function compare(block: ChangeData[]): Ranges {
  const [removed = [], added = []] = ['delete', 'insert'].map((type) =>
    block.filter((change) => change.type === type),
  );
  if (!removed[0] || !added[0]) return [[], []];

  const [before = '', after = ''] = [removed, added].map((lines) =>
    lines.map(({ content }) => content).join('\n'),
  );
  const parts =
    diffArrays([...(before.match(WORD) ?? [])], [...(after.match(WORD) ?? [])], {
      maxEditLength: MAX_EDITS,
    }) ?? [];
  const pieces = parts.map((part) => ({ ...part, text: part.value.join('') }));
  const kept = pieces
    .filter((piece) => !piece.added && !piece.removed)
    .map(({ text }) => text)
    .join('');
  if (kept.length < MIN_UNCHANGED_RATIO * Math.min(before.length, after.length)) return [[], []];

  return [
    rangesOf(
      pieces.filter((piece) => !piece.added).map(({ text, removed: isChanged }) => ({ text, isChanged })),
      placeOf(removed[0]).line,
    ),
    rangesOf(
      pieces.filter((piece) => !piece.removed).map(({ text, added: isChanged }) => ({ text, isChanged })),
      placeOf(added[0]).line,
    ),
  ];
}

function rangesOf(pieces: { text: string; isChanged: boolean }[], firstLine: number): RangeTokenNode[] {
  const ranges: RangeTokenNode[] = [];
  let lineNumber = firstLine - 1;
  let start = 0;
  for (const [position, { text, isChanged }] of pieces.entries()) {
    for (const [index, { length }] of text.split('\n').entries()) {
      if (index > 0 || position === 0) [lineNumber, start] = [lineNumber + 1, 0];
      if (isChanged && length > 0) ranges.push({ type: 'edit', lineNumber, start, length });
      start += length;
    }
  }
  return ranges;
}
