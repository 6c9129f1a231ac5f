import { shortHash } from '../../contracts/wording.ts';
import type { Candidates } from './candidates.ts';
import type { Corpus, IndexedFile } from './index/corpus.ts';
import type { Query } from './query.ts';
import type { Weights } from './rank.ts';
import { scoreChunks } from './signals/text.ts';

const MOST_CLAUSES = 2;
const SHOWN_WORDS = 4;
/** A reason is given only for what counted at least this much. */
const LEAST_WEIGHT = 0.15;

export interface Grounds {
  corpus: Corpus;
  query: Query;
  candidates: Candidates;
  weights: Weights;
}

function sharedWords({ query, candidates: { weights } }: Grounds, file: IndexedFile): string[] {
  const counts = new Map<number, number>();
  scoreChunks(file, weights, counts);
  for (const hash of [...file.nameTerms, ...file.folderTerms]) counts.set(weights.slotOf(hash), 3);
  counts.delete(-1);

  const terms = [...query.terms.values()];
  const weightOf = ([slot, count]: [number, number]): number =>
    ((weights.title[slot] as number) + (weights.prose[slot] as number) + (weights.all[slot] as number)) *
    Math.log1p(Math.min(count, 5));
  const words = [...counts]
    .sort((a, b) => weightOf(b) - weightOf(a))
    .map(([slot]) => terms[slot]?.word ?? '');
  const isNew = (word: string, at: number): boolean =>
    !words.slice(0, at).some((earlier) => earlier.toLowerCase().includes(word.toLowerCase()));
  return words.slice(0, 40).filter(isNew).slice(0, SHOWN_WORDS);
}

/** Says in words what counted the most for a candidate. What the issue says outright comes first. */
export function reasonFor(grounds: Grounds, candidate: number): string {
  const { corpus, query, candidates, weights } = grounds;
  const { signals, evidence } = candidates;
  const index = candidates.files[candidate] as number;
  const file = corpus.files[index] as IndexedFile;

  const has = (pattern: RegExp): boolean =>
    Object.keys(signals).some((name) => pattern.test(name) && signals[name]?.[candidate]);
  const counted = (pattern: RegExp): number =>
    Object.entries(signals).reduce(
      (sum, [name, values]) =>
        sum + (pattern.test(name) ? (weights[name] ?? 0) * (values[candidate] as number) : 0),
      0,
    );
  const ifCounted = (pattern: RegExp, clause: string | undefined): [number, string][] =>
    clause && counted(pattern) >= LEAST_WEIGHT ? [[counted(pattern), clause]] : [];
  const lead = (link: string, words: string): [number, string][] => {
    const path = corpus.files[evidence.links[link]?.get(index) ?? -1]?.path;
    return ifCounted(new RegExp(`^${link}$`), path && `${words} ${path}`);
  };
  const where = (word: string): string => (query.names.get(word)?.counts.title ? 'the title' : 'the issue');

  const name = evidence.names.get(index);
  const frame = evidence.frames.get(index);
  const commit = evidence.commits.get(index);
  const words = sharedWords(grounds, file);
  const outright = [
    has(/^(path|module)In/) && `its path is in the ${evidence.pointedAt.get(index) ?? 'issue'}`,
    frame && `is in the stack trace${frame.line ? `, at line ${frame.line}` : ''}`,
    name && name.weight >= 1 && `defines \`${name.name}\`, named in ${where(name.name)}`,
    has(/^fileIn/) && name?.name !== file.name && `is called \`${file.name}\`, as in ${where(file.name)}`,
  ];
  const inferred = [
    ...ifCounted(/^quotedMessage/, 'holds a message that the issue quotes'),
    ...ifCounted(/^quotedLine/, 'holds a line that the issue quotes'),
    ...ifCounted(
      /^commits/,
      commit && `was changed by a similar commit, ${shortHash(commit.oid)} "${commit.subject}"`,
    ),
    ...lead('usedBySource', 'is used by'),
    ...lead('tested', 'is tested by'),
    ...lead('changedWithSource', 'often changes with'),
    ...lead('changedWithTest', 'often changes with'),
  ].sort(([a], [b]) => b - a);

  const clauses = [
    ...outright,
    words.length > 0 && `shares words with the issue: ${words.join(', ')}`,
    ...inferred.map(([, clause]) => clause),
  ];
  const text = clauses.filter(Boolean).slice(0, MOST_CLAUSES).join('; ') || 'lies near the files that match';
  return text.charAt(0).toUpperCase() + text.slice(1);
}
