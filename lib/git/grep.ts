import type { Mirror } from './mirror.ts';
import { GitFailure } from './run.ts';

const NOTHING_MATCHES = 1;
const LONGEST_SEARCH_MS = 30_000;

export interface GrepHit {
  path: string;
  line: number;
  text: string;
}

export interface GrepResult {
  /** The number of matching lines in each file. */
  counts: Map<string, number>;
  /** Empty if there are more than were asked for. */
  hits: GrepHit[];
}

/** Searches a tree's text files. Throws `GitFailure` for a pattern that is broken or too slow. */
export async function grep(
  mirror: Mirror,
  tree: string,
  {
    pattern,
    isRegex = false,
    within = '',
    most,
  }: { pattern: string; isRegex?: boolean; within?: string; most: number },
): Promise<GrepResult> {
  const deadline = AbortSignal.timeout(LONGEST_SEARCH_MS);
  const signal = AbortSignal.any([deadline, ...(mirror.signal ? [mirror.signal] : [])]);
  const rows = async (flag: string): Promise<string[][]> => {
    const args = [
      'grep',
      '-I',
      '-z',
      flag,
      isRegex ? '-E' : '-F',
      '-f',
      '-',
      tree,
      '--',
      ...(within ? [within] : []),
    ];
    const output = await mirror
      .bytes(args, { input: pattern, signal, alsoFine: NOTHING_MATCHES })
      .catch((error) => {
        if (deadline.aborted) throw new GitFailure('it takes too long');
        throw error;
      });
    return `${output}`.split('\n').flatMap((row) => (row ? [row.slice(tree.length + 1).split('\0')] : []));
  };

  const counts = new Map((await rows('--count')).map(([path = '', count]) => [path, Number(count)]));
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const found = total > 0 && total <= most ? await rows('--line-number') : [];
  return { counts, hits: found.map(([path = '', line, text = '']) => ({ path, line: Number(line), text })) };
}
