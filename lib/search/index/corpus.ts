import { join } from 'node:path';
import { repoIdentity } from '../../config/repositories.ts';
import { type GitObjects, isRegularFile, Snapshot, type TreeEntry } from '../../git/snapshot.ts';
import { languageOf } from '../../syntax/parser.ts';
import { markUsed } from '../../system/files.ts';
import { sha256 } from '../../system/hash.ts';
import { memoised } from '../../system/memo.ts';
import { type FileKind, kindOf, nameOf } from '../kinds.ts';
import { hashesOfWord, wholeHashOf, wordsOf } from '../terms.ts';
import { Cache } from './cache.ts';
import { type Document, EMPTY_DOCUMENT, measure, unpack } from './document.ts';
import { type IndexedCommit, readHistory } from './history.ts';
import { analyseFiles } from './thread-pool.ts';

/** Raise it when terms or documents change. An index is a cache, and is then rebuilt. */
const FORMAT = 2;
const LARGEST_INDEXED_FILE = 1024 * 1024;

export interface IndexedFile {
  path: string;
  oid: string;
  kind: FileKind;
  folder: string;
  name: string;
  /** Hashes: of the name as one term, of its terms, and of its folders' terms. */
  nameTerm: number;
  nameTerms: number[];
  folderTerms: number[];
  document: Document;
  /** The number of its terms. */
  length: number;
  /** The share of its terms that occur outside comments. */
  codeShare: number;
  /** The lines of its longest function. */
  longestFunction: number;
}

/** All that search knows of one commit. */
export interface Corpus {
  commit: string;
  entries: Snapshot['entries'];
  files: IndexedFile[];
  /** Positions in `files`, by the last part of the path. */
  byFileName: Map<string, number[]>;
  history: IndexedCommit[];
}

/** The corpus that was opened last. The next one most often shares nearly all of it. */
let latest: { path: string; corpus: Corpus } | undefined;

export function fileNameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Indexes what is new in a commit, and gives all of it. */
export async function openCorpus(objects: GitObjects, home: string, commit: string): Promise<Corpus> {
  const path = join(home, 'indexes', `${sha256(repoIdentity(objects.repo)).slice(0, 20)}-${FORMAT}.db`);
  await markUsed(path);
  const previous = latest?.path === path ? latest.corpus : undefined;
  if (previous?.commit === commit) return previous;

  const [{ entries, files }, history] = await Cache.use(path, async (cache) => {
    const reading = [
      readFiles(objects, cache, commit, previous),
      readHistory(
        objects,
        cache,
        commit,
        new Map(previous?.history.map((indexed) => [indexed.oid, indexed])),
      ),
    ] as const;
    await Promise.allSettled(reading);
    return Promise.all(reading);
  });

  const byFileName = new Map<string, number[]>();
  for (const [index, file] of files.entries()) {
    const namesakes = byFileName.get(fileNameOf(file.path));
    if (namesakes) namesakes.push(index);
    else byFileName.set(fileNameOf(file.path), [index]);
  }
  latest = { path, corpus: { commit, entries, files, byFileName, history } };
  return latest.corpus;
}

/** The same bytes have other definitions under another extension. */
function keyOf({ oid, path }: TreeEntry): string {
  return `${oid} ${languageOf(path) ?? ''}`;
}

async function readFiles(
  objects: GitObjects,
  cache: Cache,
  commit: string,
  previous: Corpus | undefined,
): Promise<Pick<Corpus, 'entries' | 'files'>> {
  const snapshot = await Snapshot.of(objects, commit);
  const regular = [...snapshot.entries.values()].filter(isRegularFile);
  const known = new Map(previous?.files.map((file) => [file.path, file]));
  const fresh = regular
    .filter(({ path, oid }) => known.get(path)?.oid !== oid)
    .map((entry) => ({ ...entry, kind: kindOf(entry.path), key: keyOf(entry) }));
  const readable = new Map(
    fresh
      .filter(({ kind, size }) => kind !== 'foreign' && size <= LARGEST_INDEXED_FILE)
      .map((entry) => [entry.key, entry]),
  );

  const stored = await cache.obtain(
    'blobs',
    [...readable.keys()],
    (missing, put) =>
      analyseFiles(
        snapshot,
        missing.flatMap((key) => readable.get(key) ?? []),
        (documents) =>
          put(
            documents.map(([path, packed]) => [
              keyOf(snapshot.entries.get(path) as TreeEntry),
              new Uint8Array(packed.buffer),
            ]),
          ),
        objects.signal,
      ),
    objects.signal,
  );

  for (const { path, oid, kind, key } of fresh) {
    const packed = kind === 'foreign' ? undefined : stored.get(key);
    known.set(path, describe(path, oid, kind, packed ? unpack(new Uint32Array(packed)) : EMPTY_DOCUMENT));
  }
  return { entries: snapshot.entries, files: regular.map(({ path }) => known.get(path) as IndexedFile) };
}

const hashesOf = memoised((text) => [...new Set(wordsOf(text).flatMap(hashesOfWord))]);

function describe(path: string, oid: string, kind: FileKind, document: Document): IndexedFile {
  const name = nameOf(path);
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  return {
    path,
    oid,
    kind: document.chunkEnds.length === 0 ? 'foreign' : kind,
    folder,
    name,
    nameTerm: wholeHashOf(name),
    nameTerms: hashesOf(name),
    folderTerms: hashesOf(folder),
    document,
    ...measure(document),
  };
}
