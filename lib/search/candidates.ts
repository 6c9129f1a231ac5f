import type { Corpus } from './index/corpus.ts';
import type { Query } from './query.ts';
import { changedTogether, leadersOf, sharedVocabulary } from './signals/companions.ts';
import { type HistoryEvidence, historySignals, resolveHistory } from './signals/history.ts';
import { type LinkEvidence, linkSignals } from './signals/links.ts';
import { type NameEvidence, nameSignals } from './signals/names.ts';
import { type PathEvidence, pathSignals } from './signals/paths.ts';
import { priorSignals } from './signals/priors.ts';
import { quoteSignals } from './signals/quotes.ts';
import { add, bestOf, noScores, type Scores } from './signals/scores.ts';
import { TermWeights } from './signals/term-weights.ts';
import { textSignals } from './signals/text.ts';

const SOURCE_CANDIDATES = 150;
const OTHER_CANDIDATES = 80;

/** The files that are worth ranking for an issue, with each one's signals. */
export interface Candidates {
  /** Positions among the corpus's files. */
  files: number[];
  /** Each signal's value for each candidate. */
  signals: Record<string, Float32Array>;
  weights: TermWeights;
  evidence: PathEvidence & { names: NameEvidence; commits: HistoryEvidence; links: LinkEvidence };
}

function sumOf(corpus: Corpus, signals: Scores[]): Scores {
  const sum = noScores(corpus);
  for (const scores of signals)
    for (let index = 0; index < scores.length; index++) add(sum, index, scores[index] as number);
  return sum;
}

export function findCandidates(corpus: Corpus, query: Query): Candidates {
  const weights = new TermWeights(corpus, query);
  const commits = resolveHistory(corpus);
  const paths = pathSignals(corpus, query);
  const names = nameSignals(corpus, query);
  const history = historySignals(corpus, commits, query);
  const direct = {
    ...textSignals(corpus, weights),
    ...paths.signals,
    ...names.signals,
    ...quoteSignals(corpus, query),
  };

  const match = sumOf(corpus, Object.values(direct));
  const links = linkSignals(corpus, commits, weights, match);
  const inHistory = sumOf(corpus, [
    history.signals.similarCommits as Scores,
    history.signals.logTitle as Scores,
  ]);
  // A file's activity only adds to a match, so that words which are nowhere find nothing.
  const activity = (history.signals.featureChurn as Scores).map((churn, index) =>
    match[index] || inHistory[index] ? 1.5 * churn : 0,
  );
  const leaders = leadersOf(corpus, sumOf(corpus, [match.map((score) => score / 2), inHistory, activity]));
  const together = changedTogether(corpus, commits, leaders);

  const roughScores = sumOf(corpus, [
    match,
    ...Object.values(links.signals),
    inHistory,
    activity,
    together.scores.map((score) => 5 * score),
  ]);
  const isSource = (index: number): boolean => corpus.files[index]?.kind === 'source';
  const best = [
    ...bestOf(roughScores, SOURCE_CANDIDATES, isSource),
    ...bestOf(roughScores, OTHER_CANDIDATES, (index) => !isSource(index)),
  ];
  const files = [...new Set([...best, ...leaders.keys(), ...paths.evidence.pointedAt.keys()])];
  const all = {
    ...direct,
    ...history.signals,
    ...links.signals,
    changedTogether: together.scores,
    sharedVocabulary: sharedVocabulary(corpus, files, leaders),
    ...priorSignals(corpus, query),
  };

  return {
    files,
    signals: Object.fromEntries(
      Object.entries(all).map(([name, scores]) => [
        name,
        Float32Array.from(files, (index) => scores[index] as number),
      ]),
    ),
    weights,
    evidence: {
      ...paths.evidence,
      names: names.evidence,
      commits: history.evidence,
      links: { ...links.evidence, changedTogether: together.partners },
    },
  };
}
