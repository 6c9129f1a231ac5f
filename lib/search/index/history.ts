import { shorten } from '../../../contracts/wording.ts';
import type { GitObjects } from '../../git/snapshot.ts';
import { hashesOfWord, wordsOf } from '../terms.ts';
import type { Cache, Put } from './cache.ts';

export const MOST_COMMITS = 4_000;
const LONGEST_MESSAGE = 600;
/** A commit that touches more is a bulk change, and says little about any one file. */
const MOST_PATHS = 30;

export interface IndexedCommit {
  oid: string;
  subject: string;
  /** The hashes of the message's terms. */
  terms: number[];
  paths: string[];
}

/** The latest ancestors of a commit, newest first. Nothing else of the history is ever read. */
export async function readHistory(
  objects: GitObjects,
  cache: Cache,
  commit: string,
  known: Map<string, IndexedCommit>,
): Promise<IndexedCommit[]> {
  const oids = (
    await objects.text(['rev-list', '--no-merges', `--max-count=${MOST_COMMITS}`, commit, '--'])
  ).split('\n');
  const unknown = oids.filter((oid) => !known.has(oid));
  const stored = await cache.obtain(
    'commits',
    unknown,
    (missing, put) => describe(objects, missing, put),
    objects.signal,
  );

  return oids.map((oid) => {
    const value = stored.get(oid);
    return (
      known.get(oid) ??
      (value ? JSON.parse(Buffer.from(value).toString()) : { oid, subject: '', terms: [], paths: [] })
    );
  });
}

async function describe(objects: GitObjects, oids: string[], put: Put): Promise<void> {
  const flags = [
    '--stdin',
    '--always',
    '-r',
    '--no-renames',
    '--name-only',
    '-z',
    '--format=%x00%x00%x00%H%n%B',
  ];
  const output = await objects.bytes(['diff-tree', ...flags], { input: `${oids.join('\n')}\n` });

  const records = output
    .toString()
    .split(/\0{3,}(?=[0-9a-f]{40,64}\n)/)
    .slice(1);
  put(
    records.map((record) => {
      const [head = '', ...names] = record.split('\0');
      const [oid = '', subject = '', ...body] = head.split('\n');
      const message = [subject, ...body.filter((line) => !/^[\w-]+-(by|id):/i.test(line))]
        .join('\n')
        .slice(0, LONGEST_MESSAGE);
      const paths = names.map((name) => name.replace(/^\n/, '')).filter(Boolean);
      const terms = [...new Set(wordsOf(message).flatMap(hashesOfWord))];
      const indexed: IndexedCommit = {
        oid,
        subject: shorten(subject, 120),
        terms,
        paths: paths.length > MOST_PATHS ? [] : paths,
      };
      return [oid, Buffer.from(JSON.stringify(indexed))];
    }),
  );
}
