export interface Split {
  search: string[];
  replace: string[];
}

export type Edit =
  /** A block has several splits where its content holds a line that looks like the divider. */
  | { kind: 'block'; path: string; splits: Split[] }
  | { kind: 'delete'; path: string }
  | { kind: 'rename'; path: string; to: string };

export interface ParsedReply {
  edits: Edit[];
  /** Errors in the format of the reply. If there are any, no edit may be applied. */
  problems: string[];
  /** The lines outside the edits. */
  prose: string;
}

const OPENER = /^( *)(<{5,}) ?SEARCH\s*$/;
const CLOSER = /^ *(>{5,}) ?REPLACE\s*$/;
const FENCE = /^\s*(`{3,}|~{3,}|<\/?(source|code|pre)>)/;
const DELETE = /^\s*DELETE FILE: *(\S.*)$/;
const RENAME = /^\s*RENAME FILE: *(\S.*?) -> (\S.*)$/;

export function hasMarkerLines(text: string): boolean {
  return /^ *(<{5,} ?SEARCH|={7}|>{5,} ?REPLACE)[ \t]*$/m.test(text);
}

/**
 * Reads SEARCH/REPLACE blocks, each under its path, and lines that delete or rename a file.
 * `isKnown` tells the paths of the repository and the plan, for a heading that is more than a path.
 */
export function parseEdits(reply: string, isKnown: (path: string) => boolean = () => false): ParsedReply {
  const lines = reply.split(/\r?\n/);
  const edits: Edit[] = [];
  const problems: string[] = [];
  const prose: string[] = [];
  let gap: string[] = [];
  let path: string | undefined;

  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const [, indent = '', marker] = OPENER.exec(line) ?? [];
    if (!marker) {
      const fileEdit = readFileEdit(line);
      if (fileEdit) edits.push(fileEdit);
      else if (CLOSER.test(line)) problems.push('A REPLACE marker has no SEARCH marker before it.');
      else gap.push(line);
      continue;
    }

    const named = takePaths(gap, isKnown);
    // With no path before it, a block stays in the last file. Between several, we do not guess.
    if (named.length > 0) path = named.length === 1 ? named[0] : undefined;
    prose.push(...gap);
    gap = [];

    const end = findCloser(lines, index, marker.length);
    if (end === undefined) {
      problems.push(`A block${path ? ` for ${path}` : ''} has no closing REPLACE marker.`);
      break;
    }
    const body = lines
      .slice(index + 1, end)
      .map((text) => (text.startsWith(indent) ? text.slice(indent.length) : text));
    const splits = findSplits(body, marker.length);
    if (!path) problems.push('A block has no file path on the line above it.');
    else if (splits.length === 0) problems.push(`A block for ${path} has no ======= line.`);
    else edits.push({ kind: 'block', path, splits });
    index = end;
  }

  const words = [...prose, ...gap].filter((line) => !FENCE.test(line)).join('\n');
  return { edits, problems, prose: words.replace(/\n{3,}/g, '\n\n').trim() };
}

function readFileEdit(line: string): Edit | undefined {
  const [, deleted] = DELETE.exec(line) ?? [];
  if (deleted) return { kind: 'delete', path: undecorate(deleted) };
  const [, from, to] = RENAME.exec(line) ?? [];
  return from && to ? { kind: 'rename', path: undecorate(from), to: undecorate(to) } : undefined;
}

function undecorate(text: string): string {
  return text
    .trim()
    .replace(/^(#+|\/\/|[-*]|\d+\.) +/, '')
    .replace(/^\**(file|path|filename)\**:\** +/i, '')
    .replace(/^[*`"']+|[*`"':]+$/g, '')
    .replace(/^(\.\/)+/, '');
}

/** The files that the line before a block names. A line that is only a path is taken out of the prose. */
function takePaths(gap: string[], isKnown: (path: string) => boolean): string[] {
  for (let index = gap.length - 1; index >= 0; index--) {
    const line = gap[index] ?? '';
    const inFenceLine = /^\s*`{3,}(?:\w+[: ])?([\w./-]+\.\w+)\s*$/.exec(line)?.[1];
    if (!inFenceLine && (line.trim() === '' || FENCE.test(line))) continue;

    const candidate = inFenceLine ?? undecorate(line);
    const looksLikePath = /\s/.test(candidate)
      ? /^[\w.-]+\/[\w ./-]+\.\w+$/.test(candidate)
      : !/^\w+[:.,]$/.test(line);
    if (isKnown(candidate) || looksLikePath) {
      gap.splice(index, 1);
      return [candidate];
    }
    const words = line.split(/[\s`'"*(),:]+/).map((word) => undecorate(word).replace(/\.$/, ''));
    return [...new Set(words.filter((word) => isKnown(word) || /^[\w.-]+\/[\w./-]*\w\.[a-z]+$/i.test(word)))];
  }
  return [];
}

/** As with code fences, shorter markers inside a block are content, and so are whole nested blocks. */
function findCloser(lines: string[], opener: number, length: number): number | undefined {
  const isOurs = (marker: string | undefined): boolean =>
    marker !== undefined && isSameMarker(marker.length, length);
  let depth = 0;
  for (let index = opener; index < lines.length; index++) {
    const line = lines[index] ?? '';
    if (isOurs(OPENER.exec(line)?.[2])) depth += 1;
    if (isOurs(CLOSER.exec(line)?.[1])) depth -= 1;
    if (depth === 0) return index;
  }
  return undefined;
}

/** Models miscount by a character or two. */
function isSameMarker(length: number, openerLength: number): boolean {
  return Math.abs(length - openerLength) <= 2;
}

/** The longest SEARCH text first. */
function findSplits(body: string[], openerLength: number): Split[] {
  const rules = body.flatMap((line, index) =>
    /^=+\s*$/.test(line) ? [{ index, length: line.trim().length }] : [],
  );
  const exact = rules.filter(({ length }) => length === openerLength);
  const dividers =
    exact.length > 0 ? exact : rules.filter(({ length }) => isSameMarker(length, openerLength));
  return dividers
    .reverse()
    .map(({ index }) => ({ search: body.slice(0, index), replace: body.slice(index + 1) }));
}
