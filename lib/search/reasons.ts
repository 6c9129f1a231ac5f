import { shortHash } from '../../contracts/wording.ts';
import type { Candidates } from './candidates.ts';
import type { Corpus, IndexedFile } from './index/corpus.ts';
import type { Query } from './query.ts';
import type { Weights } from './rank.ts';
import { matchFile } from './signals/text.ts';

const MOST_CLAUSES = 2;
const SHOWN_WORDS = 4;
/** A reason is given only for what counted at least this much. */
const LEAST_WEIGHT = 0.15;
/** Such as `on` or `add`, which an issue uses in their everyday sense. */
const SMALL_WORD = /^[a-z]{1,3}$/;

export interface RankingContext {
  corpus: Corpus;
  query: Query;
  candidates: Candidates;
  weights: Weights;
}

function sharedWords({ query, candidates: { weights } }: RankingContext, file: IndexedFile): string[] {
  const { counts } = matchFile(file, weights);
  for (const hash of [...file.nameTerms, ...file.folderTerms]) counts.set(weights.slotOf(hash), 3);
  counts.delete(-1);

  const terms = [...query.terms.values()];
  const weightOf = ([slot, count]: [number, number]): number =>
    (weights.mixed[slot] as number) * Math.log1p(Math.min(count, 5));
  const words = [...counts]
    .sort((a, b) => weightOf(b) - weightOf(a))
    .map(([slot]) => terms[slot]?.word ?? '');
  const isNew = (word: string, at: number): boolean =>
    !words.slice(0, at).some((earlier) => earlier.toLowerCase().includes(word.toLowerCase()));
  return words.slice(0, 40).filter(isNew).slice(0, SHOWN_WORDS);
}

/** Says in words what counted the most for a candidate. What the issue says outright comes first. */
export function reasonFor(context: RankingContext, candidate: number): string {
  const { corpus, query, candidates, weights } = context;
  const { signals, evidence } = candidates;
  const index = candidates.files[candidate] as number;
  const file = corpus.files[index] as IndexedFile;

  const strengthOf = (signal: string): number => signals[signal]?.[candidate] ?? 0;
  const ifCounted = (signal: string, clause: string | undefined): [number, string][] => {
    const counted = (weights[signal] ?? 0) * strengthOf(signal);
    return clause && counted >= LEAST_WEIGHT ? [[counted, clause]] : [];
  };
  const lead = (link: string, words: string): [number, string][] => {
    const path = corpus.files[evidence.links[link]?.get(index) ?? -1]?.path;
    return ifCounted(link, path && `${words} ${path}`);
  };
  const where = (word: string): string => (query.names.get(word)?.counts.title ? 'the title' : 'the issue');

  const name = evidence.names.get(index);
  const frame = evidence.frames.get(index);
  const commit = evidence.commits.get(index);
  const words = sharedWords(context, file);
  const outright = [
    strengthOf('pathNamed') > 0 && `its path is in the ${evidence.pointedAt.get(index) ?? 'issue'}`,
    frame && `is in the stack trace${frame.line ? `, at line ${frame.line}` : ''}`,
    name &&
      name.weight >= 1 &&
      !SMALL_WORD.test(name.name) &&
      `defines \`${name.name}\`, named in ${where(name.name)}`,
  ];
  const inferred = [
    ...ifCounted('quotedMessage', 'holds a message that the issue quotes'),
    ...ifCounted('quotedLine', 'holds a line that the issue quotes'),
    ...ifCounted(
      'similarCommits',
      commit && `was changed by a similar commit, ${shortHash(commit.oid)} "${commit.subject}"`,
    ),
    ...lead('called', 'defines something that is used in'),
    ...lead('changedWithTest', 'often changes with'),
    ...lead('changedTogether', 'has changed together with'),
  ].sort(([a], [b]) => b - a);

  const clauses = [
    ...outright,
    words.length > 0 && `shares words with the issue: ${words.join(', ')}`,
    ...inferred.map(([, clause]) => clause),
  ];
  const text = clauses.filter(Boolean).slice(0, MOST_CLAUSES).join('; ') || 'lies near the files that match';
  return text.charAt(0).toUpperCase() + text.slice(1);
}
