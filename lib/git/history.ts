import type { Mirror } from './mirror.ts';
import { git, unlessRefused } from './run.ts';
import { withinTimeLimit } from './time-limit.ts';

const HASH_DIGITS = 10;
const FORMAT = [`--abbrev=${HASH_DIGITS}`, '--no-ext-diff', '--no-textconv', '--no-show-signature'];
/** A hash or a tag, perhaps with steps back from it. */
const COMMIT_NAME = /^\w[\w./-]*([~^]\d*)*$/;

/** Not through the mirror's repair: an old object that a partial clone lacks is no reason to clone again. */
async function read(mirror: Mirror, args: string[]): Promise<string> {
  const env = { GIT_DIR: mirror.path, GIT_LITERAL_PATHSPECS: '1' };
  return `${await withinTimeLimit(mirror.signal, (signal) => git(args, { cwd: mirror.path, env, signal }))}`;
}

/** The commit that a name stands for, if it is the base or led to it. The mirror has later ones too. */
export async function findAncestor(mirror: Mirror, base: string, name: string): Promise<string | undefined> {
  if (!COMMIT_NAME.test(name)) return undefined;
  const revision = `${name.replace(/^HEAD(?=$|[~^])/, base)}^{commit}`;
  const commit = (await unlessRefused(read(mirror, ['rev-parse', '--verify', revision])))?.trim();
  const answer = commit && (await unlessRefused(read(mirror, ['merge-base', '--is-ancestor', commit, base])));
  return answer === undefined ? undefined : commit;
}

export interface CommitQuery {
  path?: string;
  followsRenames?: boolean;
  inMessage?: string;
  inDiff?: string;
  skip: number;
  most: number;
}

/** Each commit's heading holds its hash, date, author and subject. */
export async function listCommits(
  mirror: Mirror,
  base: string,
  { path, followsRenames, inMessage, inDiff, skip, most }: CommitQuery,
): Promise<{ heading: string; paths: string[] }[]> {
  const found = await read(mirror, [
    'log',
    ...FORMAT,
    '--format=%H',
    `--max-count=${skip + most}`,
    ...(inMessage ? ['--fixed-strings', '--regexp-ignore-case', `--grep=${inMessage}`] : []),
    ...(inDiff ? [`-S${inDiff}`] : []),
    ...(followsRenames ? ['--follow'] : []),
    base,
    '--',
    ...(path ? [path] : []),
  ]);
  const commits = found.split('\n').filter(Boolean).slice(skip);
  if (commits.length === 0) return [];

  // Asked apart, since a path would narrow the files too.
  const flags = ['--no-walk=unsorted', '--no-renames', '--name-only', '-z', '--format=%x01%h %as %an: %s'];
  const output = await read(mirror, ['log', ...FORMAT, ...flags, ...commits, '--']);
  return output
    .split('\x01')
    .slice(1)
    .map((entry) => {
      const [heading = '', ...paths] = entry.split(/\0\n?/).filter(Boolean);
      return { heading, paths };
    });
}

/** Its message, its files and its diff. */
export function showCommit(mirror: Mirror, commit: string, path?: string): Promise<string> {
  const flags = ['--format=%h %as %an%n%n%B', '--stat=200', '--stat-graph-width=6', '--patch'];
  const paths = path ? [path] : [];
  return read(mirror, ['show', ...FORMAT, ...flags, '--diff-merges=first-parent', commit, '--', ...paths]);
}

/** Each line, with its commit as `listCommits` shows it. */
export async function blameLines(
  mirror: Mirror,
  base: string,
  path: string,
  first: number,
  last: number,
): Promise<{ commit: string; text: string }[]> {
  const output = await read(mirror, ['blame', '--line-porcelain', `-L${first},${last}`, base, '--', path]);
  return [...output.matchAll(/([^\t].*?)\n\t([^\n]*?)\r?\n/gs)].map(([, header = '', text = '']) => {
    const field = (name: string): string => new RegExp(`^${name} (.*)`, 'm').exec(header)?.[1] ?? '';
    const zone = Number(field('author-tz'));
    const seconds = Number(field('author-time')) + Math.trunc(zone / 100) * 3_600 + (zone % 100) * 60;
    const date = new Date(seconds * 1_000).toJSON()?.slice(0, 10);
    return {
      commit: `${header.slice(0, HASH_DIGITS)} ${date} ${field('author')}: ${field('summary')}`,
      text,
    };
  });
}
