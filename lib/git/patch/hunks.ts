import type { InputError } from '../../system/errors.ts';
import { errorAt, type PatchLines } from './lines.ts';

const HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const BODY_LINE = /^([-+ \\]|$)/;
const NO_NEWLINE = '\\ No newline at end of file';
const MOST_TRIMMED_LINES = 10;

export const UNMARKED = 'each line of a hunk must start with +, - or a space.';

export interface PatchHunk {
  /** Where its header is in the patch. */
  line: number;
  oldStart: number;
  lines: string[];
  /** Set if it may be cut off. It is then accepted only if the result has the hash that the patch names. */
  unlessVerified?: InputError;
}

function countSides(lines: string[]): { before: number; after: number } {
  const count = (mark: string): number => lines.filter((line) => line[0] === mark || line[0] === ' ').length;
  return { before: count('-'), after: count('+') };
}

export function isWordDiff(lines: string[]): boolean {
  return lines.some((line) => line === '~' || line.includes('+}') || line.includes('-]'));
}

/** Reads one hunk. Editing by hand leaves the counts in its header wrong, so they only settle doubts. */
export function readHunk(input: PatchLines): PatchHunk {
  const line = input.number;
  const [, oldStart, oldCount = 1, newStart, newCount = 1] = HEADER.exec(input.take()) ?? [];
  if (!oldStart) throw errorAt(line, 'a hunk must start like @@ -12,5 +12,6 @@.');

  const lines: string[] = [];
  const missing = { before: Number(oldCount), after: Number(newCount) };
  while (input.matches(BODY_LINE) && !endsHunk(input, missing)) {
    const text = input.take();
    lines.push(text.startsWith('\\') ? NO_NEWLINE : text);
    if (!/^[+\\]/.test(text)) missing.before -= 1;
    if (!/^[-\\]/.test(text)) missing.after -= 1;
  }
  // An empty line is context that lost its space, unless the hunk is complete without it.
  let spareLines = 0;
  for (; lines.at(-1) === '' && missing.before < 0; spareLines++) {
    lines.pop();
    missing.before += 1;
    missing.after += 1;
  }
  const hunk: PatchHunk = { line, oldStart: Number(oldStart), lines: lines.map((text) => text || ' ') };
  checkEndOfFile(hunk);

  const endsInContext = hunk.lines.findLast((text) => text !== NO_NEWLINE)?.[0] === ' ';
  if (spareLines > 0 && missing.after > 0 && !endsInContext) throw errorAt(line + lines.length + 1, UNMARKED);
  if (!input.isAtEnd) return hunk;

  // Added lines that are missing above the closing context were removed by hand.
  const mayBeEdited = endsInContext && hunk.lines.some((text) => /^[-+]/.test(text));
  if (missing.before > 0 || (missing.after > 0 && !mayBeEdited)) {
    const { before, after } = countSides(hunk.lines);
    hunk.unlessVerified = errorAt(
      line,
      `the patch looks cut off: this hunk has fewer lines than its header says. If it is complete, change the header to @@ -${oldStart},${before} +${newStart},${after} @@.`,
    );
    // Trimming a patch takes blank context off its end.
    if (missing.before !== missing.after || missing.before > MOST_TRIMMED_LINES) throw hunk.unlessVerified;
    hunk.lines.push(...Array(missing.before).fill(' '));
  } else if (input.endsInMidLine && /^[-+]/.test(lines.at(-1) ?? '')) {
    hunk.unlessVerified = errorAt(
      input.number - 1,
      'the patch looks cut off: it ends in mid-line. If it is complete, end it with a line break.',
    );
  }
  return hunk;
}

/** A mail's signature and the next file's header both start like a removed line. */
function endsHunk(input: PatchLines, missing: { before: number; after: number }): boolean {
  if (input.matches(/^-- ?$/))
    return input.matches(/^\d+\.\d/, 1) || (missing.before <= 0 && !input.matches(/^([-+ \\@]|diff |$)/, 1));
  if (!input.matches(/^--- /) || !input.matches(/^\+\+\+ /, 1)) return false;
  return missing.before <= 0 || (input.matches(/^@@ /, 2) && !(missing.before === 1 && missing.after === 1));
}

/** git would join the added line to the one before it. */
function checkEndOfFile({ line, lines }: PatchHunk): void {
  const end = lines.findIndex((text, index) => text === NO_NEWLINE && lines[index - 1]?.[0] !== '-');
  if (end >= 0 && lines[end + 1]?.[0] === '+')
    throw errorAt(line + end + 2, `no line can be added below "${NO_NEWLINE}". Move that mark down.`);
}

/** With true counts and positions: git starts its search for a hunk at the position on the new side. */
export function formatHunks(hunks: PatchHunk[]): string[] {
  let shift = 0;
  return hunks.flatMap(({ oldStart, lines }) => {
    const { before, after } = countSides(lines);
    const newStart = Math.max(1, oldStart + shift + (before === 0 ? 1 : 0));
    shift += after - before;
    return [`@@ -${oldStart},${before} +${newStart},${after} @@`, ...lines];
  });
}
