import { posix } from 'node:path';
import type { Corpus, IndexedFile } from '../index/corpus.ts';
import { ENTRY } from '../index/document.ts';
import { subjectOf } from '../kinds.ts';
import { hashOf, wholeTerm } from '../terms.ts';
import type { Past } from './history.ts';
import { groupBy } from './names.ts';
import { add, bestOf, HashSlots, noScores, relative, type Scores } from './scores.ts';
import { scoreChunks, type TermWeights } from './text.ts';

const SEEDS = 5;
const SEED_CHUNKS = 3;
const MOST_DEFINERS = 5;

/** The terms in the code of some of a file's chunks, or of all. */
export function termsUsedIn(
  { document }: IndexedFile,
  chunks: number[] = [...document.chunkEnds.keys()],
): Set<number> {
  const used = new Set<number>();
  for (const chunk of chunks) {
    for (const entry of document.terms.subarray(
      document.chunkEnds[chunk - 1] ?? 0,
      document.chunkEnds[chunk],
    )) {
      if (entry & ENTRY.flag) used.add(entry >>> ENTRY.shift);
    }
  }
  return used;
}

/** For each of the terms, the source files that define it or are named it. */
export function definersOf({ files }: Corpus, terms: Iterable<number>): Map<number, number[]> {
  const wanted = new HashSlots(terms);
  const definers = new Map<number, number[]>();
  function note(hash: number, index: number): void {
    if (wanted.slotOf(hash) < 0) return;
    const known = definers.get(hash);
    if (!known) definers.set(hash, [index]);
    else if (known.at(-1) !== index) known.push(index);
  }

  for (const [index, { kind, nameTerm, document }] of files.entries()) {
    if (kind !== 'source') continue;
    note(nameTerm, index);
    for (const entry of document.nameTerms) note(entry >>> ENTRY.shift, index);
  }
  return definers;
}

export function namedAfter({ path }: IndexedFile): number {
  return hashOf(wholeTerm(subjectOf(path)));
}

/** For each file and kind of link, the file that leads to it most strongly. */
export type LinkEvidence = Record<string, Map<number, number>>;

/** Files that the best matches lead to: by what they use, by what they test, and by changing together. */
export function linkSignals(
  corpus: Corpus,
  past: Past[],
  weights: TermWeights,
  match: Scores,
): { signals: Record<string, Scores>; evidence: LinkEvidence } {
  const { files } = corpus;
  const signals: Record<string, Scores> = {};
  const evidence: LinkEvidence = {};

  function spread(
    name: string,
    kind: string,
    count: number,
    targetsOf: (seed: number) => Iterable<[index: number, strength: number]>,
  ): void {
    const scores = noScores(corpus);
    const leads = new Map<number, number>();
    const seeds = bestOf(match, count, (index) => files[index]?.kind === kind);
    for (const seed of seeds) {
      const trust = ((match[seed] as number) / (match[seeds[0] as number] as number)) ** 3;
      for (const [index, strength] of targetsOf(seed)) {
        if (index === seed) continue;
        add(scores, index, trust * strength);
        if (!leads.has(index)) leads.set(index, seed);
      }
    }
    signals[name] = relative(corpus, scores);
    evidence[name] = leads;
  }

  function used(seed: number): Map<number, number> {
    const file = files[seed] as IndexedFile;
    const { prose, all } = scoreChunks(file, weights);
    const terms = termsUsedIn(
      file,
      bestOf(
        Float32Array.from(all, (score, chunk) => score + 2 * (prose[chunk] as number)),
        SEED_CHUNKS,
      ),
    );
    const strengths = new Map<number, number>();
    for (const definers of definersOf(corpus, terms).values()) {
      if (definers.length > MOST_DEFINERS || definers.includes(seed)) continue;
      for (const index of definers) strengths.set(index, (strengths.get(index) ?? 0) + 1 / definers.length);
    }
    return new Map([...strengths].map(([index, strength]) => [index, Math.log1p(strength)]));
  }

  function changedWith(seed: number): [number, number][] {
    const commits = past.filter((commit) => commit.files.includes(seed));
    return commits.flatMap((commit) =>
      commit.files.map((index): [number, number] => [
        index,
        1 / Math.sqrt(commit.files.length) / (commits.length + 2),
      ]),
    );
  }

  const byName = groupBy(corpus, ({ kind, nameTerm }) => (kind === 'source' ? nameTerm : undefined));
  const byFolder = groupBy(corpus, ({ kind, path }) => (kind === 'source' ? posix.dirname(path) : undefined));
  const evenly = (group: number[] = [], power = 1): [number, number][] =>
    group.map((index) => [index, 1 / group.length ** power]);

  spread('usedBySource', 'source', SEEDS, used);
  spread('usedByTest', 'test', SEEDS, used);
  spread('tested', 'test', 2 * SEEDS, (seed) => evenly(byName.get(namedAfter(files[seed] as IndexedFile))));
  spread('changedWithSource', 'source', SEEDS, changedWith);
  spread('changedWithTest', 'test', SEEDS, changedWith);
  spread('sibling', 'source', SEEDS, (seed) =>
    evenly(byFolder.get(posix.dirname(files[seed]?.path ?? '')), 0.5),
  );
  return { signals, evidence };
}
