import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Mirror } from './mirror.ts';
import { git } from './run.ts';
import { withinTimeLimit } from './time-limit.ts';

const NOTHING_MATCHES = 1;
/** Lets `$` match in a file with CRLF. */
const ANY_LINE_END = '(*ANYCRLF)';

export interface GrepQuery {
  pattern: string;
  /** In Perl's dialect. */
  isRegex?: boolean;
  ignoresCase?: boolean;
}

export interface GrepLine {
  path: string;
  line: number;
  /** Of the first match, from 1. A line that only lies near a match has none. */
  column?: number;
  text: string;
}

/** Runs `git grep` on some files, and gives the fields of each row. Throws for a pattern that is broken or too slow. */
export type GrepRunner = (flags: string[], pattern: string, paths: string[]) => Promise<string[][]>;

export function splitRows(output: string): string[][] {
  return output.split('\n').flatMap((row) => (row.includes('\0') ? [row.split('\0')] : []));
}

/** Only in a UTF-8 locale does git know the case of other letters than ASCII's, and there it is slower. */
function localeFor(pattern: string): Record<string, string> {
  return /\P{ASCII}/u.test(pattern) ? { LC_ALL: 'C.UTF-8' } : {};
}

export function grepInTree(mirror: Mirror, tree: string, { hasWildcards = false } = {}): GrepRunner {
  return async (flags, pattern, paths) => {
    const env = { ...localeFor(pattern), GIT_LITERAL_PATHSPECS: hasWildcards ? '0' : '1' };
    const args = ['grep', ...flags, '-f', '-', tree, '--', ...paths];
    const output = await withinTimeLimit(mirror.signal, (signal) =>
      mirror.bytes(args, { input: pattern, env, signal, alsoFine: NOTHING_MATCHES }),
    );
    return splitRows(`${output}`).map(([path = '', ...fields]) => [path.slice(tree.length + 1), ...fields]);
  };
}

/** git searches this too, since a slow pattern would stall the worker's own thread. */
export function grepInText(name: string, text: string, outer?: AbortSignal): GrepRunner {
  return async (flags, pattern) => {
    const cwd = await mkdtemp(join(tmpdir(), 'hula-grep-'));
    try {
      await writeFile(join(cwd, name), text.replaceAll('\0', ' '));
      const options = { cwd, input: pattern, env: localeFor(pattern), alsoFine: NOTHING_MATCHES };
      const args = ['grep', '--no-index', ...flags, '-f', '-'];
      return splitRows(`${await withinTimeLimit(outer, (signal) => git(args, { ...options, signal }))}`);
    } finally {
      await rm(cwd, { recursive: true, force: true });
    }
  };
}

function runQuery(
  run: GrepRunner,
  { pattern, isRegex, ignoresCase }: GrepQuery,
  flags: string[],
  paths: string[],
): Promise<string[][]> {
  const all = ['-I', '-z', isRegex ? '-P' : '-F', ...(ignoresCase ? ['-i'] : []), ...flags];
  return run(all, isRegex && pattern.includes('$') ? ANY_LINE_END + pattern : pattern, paths);
}

/** The number of matching lines in each text file that has any. */
export async function countMatches(
  run: GrepRunner,
  query: GrepQuery,
  paths: string[],
): Promise<Map<string, number>> {
  const rows = await runQuery(run, query, ['--count'], paths);
  return new Map(rows.map(([path = '', count]) => [path, Number(count)]));
}

export async function findLines(
  run: GrepRunner,
  query: GrepQuery,
  paths: string[],
  { mostPerFile, around = 0 }: { mostPerFile: number; around?: number },
): Promise<GrepLine[]> {
  const flags = ['--line-number', '--column', `--max-count=${mostPerFile}`, `--context=${around}`];
  return (await runQuery(run, query, flags, paths)).map(([path = '', line, ...rest]) => {
    const text = rest.pop() ?? '';
    // git counts bytes.
    const column = rest[0] && Buffer.from(text).toString('utf8', 0, Number(rest[0]) - 1).length + 1;
    return { path, line: Number(line), column: column || undefined, text };
  });
}

/** Searches a tree for a text. `hits` is empty if there are more than `most`. */
export async function grep(
  mirror: Mirror,
  tree: string,
  { pattern, within, most }: { pattern: string; within?: string; most: number },
): Promise<{ counts: Map<string, number>; hits: GrepLine[] }> {
  const everywhere = grepInTree(mirror, tree, { hasWildcards: true });
  const counts = await countMatches(everywhere, { pattern }, within ? [within] : []);
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  if (total === 0 || total > most) return { counts, hits: [] };
  const hits = await findLines(grepInTree(mirror, tree), { pattern }, [...counts.keys()], {
    mostPerFile: most,
  });
  return { counts, hits };
}
