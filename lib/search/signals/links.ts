import type { Corpus, IndexedFile } from '../index/corpus.ts';
import { ENTRY } from '../index/document.ts';
import type { FileKind } from '../kinds.ts';
import type { ResolvedCommit } from './history.ts';
import { add, bestOf, HashSlots, noScores, relative, type Scores } from './scores.ts';
import type { TermWeights } from './term-weights.ts';
import { matchFile } from './text.ts';

const SEEDS = 5;
const SEED_CHUNKS = 3;
const MOST_DEFINERS = 5;

type Targets = [index: number, strength: number][];

/** For each kind of link and each file, the best match that leads to it. */
export type LinkEvidence = Record<string, Map<number, number>>;

/** The terms in the code of some of a file's chunks, or of all. */
function termsUsedIn(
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

/** The source files that define what a file uses where it matches the issue best. */
function calledFrom({ files }: Corpus, seed: number, weights: TermWeights): Targets {
  const file = files[seed] as IndexedFile;
  const terms = termsUsedIn(file, bestOf(Float32Array.from(matchFile(file, weights).repeated), SEED_CHUNKS));
  const used = new HashSlots(terms);
  const definers = Array.from(terms, () => new Set<number>());
  for (const [index, { kind, nameTerm, document }] of files.entries()) {
    if (kind !== 'source') continue;
    definers[used.slotOf(nameTerm)]?.add(index);
    for (const entry of document.nameTerms) {
      const slot = used.slotOf(entry >>> ENTRY.shift);
      if (slot >= 0) definers[slot]?.add(index);
    }
  }

  const strengths = new Map<number, number>();
  for (const holders of definers.filter((set) => set.size <= MOST_DEFINERS && !set.has(seed))) {
    for (const index of holders) strengths.set(index, (strengths.get(index) ?? 0) + 1 / holders.size);
  }
  return [...strengths].map(([index, strength]) => [index, Math.log1p(strength)]);
}

function sourcesWhere({ files }: Corpus, holds: (file: IndexedFile) => boolean): number[] {
  return [...files.keys()].filter(
    (index) => files[index]?.kind === 'source' && holds(files[index] as IndexedFile),
  );
}

function importedBy(corpus: Corpus, seed: number): Targets {
  const used = termsUsedIn(corpus.files[seed] as IndexedFile);
  return sourcesWhere(corpus, ({ nameTerm }) => used.has(nameTerm)).map((index) => [index, 1]);
}

function beside(corpus: Corpus, seed: number): Targets {
  const siblings = sourcesWhere(corpus, ({ folder }) => folder === corpus.files[seed]?.folder);
  return siblings.map((index) => [index, 1 / Math.sqrt(siblings.length)]);
}

function changedWith(history: ResolvedCommit[], seed: number): Targets {
  const commits = history.filter(({ files }) => files.includes(seed));
  return commits.flatMap(
    ({ files }): Targets => files.map((index) => [index, 1 / Math.sqrt(files.length) / (commits.length + 2)]),
  );
}

/** Files that the best matches lead to. The fix is often in a helper behind what the issue names. */
export function linkSignals(
  corpus: Corpus,
  history: ResolvedCommit[],
  weights: TermWeights,
  match: Scores,
): { signals: Record<string, Scores>; evidence: LinkEvidence } {
  const signals: Record<string, Scores> = {};
  const evidence: LinkEvidence = {};

  function spread(name: string, kind: FileKind, targetsOf: (seed: number) => Targets): void {
    const scores = noScores(corpus);
    const leads = new Map<number, number>();
    const seeds = bestOf(match, SEEDS, (index) => corpus.files[index]?.kind === kind);
    for (const seed of seeds) {
      const trust = ((match[seed] as number) / (match[seeds[0] as number] as number)) ** 3;
      for (const [index, strength] of targetsOf(seed).filter(([target]) => target !== seed)) {
        add(scores, index, trust * strength);
        if (!leads.has(index)) leads.set(index, seed);
      }
    }
    signals[name] = relative(corpus, scores);
    evidence[name] = leads;
  }

  spread('called', 'source', (seed) => calledFrom(corpus, seed, weights));
  spread('imported', 'source', (seed) => importedBy(corpus, seed));
  spread('sibling', 'source', (seed) => beside(corpus, seed));
  spread('changedWithTest', 'test', (seed) => changedWith(history, seed));
  return { signals, evidence };
}
