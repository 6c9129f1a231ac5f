import type { FileDiff, Hunk } from '../../../contracts/review.ts';

/** Patterns read no more of a line than this, which keeps a minified file cheap. */
const LONGEST_READ = 400;
const STRING = /(?<!\\)(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`)/g;
const COMMENT_LINE = /^(\/\/|\/\*|\*( |\/|$)|#(?!!?\[|\s*(if|endif|else|pragma)\b)|<!--|;)/;

export type Side = 'old' | 'new';

export interface Line {
  mark: '+' | '-' | ' ';
  /** On the base for a removed line, and in the changed file for any other. */
  number: number;
  whole: string;
  /** Trimmed, and cut if it is very long. */
  text: string;
  indent: number;
}

export interface ChangedText extends Pick<FileDiff, 'path' | 'action' | 'from'> {
  hunks: Line[][];
}

function readLines({ oldStart, newStart, lines }: Pick<Hunk, 'oldStart' | 'newStart' | 'lines'>): Line[] {
  const next = { old: oldStart, new: newStart };
  return lines.flatMap((line): Line | [] => {
    const mark = line[0] ?? ' ';
    if (mark !== '+' && mark !== '-' && mark !== ' ') return [];
    const number = mark === '-' ? next.old : next.new;
    if (mark !== '+') next.old += 1;
    if (mark !== '-') next.new += 1;
    const whole = line
      .slice(1)
      .replace(/^\ufeff/, '')
      .trimEnd();
    const text = whole.trimStart();
    return { mark, number, whole, text: text.slice(0, LONGEST_READ), indent: whole.length - text.length };
  });
}

/** One hunk that has all the rest of the file as its context. */
function widen(hunks: Hunk[], base: string): Line[] {
  const context = base.split('\n').map((line) => ` ${line}`);
  let next = 0;
  const lines = hunks.flatMap(({ oldStart, oldLines, lines }) => {
    const before = context.slice(next, oldStart - 1);
    next = oldStart - 1 + oldLines;
    return [...before, ...lines];
  });
  return readLines({ oldStart: 1, newStart: 1, lines: [...lines, ...context.slice(next)] });
}

export function readChangedFile({ path, action, from, hunks }: FileDiff, base?: string): ChangedText {
  return { path, action, from, hunks: base === undefined ? hunks.map(readLines) : [widen(hunks, base)] };
}

export function sideOf(lines: Line[], side: Side): Line[] {
  return lines.filter(({ mark }) => mark !== (side === 'old' ? '+' : '-'));
}

/** The lines inside a block comment, or a Python string, whose start the hunk shows. */
export function quotedLines(lines: Line[]): Set<Line> {
  const quoted = new Set<Line>();
  let closer: string | undefined;
  for (const [at, line] of lines.entries()) {
    if (closer) {
      quoted.add(line);
      if (line.whole.includes(closer)) closer = undefined;
      continue;
    }
    // Quotes alone on a line may as well end a string, so only those that follow a bracket or = count.
    const lead = lines[at - 1]?.text.endsWith('(') ? '(' : '';
    const opener = /^\/\*/.exec(line.text) ?? /(?<=[(=] ?[a-z]{0,2})("""|''')/.exec(lead + line.text);
    const end = opener?.[0] === '/*' ? '*/' : opener?.[0];
    if (opener && end && !line.whole.includes(end, line.whole.indexOf(opener[0]) + 2)) closer = end;
  }
  return quoted;
}

export function isComment({ text }: Line): boolean {
  return COMMENT_LINE.test(text);
}

/** Neither blank nor a comment. */
export function isCode(line: Line): boolean {
  return line.text !== '' && !isComment(line);
}

export function withoutStrings(text: string): string {
  return text.replace(STRING, '""');
}

/** The line with empty strings, and without the comment at its end. */
export function codeOf(line: Line): string {
  return isComment(line)
    ? ''
    : withoutStrings(line.text)
        .replace(/\s(\/\/|# ).*/, '')
        .trimEnd();
}

/** Equal for lines that a formatter would make of each other. */
export function shapeOf({ text }: Line): string {
  return text.replace(/\s+|[,;]$/g, '').replaceAll("'", '"');
}

/** Counts things that were removed, so that each can account for one that was added, or the reverse. */
export class Pool {
  private readonly counts = new Map<string, number>();

  constructor(keys: string[]) {
    for (const key of keys) this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
  }

  take(key: string): boolean {
    const count = this.counts.get(key) ?? 0;
    if (count > 0) this.counts.set(key, count - 1);
    return count > 0;
  }
}

/** Inputs of tests, and other people's code. Their content says nothing about this repository's checks. */
export function isFixtureOrVendored(path: string): boolean {
  return /(^|\/)(_*fixtures?_*|test_?data|__snapshots__|node_modules|vendor|third[_-]?party)\/|(^|\/)tests?\/(.*\/)?(resources|samples|cases|data)\//i.test(
    path,
  );
}
