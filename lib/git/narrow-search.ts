import { LRUCache } from 'lru-cache';
import type { GrepQuery } from './grep.ts';
import { isRegularFile, type Snapshot } from './snapshot.ts';

const CACHED_BYTES = 64 * 1024 * 1024;
const LARGEST_CACHED_FILE = 1024 * 1024;
/** As git tells a binary file. */
const BINARY_PROBE_BYTES = 8_000;
const SHORTEST_LITERAL = 3;
const LONGEST_LITERAL = 40;

/** Files by their hash, one character to a byte. A binary file is empty. */
const contents = new LRUCache<string, string>({
  maxSize: CACHED_BYTES,
  sizeCalculation: (text) => text.length + 1,
});

/** Syntax that `requiredLiterals` does not follow: flags, verbs, escapes that take an argument, and odd classes. */
const UNUSUAL = /\(\?[^:=!<]|\(\*|\\[^\WbBdDsSwW]|\[\^?\]|\[[:.=]|\P{ASCII}/u;
const REGEX_PIECE = /\\.|\[(?:\\.|[^\]\\])*\]|\{[\d,\s]*\}|./gs;

/** Texts of which each match of a regular expression holds at least one. Nothing if that cannot be told. */
export function requiredLiterals(regex: string): string[] | undefined {
  if (UNUSUAL.test(regex)) return undefined;
  const branches: string[] = [];
  let [longest, run, depth] = ['', '', 0];
  for (const piece of [...(regex.match(REGEX_PIECE) ?? []), '|']) {
    if (depth === 0 && /^(\\\W|[^\\^$.|?*+()[{])$/.test(piece)) {
      run += piece.slice(-1);
      continue;
    }
    // A quantifier may leave out the character before it.
    if (/^[?*{]/.test(piece)) run = run.slice(0, -1);
    if (run.length > longest.length) longest = run;
    run = '';
    depth += Number(piece === '(') - Number(piece === ')');
    if (piece !== '|' || depth !== 0) continue;
    branches.push(longest);
    longest = '';
  }
  return depth === 0 && branches.every(({ length }) => length >= SHORTEST_LITERAL) ? branches : undefined;
}

function filterFor({ pattern, isRegex, ignoresCase }: GrepQuery): RegExp | undefined {
  const literals = isRegex ? requiredLiterals(pattern) : /\P{ASCII}/u.test(pattern) ? undefined : [pattern];
  const escaped = literals?.map((text) => text.slice(0, LONGEST_LITERAL).replace(/\W/g, '\\$&'));
  return escaped && new RegExp(escaped.join('|'), ignoresCase ? 'i' : '');
}

/**
 * Leaves out files that cannot match, by a look at copies in memory. Most of a search's time is git's
 * unpacking of every file.
 */
export async function narrowSearch(files: Snapshot, paths: string[], query: GrepQuery): Promise<string[]> {
  const filter = filterFor(query);
  const entries = paths.flatMap((path) => files.entries.get(path) ?? []).filter(isRegularFile);
  const small = entries.filter(({ size }) => size <= LARGEST_CACHED_FILE);
  if (!filter || small.reduce((sum, { size }) => sum + size, 0) > CACHED_BYTES) return paths;

  for await (const { path, bytes } of files.readMany(small.filter(({ oid }) => !contents.has(oid)))) {
    const isBinary = bytes.subarray(0, BINARY_PROBE_BYTES).includes(0);
    contents.set(files.entries.get(path)?.oid ?? '', isBinary ? '' : bytes.toString('latin1'));
  }
  return entries
    .filter(({ oid }) => {
      const text = contents.get(oid);
      return text === undefined || filter.test(text);
    })
    .map(({ path }) => path);
}
