import { isUtf8 } from 'node:buffer';
import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { ChangedFile } from '../../../contracts/content.ts';
import type { HunkPlace } from '../../../contracts/evidence.ts';
import { isTestFile } from '../../checks/near-tests.ts';
import type { Mirror } from '../../git/mirror.ts';
import { isRegularFile, type Snapshot, type TreeEntry } from '../../git/snapshot.ts';
import type { FileChange } from '../../git/trees.ts';
import { isGenerated } from '../../prompts/generated.ts';
import { kindOf } from '../../search/kinds.ts';
import { codeIn, type Span } from './code-lines.ts';

const LARGEST_READ_FILE = 2 * 1024 * 1024;
/** Scripts and settings that run the tests, and files of declarations. */
const SERVES_TESTS =
  /(^|\/)((run[_-]?)?tests?\.\w+|test-[^/]*|(jest|vitest|karma|playwright)\.[\w.]+|(pytest|tox)\.ini)$|\.(bats|t|pyi|d\.[cm]?ts)$/;
const SETTINGS_OF_TOOLS = /(^|\/)\.[^/]/;
const SCRIPT = /\.\w*sh$|(^|\/)bin\/[^./]+$/;
const IMPORT = /^(import|from|use|using|#include|require)\b/;

export interface Hunk {
  place: HunkPlace;
  file: ChangedFile;
  /** The file as it is with only this hunk undone. */
  undone(): FileChange;
}

/** Adjacent changed lines, on each side. */
interface Run {
  old: Span;
  new: Span;
}

interface Side {
  entry: TreeEntry;
  /** Missing for what is no text, or too large. */
  bytes?: Buffer;
}

interface Weighed extends Hunk {
  /** 0 changes code, 1 adds a file or a definition, 2 only removes code, 3 only imports. */
  rank: number;
  size: number;
}

/** Whether a test could be expected to protect the file. */
export function holdsCode({ path }: ChangedFile): boolean {
  const isOther =
    isTestFile(path) || isGenerated(path) || SERVES_TESTS.test(path) || SETTINGS_OF_TOOLS.test(path);
  return !isOther && ['source', 'markup', 'config'].includes(kindOf(path));
}

/** The hunks of a change that a test could protect, those that matter most first. */
export async function findHunks(
  mirror: Mirror,
  base: Snapshot,
  tree: Snapshot,
  changed: ChangedFile[],
): Promise<Hunk[]> {
  const files = changed.filter(holdsCode);
  if (files.length === 0) return [];
  const [runs, olds, news] = await Promise.all([
    readRuns(mirror, base, tree),
    readSides(
      base,
      files.map(({ from, path }) => from ?? path),
    ),
    readSides(
      tree,
      files.map(({ path }) => path),
    ),
  ]);

  const hunks: Weighed[] = [];
  for (const file of files) {
    const [before, after] = [olds.get(file.from ?? file.path), news.get(file.path)];
    if (before?.entry.oid === after?.entry.oid) continue;
    if (isGenerated(file.path, (after ?? before)?.bytes?.toString('utf8', 0, 1_000))) continue;
    const own = runs.get(`${before?.entry.oid}..${after?.entry.oid}`);
    if (before?.bytes && after?.bytes && own?.length)
      hunks.push(...(await hunksIn(file, before.bytes, after.bytes, after.entry.mode, own)));
    else hunks.push(...(await asOneHunk(file, before, after)));
    // Parsing hundreds of files must not hold up the step's heartbeat.
    await setImmediate();
  }

  const isData = ({ file: { path } }: Hunk): number =>
    Number(kindOf(path) !== 'source' && !SCRIPT.test(path));
  return hunks.sort((a, b) => isData(a) - isData(b) || a.rank - b.rank || b.size - a.size);
}

/** Git's own runs, so that they are those of the diff that a reviewer sees. By the pair of blobs. */
async function readRuns(mirror: Mirror, base: Snapshot, tree: Snapshot): Promise<Map<string, Run[]>> {
  const flags = ['-r', '-M', '-U0', '--full-index', '--diff-filter=MR', '--no-ext-diff', '--no-textconv'];
  const patch = await mirror.bytes(['diff-tree', ...flags, base.treeish, tree.treeish]);
  const spanOf = (line = '', length = '1'): Span => {
    // An empty span is named by the line before it.
    const start = Number(line) - (length === '0' ? 0 : 1);
    return { start, end: start + Number(length) };
  };

  const runs = new Map<string, Run[]>();
  let current: Run[] = [];
  for (const line of patch.toString('latin1').split('\n')) {
    const [, blobs] = /^index (\w+\.\.\w+)/.exec(line) ?? [];
    if (blobs) {
      current = [];
      runs.set(blobs, current);
    }
    const header = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (header) current.push({ old: spanOf(header[1], header[2]), new: spanOf(header[3], header[4]) });
  }
  return runs;
}

async function readSides(tree: Snapshot, paths: string[]): Promise<Map<string, Side>> {
  const entries = paths.flatMap((path) => tree.entries.get(path) ?? []);
  const sides = new Map<string, Side>(entries.map((entry) => [entry.path, { entry }]));
  const readable = entries.filter((entry) => isRegularFile(entry) && entry.size <= LARGEST_READ_FILE);
  for await (const { path, bytes } of tree.readMany(readable))
    if (!bytes.includes(0)) Object.assign(sides.get(path) as Side, { bytes });
  return sides;
}

/** Latin-1 keeps every byte, whatever the file's encoding and line ends. */
function linesOf(bytes: Buffer): string[] {
  return bytes.length > 0 ? bytes.toString('latin1').split(/(?<=\n)/) : [];
}

function textOf(bytes: Buffer): string {
  return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
}

function placeOf(path: string, { start, end }: Span): HunkPlace {
  return { path, line: start + 1, ...(end > start + 1 && { endLine: end }) };
}

/** A file that is new, deleted or not text. */
async function asOneHunk(file: ChangedFile, before?: Side, after?: Side): Promise<Weighed[]> {
  const { bytes } = (after ?? before) as Side;
  const all = { start: 0, end: bytes ? linesOf(bytes).length : 0 };
  const [code = []] = bytes ? await codeIn(file.path, textOf(bytes), [all]) : [];
  if (bytes && code.length === 0 && !(before && after)) return [];
  return [
    {
      file,
      place: placeOf(file.path, after ? all : { start: 0, end: 0 }),
      undone: () => before?.entry ?? null,
      rank: after ? 1 : 2,
      size: code.length,
    },
  ];
}

async function hunksIn(
  file: ChangedFile,
  before: Buffer,
  after: Buffer,
  mode: string,
  runs: Run[],
): Promise<Weighed[]> {
  const removed = await codeIn(
    file.from ?? file.path,
    textOf(before),
    runs.map((run) => run.old),
  );
  const added = await codeIn(
    file.path,
    textOf(after),
    runs.map((run) => run.new),
  );
  const opened = runs.map((_, index) => depthOf(added[index]) - depthOf(removed[index]));
  const [oldLines, newLines] = [linesOf(before), linesOf(after)];

  const hunks: Weighed[] = [];
  for (let first = 0, last = 0; first < runs.length; first = last + 1) {
    last = closingRun(opened, first);
    const [was = [], is = []] = [removed, added].map((code) => code.slice(first, last + 1).flat());
    if (first === last && isDeepStrictEqual(was, is)) continue;

    const [from, to] = [runs[first], runs[last]] as [Run, Run];
    const span = { start: from.new.start, end: to.new.end };
    const lines = newLines.slice(span.start, span.end).filter((line) => line.trim());
    const undone = (): FileChange => {
      const old = oldLines.slice(from.old.start, to.old.end);
      const text = [...newLines.slice(0, span.start), ...old, ...newLines.slice(span.end)].join('');
      return { mode, bytes: Buffer.from(text, 'latin1') };
    };
    const rank = rankOf(was, is, lines);
    hunks.push({ file, place: placeOf(file.path, span), undone, rank, size: was.length + is.length });
  }
  return hunks;
}

function rankOf(was: string[], is: string[], lines: string[]): number {
  if (is.length === 0) return 2;
  if (lines.length > 0 && lines.every((line) => IMPORT.test(line))) return 3;
  // Without a new definition its users seldom build, which tells nothing.
  return was.length === 0 && /^\S/.test(lines[0] ?? '') ? 1 : 0;
}

/** How many more brackets the tokens open than they close. A line with no parser counts by its ends. */
function depthOf(tokens: string[] = []): number {
  const count = (pattern: RegExp): number => tokens.filter((token) => pattern.test(token)).length;
  return count(/[{([]$/) - count(/^\s*[})\]]/);
}

/** A run that opens a bracket goes with the one that closes it, since neither can be undone alone. */
function closingRun(opened: number[], first: number): number {
  let depth = 0;
  for (let index = first; index < opened.length; index++) {
    depth += opened[index] ?? 0;
    if (depth === 0) return index;
  }
  return first;
}
