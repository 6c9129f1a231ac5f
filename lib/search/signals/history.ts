import { type Corpus, fileNameOf } from '../index/corpus.ts';
import type { PastCommit } from '../index/history.ts';
import type { Query } from '../query.ts';
import { add, bestOf, HashSlots, noScores, raise, rarityOf, relative, type Scores } from './scores.ts';

const SIMILAR_COMMITS = 30;
const USUAL_MESSAGE_TERMS = 12;
const RECENT_COMMITS = 300;

export interface Past extends PastCommit {
  /** Its paths as positions among today's files. */
  files: number[];
}

/** A path that is gone is taken for the only file of that name, which is how most moves look. */
export function pastOf({ files, byFileName, history }: Corpus): Past[] {
  const positions = new Map(files.map(({ path }, index) => [path, index]));
  function find(path: string): number | number[] {
    const namesakes = byFileName.get(fileNameOf(path)) ?? [];
    return positions.get(path) ?? (namesakes.length === 1 ? namesakes : []);
  }
  return history.map((commit) => ({ ...commit, files: commit.paths.flatMap(find) }));
}

/** How much each commit's message resembles one field of the issue. */
export function resemblance(past: PastCommit[], query: Query, field: 'title' | 'prose'): Scores {
  const slots = new HashSlots(query.terms.keys());
  const holders = new Uint32Array(query.terms.size);
  const hits = past.map(({ terms }) => terms.map((hash) => slots.slotOf(hash)).filter((slot) => slot >= 0));
  for (const slot of hits.flat()) holders[slot] = (holders[slot] as number) + 1;

  const weights = [...query.terms.values()].map(({ counts }, slot) =>
    counts[field] ? rarityOf(holders[slot] as number, past.length) * (1 + Math.log(counts[field])) : 0,
  );
  return Float32Array.from(hits, (shared, index) => {
    const length = (past[index]?.terms.length ?? 0) / USUAL_MESSAGE_TERMS;
    return shared.reduce((sum, slot) => sum + (weights[slot] as number), 0) / (0.7 + 0.3 * length);
  });
}

/** For each file, the most similar commit that changed it. */
export type HistoryEvidence = Map<number, Past>;

export function historySignals(
  corpus: Corpus,
  past: Past[],
  query: Query,
): { signals: Record<string, Scores>; evidence: HistoryEvidence } {
  const evidence: HistoryEvidence = new Map();
  function bySimilarCommits(field: 'title' | 'prose'): Scores {
    const scores = noScores(corpus);
    const similarity = resemblance(past, query, field);
    for (const age of bestOf(similarity, SIMILAR_COMMITS, (index) => past[index]?.files.length !== 0)) {
      const commit = past[age] as Past;
      const sources = commit.files.filter((index) => corpus.files[index]?.kind === 'source').length;
      for (const index of commit.files) {
        add(scores, index, (similarity[age] as number) ** 2 / Math.sqrt(sources || commit.files.length));
        if (!evidence.has(index)) evidence.set(index, commit);
      }
    }
    return relative(corpus, scores).map(Math.sqrt);
  }

  const [churn, recentChurn, recency] = [noScores(corpus), noScores(corpus), noScores(corpus)];
  for (const [age, { files }] of past.entries()) {
    for (const index of files) {
      add(churn, index, 1 / Math.sqrt(files.length));
      add(recentChurn, index, Math.exp(-age / RECENT_COMMITS) / Math.sqrt(files.length));
      raise(recency, index, 1 / Math.log2(age + 2));
    }
  }
  const logged = (scores: Scores): Scores => relative(corpus, scores.map(Math.log1p));
  return {
    signals: {
      commitsTitle: bySimilarCommits('title'),
      commitsProse: bySimilarCommits('prose'),
      churn: logged(churn),
      recentChurn: logged(recentChurn),
      recency,
    },
    evidence,
  };
}
