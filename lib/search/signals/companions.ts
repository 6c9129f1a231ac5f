import type { Corpus, IndexedFile } from '../index/corpus.ts';
import { ENTRY } from '../index/document.ts';
import type { FileKind } from '../kinds.ts';
import type { ResolvedCommit } from './history.ts';
import { add, bestOf, noScores, type Scores } from './scores.ts';

const LEADERS = 10;
const LEADING_KINDS: FileKind[] = ['source', 'markup', 'config'];
/** A commit this many back counts half as much as the latest. */
const HALF_WEIGHT_AGE = 50;
/** Terms are counted in a table by the low bits of their hashes. The few that collide do no harm. */
const TERM_MASK = 2 ** 20 - 1;

/** The files that a change is likeliest to start from, each with its share of that likelihood. */
export type Leaders = Map<number, number>;

/** A rough score is read as the logarithm of a file's odds. */
export function leadersOf({ files }: Corpus, roughScores: Scores): Leaders {
  const best = bestOf(roughScores, LEADERS, (index) =>
    LEADING_KINDS.includes((files[index] as IndexedFile).kind),
  );
  const odds = best.map((index) => Math.exp(roughScores[index] as number));
  const total = odds.reduce((sum, value) => sum + value, 0);
  return new Map(best.map((index, place) => [index, (odds[place] as number) / total]));
}

/** Files of any kind that have changed in the same commits as the leaders, and the leader that counts most for each. */
export function changedTogether(
  corpus: Corpus,
  commits: ResolvedCommit[],
  leaders: Leaders,
): { scores: Scores; partners: Map<number, number> } {
  const weights = commits.map(({ files }, age) => 1 / (1 + age / HALF_WEIGHT_AGE) / Math.sqrt(files.length));
  // The start above zero keeps one shared commit from making two files inseparable.
  const changes = noScores(corpus).fill(0.5);
  for (const [age, { files }] of commits.entries())
    for (const index of files) add(changes, index, weights[age] as number);

  const [scores, strongest] = [noScores(corpus), noScores(corpus)];
  const partners = new Map<number, number>();
  for (const [leader, share] of leaders) {
    const shared = new Map<number, number>();
    for (const [age, { files }] of commits.entries()) {
      if (!files.includes(leader)) continue;
      for (const index of files) shared.set(index, (shared.get(index) ?? 0) + (weights[age] as number));
    }
    shared.delete(leader);

    for (const [index, weight] of shared) {
      const strength = (share * weight) / Math.sqrt((changes[leader] as number) * (changes[index] as number));
      add(scores, index, strength);
      if (strength <= (strongest[index] as number)) continue;
      strongest[index] = strength;
      partners.set(index, leader);
    }
  }
  return { scores: scores.map(Math.sqrt), partners };
}

/**
 * How many rare terms each candidate shares with the leaders, as a cosine. It joins a view to its template and a
 * template to its style, in any language. The leaders must be among the candidates.
 */
export function sharedVocabulary(corpus: Corpus, candidates: number[], leaders: Leaders): Scores {
  const holders = new Uint16Array(TERM_MASK + 1);
  const lastHolder = new Uint16Array(TERM_MASK + 1);
  const vocabularies = candidates.map((index, place) => {
    const { terms } = (corpus.files[index] as IndexedFile).document;
    const distinct: number[] = [];
    for (let at = 0; at < terms.length; at++) {
      const term = ((terms[at] as number) >>> ENTRY.shift) & TERM_MASK;
      if (lastHolder[term] === place + 1) continue;
      lastHolder[term] = place + 1;
      holders[term] = (holders[term] as number) + 1;
      distinct.push(term);
    }
    return distinct;
  });

  // A term that one file alone has can join it to no other.
  const byHolders = Float32Array.from({ length: candidates.length + 1 }, (_, count) =>
    count > 1 ? Math.log(1 + candidates.length / count) ** 2 : 0,
  );
  const weightOf = (term: number): number => byHolders[holders[term] as number] as number;
  const lengths = vocabularies.map((terms) =>
    Math.sqrt(terms.reduce((sum, term) => sum + weightOf(term), 0)),
  );

  const led = new Float32Array(TERM_MASK + 1);
  for (const [leader, share] of leaders) {
    const place = candidates.indexOf(leader);
    for (const term of vocabularies[place] ?? []) add(led, term, share / (lengths[place] || 1));
  }

  const scores = noScores(corpus);
  for (const [place, index] of candidates.entries()) {
    if (!lengths[place]) continue;
    const shared = vocabularies[place]?.reduce(
      (sum, term) => sum + weightOf(term) * (led[term] as number),
      0,
    );
    // A leader's likeness to itself says nothing. The factor brings the scale near that of other signals.
    scores[index] = 3 * Math.max(0, (shared ?? 0) / lengths[place] - (leaders.get(index) ?? 0));
  }
  return scores;
}
