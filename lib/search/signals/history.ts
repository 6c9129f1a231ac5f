import { type Corpus, fileNameOf } from '../index/corpus.ts';
import { type IndexedCommit, MOST_COMMITS } from '../index/history.ts';
import type { Field, Query } from '../query.ts';
import { hashOf } from '../terms.ts';
import { add, bestOf, HashSlots, noScores, raise, rarityOf, relative, type Scores } from './scores.ts';

const SIMILAR_COMMITS = 30;
const USUAL_MESSAGE_TERMS = 12;
const USUAL_LOG_COMMITS = 40;
const RECENT_COMMITS = 300;
/** A change of about one feature touches so many files. */
const FEATURE_FILES = { least: 3, most: 12 };
const FIX_TERMS = new Set(['fix', 'bug', 'regress', 'crash', 'issu'].map(hashOf));

export interface ResolvedCommit {
  commit: IndexedCommit;
  /** Its paths as positions among today's files. */
  files: number[];
  /** Each file's share of the commit, which is smaller the more source files it touched. */
  share: number;
}

/** Maps each commit's paths to today's files. A missing path maps to the only file of that name, as after a move. */
export function resolveHistory({ files, byFileName, history }: Corpus): ResolvedCommit[] {
  const positions = new Map(files.map(({ path }, index) => [path, index]));
  function find(path: string): number {
    const position = positions.get(path);
    if (position !== undefined) return position;
    const namesakes = byFileName.get(fileNameOf(path));
    return namesakes?.length === 1 ? (namesakes[0] as number) : -1;
  }

  return history.map((commit) => {
    const changed = commit.paths.map(find).filter((index) => index >= 0);
    return {
      commit,
      files: changed,
      share: 1 / Math.max(1, changed.filter((index) => files[index]?.kind === 'source').length),
    };
  });
}

/** The query's terms in commit messages. */
export class MessageMatches {
  /** The slots of the terms that each message has. */
  readonly hits: number[][];
  private readonly holders: Float32Array;

  constructor(
    private readonly history: IndexedCommit[],
    private readonly query: Query,
  ) {
    const slots = new HashSlots(query.terms.keys());
    this.hits = history.map(({ terms }) =>
      terms.map((hash) => slots.slotOf(hash)).filter((slot) => slot >= 0),
    );
    this.holders = new Float32Array(query.terms.size);
    for (const shared of this.hits) for (const slot of shared) add(this.holders, slot, 1);
  }

  weightsOf(field: Field): number[] {
    return [...this.query.terms.values()].map(({ counts }, slot) =>
      counts[field]
        ? rarityOf(this.holders[slot] as number, this.history.length) * (1 + Math.log(counts[field]))
        : 0,
    );
  }

  /** How much each message resembles one field of the issue. */
  resemblance(field: Field): Scores {
    const weights = this.weightsOf(field);
    return Float32Array.from(this.hits, (shared, age) => {
      const length = (this.history[age]?.terms.length ?? 0) / USUAL_MESSAGE_TERMS;
      return shared.reduce((sum, slot) => sum + (weights[slot] as number), 0) / (0.7 + 0.3 * length);
    });
  }
}

/** For each file, the most similar commit that changed it. */
export type HistoryEvidence = Map<number, IndexedCommit>;

export function historySignals(
  corpus: Corpus,
  commits: ResolvedCommit[],
  query: Query,
): { signals: Record<string, Scores>; evidence: HistoryEvidence } {
  const matches = new MessageMatches(corpus.history, query);
  const evidence: HistoryEvidence = new Map();
  const similarCommits = noScores(corpus);
  const similarity = matches.resemblance('prose');
  for (const age of bestOf(similarity, SIMILAR_COMMITS, (index) => commits[index]?.files.length !== 0)) {
    const { commit, files, share } = commits[age] as ResolvedCommit;
    for (const index of files) {
      add(similarCommits, index, (similarity[age] as number) ** 2 * Math.sqrt(share));
      if (!evidence.has(index)) evidence.set(index, commit);
    }
  }

  const signals = {
    similarCommits: relative(corpus, similarCommits).map(Math.sqrt),
    ...logSignals(corpus, commits, matches),
    wordHabit: wordHabit(corpus, commits, matches),
    ...churnSignals(corpus, commits),
    ...recencySignals(corpus, commits),
  };
  return { signals, evidence };
}

/** BM25 of the issue against the messages of all commits that changed a file. */
function logSignals(
  corpus: Corpus,
  commits: ResolvedCommit[],
  matches: MessageMatches,
): Record<string, Scores> {
  const lengths = noScores(corpus);
  const logs = new Map<number, Map<number, number>>();
  for (const [age, { files, share }] of commits.entries()) {
    for (const index of files) {
      add(lengths, index, share);
      const log = logs.get(index) ?? new Map<number, number>();
      logs.set(index, log);
      for (const slot of matches.hits[age] ?? []) log.set(slot, (log.get(slot) ?? 0) + share);
    }
  }

  function scoresBy(field: Field): Scores {
    const weights = matches.weightsOf(field);
    const scores = noScores(corpus);
    for (const [index, log] of logs) {
      const damping = 0.7 + (lengths[index] as number) / USUAL_LOG_COMMITS;
      for (const [slot, count] of log)
        add(scores, index, ((weights[slot] as number) * count) / (count + damping));
    }
    return relative(corpus, scores);
  }
  return { logTitle: scoresBy('title'), logProse: scoresBy('prose') };
}

/** Of the commits that used a word of the title, the share that changed the file, for the word that gives the most. */
function wordHabit(corpus: Corpus, commits: ResolvedCommit[], matches: MessageMatches): Scores {
  const ages = matches
    .weightsOf('title')
    .map((weight): number[] | undefined => (weight > 0 ? [] : undefined));
  for (const [age, slots] of matches.hits.entries())
    if (commits[age]?.files.length) for (const slot of slots) ages[slot]?.push(age);

  const scores = noScores(corpus);
  for (const uses of ages) {
    const changes = new Map<number, number>();
    // The start above zero keeps a word that was used once from being a habit.
    let total = 2;
    for (const age of uses ?? []) {
      const weight = 1 / (1 + age / RECENT_COMMITS);
      total += weight;
      for (const index of commits[age]?.files ?? []) changes.set(index, (changes.get(index) ?? 0) + weight);
    }
    for (const [index, weight] of changes) raise(scores, index, weight / total);
  }
  return scores;
}

/** Work tends to go on where it has just been. */
function recencySignals(corpus: Corpus, commits: ResolvedCommit[]): Record<string, Scores> {
  const [lastChange, inFeatures] = [noScores(corpus), noScores(corpus)];
  for (const [age, { files }] of commits.entries()) {
    const isFeature = files.length >= FEATURE_FILES.least && files.length <= FEATURE_FILES.most;
    const freshness = 1 - Math.log1p(age) / Math.log(MOST_COMMITS);
    for (const index of files) {
      raise(lastChange, index, freshness);
      if (isFeature) add(inFeatures, index, 1 / (age + 30));
    }
  }
  const total = inFeatures.reduce((sum, weight) => sum + weight, 0) || 1;
  return { lastChange, featureChurn: inFeatures.map((weight) => Math.log1p((200 * weight) / total) / 3) };
}

function churnSignals(corpus: Corpus, commits: ResolvedCommit[]): Record<string, Scores> {
  const signals = { churn: noScores(corpus), recentChurn: noScores(corpus), testedFixes: noScores(corpus) };
  for (const [age, { commit, files, share }] of commits.entries()) {
    const isTestedFix =
      commit.terms.some((term) => FIX_TERMS.has(term)) &&
      files.some((index) => corpus.files[index]?.kind === 'test');
    for (const index of files) {
      add(signals.churn, index, 1 / Math.sqrt(files.length));
      add(signals.recentChurn, index, Math.exp(-age / RECENT_COMMITS) / Math.sqrt(files.length));
      if (isTestedFix) add(signals.testedFixes, index, share);
    }
  }
  return Object.fromEntries(
    Object.entries(signals).map(([name, scores]) => [name, relative(corpus, scores.map(Math.log1p))]),
  );
}
