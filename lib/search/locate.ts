import { setImmediate as yieldToHeartbeat } from 'node:timers/promises';
import type { ChosenFile, Issue } from '../../contracts/content.ts';
import { type GitObjects, Snapshot } from '../git/snapshot.ts';
import { readableText } from '../system/encoding.ts';
import { findCandidates } from './candidates.ts';
import type { Corpus, IndexedFile } from './index/corpus.ts';
import type { FileKind } from './kinds.ts';
import { readQuery } from './query.ts';
import { featuresOf, rank, weightsFor } from './rank.ts';
import { reasonFor } from './reasons.ts';
import { testsFor } from './related.ts';
import { likelySymbols } from './symbols.ts';
import { WEIGHTS } from './weights.ts';

const SUGGESTED_FILES = 5;

export interface Located {
  path: string;
  score: number;
  reason: string;
  /** Its likeliest functions. */
  symbols: string[];
  tests: string[];
}

/** Says of each file in turn, best first, whether it is wanted. */
export type Pick = (kind: FileKind, place: number) => boolean;

export function top(count: number): Pick {
  return (_kind, place) => place < count;
}

/** The text of some files of a corpus, by path. */
export async function readTexts(
  objects: GitObjects,
  { commit, entries }: Corpus,
  files: IndexedFile[],
): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const wanted = files.flatMap(({ path, kind }) => (kind === 'foreign' ? [] : (entries.get(path) ?? [])));
  for await (const { path, bytes } of new Snapshot(objects, commit, entries).readMany(wanted))
    texts.set(path, readableText(bytes) ?? '');
  return texts;
}

/** The files that an issue is likeliest to need changed, best first. */
export async function locate(
  objects: GitObjects,
  corpus: Corpus,
  issue: Issue,
  pick: Pick,
): Promise<Located[]> {
  const query = readQuery(issue);
  const candidates = findCandidates(corpus, query);
  await yieldToHeartbeat();

  const features = featuresOf(corpus, candidates, query);
  const weights = weightsFor(WEIGHTS, features);
  const ranked = rank(features, weights).map((placed) => {
    const index = candidates.files[placed.candidate] as number;
    return { ...placed, index, file: corpus.files[index] as IndexedFile };
  });
  const picked = ranked.filter(({ file }, place) => pick(file.kind, place));
  const texts = await readTexts(
    objects,
    corpus,
    picked.flatMap(({ file }) => (file.document.names.length > 0 ? file : [])),
  );
  const tests = testsFor(
    corpus,
    picked.map(({ file }) => file),
  );

  return picked.map(({ candidate, index, file, score }) => ({
    path: file.path,
    score: Number(score.toPrecision(3)),
    reason: reasonFor({ corpus, query, candidates, weights }, candidate),
    symbols: likelySymbols(
      file,
      texts.get(file.path) ?? '',
      query,
      candidates.weights,
      candidates.evidence.frames.get(index),
    ),
    tests: tests.get(file) ?? [],
  }));
}

/** The files that search suggests when no model chooses. */
export async function suggestFiles(objects: GitObjects, corpus: Corpus, issue: Issue): Promise<ChosenFile[]> {
  return (await locate(objects, corpus, issue, top(SUGGESTED_FILES))).map(({ path, reason }) => ({
    path,
    reason,
  }));
}
