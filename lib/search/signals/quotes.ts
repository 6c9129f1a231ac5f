import type { Corpus } from '../index/corpus.ts';
import type { Query } from '../query.ts';
import { add, HashSlots, noScores, type Scores } from './scores.ts';

/** Files that hold a message or a line of code that the issue quotes. */
export function quoteSignals(corpus: Corpus, query: Query): Record<string, Scores> {
  return {
    quotedMessage: holdersOf(corpus, query, 'phrases'),
    quotedLine: holdersOf(corpus, query, 'lines'),
  };
}

function holdersOf(corpus: Corpus, query: Query, field: 'phrases' | 'lines'): Scores {
  const quoted = new HashSlots(query[field]);
  const holders = Array.from(query[field], (): number[] => []);
  for (const [index, { document }] of corpus.files.entries()) {
    const hashes = document[field];
    for (let at = 0; at < hashes.length; at++) {
      const slot = quoted.slotOf(hashes[at] as number);
      if (slot >= 0) holders[slot]?.push(index);
    }
  }

  const scores = noScores(corpus);
  for (const files of holders) for (const index of files) add(scores, index, 1 / files.length);
  return scores.map(Math.log1p);
}
