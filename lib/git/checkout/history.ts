import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hasPartialPacks } from '../damage.ts';
import type { Mirror } from '../mirror.ts';
import { git } from '../run.ts';

const NO_TAGS = 1;
/** This many commits come with their files. Older ones are there only for `git describe` to count. */
const RECENT_COMMITS = 500;
/** How far back a version tag is looked for. */
const MOST_COMMITS = 50_000;
const LARGEST_OLD_FILE = '512k';

interface Tag {
  name: string;
  oid: string;
  commit: string;
}

interface Commit {
  oid: string;
  parents: string[];
}

/** Makes a repository in `folder` that holds `head`, its parents and its nearest tags, and no later object. */
export async function copyHistory(mirror: Mirror, head: string, folder: string): Promise<void> {
  const options = { cwd: folder, signal: mirror.signal };
  await git(['init', '--template=', `--object-format=${head.length === 40 ? 'sha1' : 'sha256'}`], options);
  const gitFolder = join(folder, '.git');
  const allTags = await listTags(mirror);
  const tagged = allTags.length > 0 ? await historyToTags(mirror, head, allTags) : [];
  const history = tagged.length > 0 ? tagged : await listCommits(mirror, head, 1);
  const complete = new Set(history.map(({ oid }) => oid));
  const commits = new Set([...complete, ...history.flatMap(({ parents }) => parents)]);
  const tags = allTags.filter(({ commit }) => commits.has(commit));

  const withParents = (some: Commit[]): string[] => some.flatMap(({ oid, parents }) => [oid, ...parents]);
  const older = [...withParents(history.slice(1, RECENT_COMMITS)), ...tags.map(({ oid }) => oid)];
  const objects = [
    Buffer.from(asLines([...commits])),
    await listObjects(mirror, withParents(history.slice(0, 1))),
    await listObjects(mirror, [...older, `^${head}^{tree}`], `--filter=blob:limit=${LARGEST_OLD_FILE}`),
  ];
  // Unlike a fetch, this copies the mirror's deltas without resolving them.
  await mirror.bytes(['pack-objects', '--quiet', '--compression=1', join(gitFolder, 'objects/pack/pack')], {
    input: Buffer.concat(objects),
    env: {
      GIT_OBJECT_DIRECTORY: join(gitFolder, 'objects'),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(mirror.path, 'objects')),
    },
  });

  const mirrorEnds = new Set(
    (await readFile(join(mirror.path, 'shallow'), 'utf8').catch(() => '')).split('\n'),
  );
  const ends = [...commits].filter((oid) => !complete.has(oid) || mirrorEnds.has(oid));
  if (ends.length > 0) await writeFile(join(gitFolder, 'shallow'), asLines(ends));
  await writeFile(join(gitFolder, 'packed-refs'), asLines(tags.map(({ oid, name }) => `${oid} ${name}`)));
  await writeFile(join(gitFolder, 'HEAD'), `${head}\n`);
  await git(['read-tree', head], options);
}

/** A copy of a partial clone lacks old files, which the tests do not need. In any other mirror that is damage. */
async function listObjects(mirror: Mirror, commits: string[], ...flags: string[]): Promise<Buffer> {
  const missing = (await hasPartialPacks(mirror.path)) ? 'allow-any' : 'error';
  const args = ['rev-list', '--objects', '--no-walk', `--missing=${missing}`, ...flags, '--stdin'];
  return mirror.bytes(args, { input: asLines(commits) });
}

async function listTags(mirror: Mirror): Promise<Tag[]> {
  const listing = await mirror.text(['show-ref', '--tags', '--dereference'], { alsoFine: NO_TAGS });
  const rows = listing.matchAll(/^(\w+) ([^ \n]+)(?:\n(\w+) \2\^\{\})?$/gm);
  return [...rows].map(([, oid = '', name = '', commit = oid]) => ({ name, oid, commit }));
}

/** The newest commits, as many as it takes to reach the latest tag of each series, such as `v…` and `api-v…`. */
async function historyToTags(mirror: Mirror, head: string, tags: Tag[]): Promise<Commit[]> {
  const among = (commits: Commit[]): (Tag & { index: number })[] => {
    const indexes = new Map(commits.map(({ oid }, index) => [oid, index]));
    return tags
      .map((tag) => ({ ...tag, index: indexes.get(tag.commit) ?? -1 }))
      .filter(({ index }) => index >= 0)
      .sort((a, b) => a.index - b.index);
  };
  const isVersion = ({ name }: Tag): boolean => /\d/.test(name);
  // Plain `git describe` sees only annotated tags, so those are a series of their own.
  const seriesOf = ({ name, oid, commit }: Tag): string => `${name.replace(/\d.*/, '')} ${oid === commit}`;

  let commits = await listCommits(mirror, head, RECENT_COMMITS);
  let found = among(commits);
  if (!found.some(isVersion) && commits.length === RECENT_COMMITS && tags.some(isVersion)) {
    commits = await listCommits(mirror, head, MOST_COMMITS);
    found = [...found, ...among(commits).filter(isVersion).slice(0, 1)];
  }
  const latest = new Map(found.toReversed().map((tag) => [seriesOf(tag), tag.index]));
  if (latest.size === 0) return [];
  return commits.slice(0, lengthToCount(commits, Math.max(...latest.values())));
}

/** A branch that forked before a tag and was merged after it counts towards the distance, so it is kept down to its fork. */
function lengthToCount(commits: Commit[], tagged: number): number {
  const behindTag = new Set([commits[tagged]?.oid]);
  const needed = new Set(behindTag);
  for (const { oid, parents } of commits) {
    for (const parent of parents) (behindTag.has(oid) ? behindTag : needed).add(parent);
  }
  return commits.findLastIndex(({ oid }) => needed.has(oid)) + 1;
}

async function listCommits(mirror: Mirror, head: string, most: number): Promise<Commit[]> {
  const listing = await mirror.text(['rev-list', '--parents', `--max-count=${most}`, head]);
  return listing.split('\n').map((row) => {
    const [oid = '', ...parents] = row.split(' ');
    return { oid, parents };
  });
}

function asLines(rows: string[]): string {
  return rows.map((row) => `${row}\n`).join('');
}
