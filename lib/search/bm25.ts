import { termsOf, termsOfWord, wordsOf } from './terms.ts';

const K1 = 1.2;
const B = 0.75;

export interface Ranked<Key> {
  key: Key;
  score: number;
}

/**
 * Ranks a few texts that are in no index, such as the parts of one file, against one query. It keeps only
 * the counts of the query's terms, never the text.
 */
export class Bm25<Key> {
  private readonly query = new Map<string, number>();
  private readonly documents: { key: Key; length: number; counts: Map<string, number> }[] = [];
  private readonly documentsWith = new Map<string, number>();
  private readonly seenWords = new Map<string, { length: number; hits: string[] }>();

  constructor(query: string) {
    for (const term of termsOf(query)) increment(this.query, term);
  }

  add(key: Key, text: string): void {
    const counts = new Map<string, number>();
    let length = 0;
    for (const word of wordsOf(text)) {
      const seen = this.seenWords.get(word) ?? this.learn(word);
      length += seen.length;
      for (const term of seen.hits) increment(counts, term);
    }
    for (const term of counts.keys()) increment(this.documentsWith, term);
    this.documents.push({ key, length, counts });
  }

  /** Every document, best first. */
  rank(): Ranked<Key>[] {
    const averageLength =
      this.documents.reduce((sum, { length }) => sum + length, 0) / this.documents.length || 1;
    return this.documents
      .map(({ key, length, counts }) => {
        const damping = K1 * (1 - B + (B * length) / averageLength);
        const weights = [...counts].map(
          ([term, uses]) => (this.weightOf(term) * uses * (K1 + 1)) / (uses + damping),
        );
        return { key, score: weights.reduce((sum, weight) => sum + weight, 0) };
      })
      .sort((a, b) => b.score - a.score);
  }

  private weightOf(term: string): number {
    const holders = this.documentsWith.get(term) ?? 0;
    const rarity = Math.log(1 + (this.documents.length - holders + 0.5) / (holders + 0.5));
    return rarity * (1 + Math.log(this.query.get(term) ?? 1));
  }

  private learn(word: string): { length: number; hits: string[] } {
    const terms = termsOfWord(word);
    const seen = { length: terms.length, hits: terms.filter((term) => this.query.has(term)) };
    // A matched word is a slice that would keep its whole file in memory, so the key is a copy.
    this.seenWords.set(Buffer.from(word).toString(), seen);
    return seen;
  }
}

function increment(counts: Map<string, number>, term: string): void {
  counts.set(term, (counts.get(term) ?? 0) + 1);
}
