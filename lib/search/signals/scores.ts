import type { Corpus } from '../index/corpus.ts';

/** One number for each file of a corpus. */
export type Scores = Float32Array;

export function noScores({ files }: Corpus): Scores {
  return new Float32Array(files.length);
}

export function add(scores: Scores, index: number, amount: number): void {
  scores[index] = (scores[index] ?? 0) + amount;
}

export function raise(scores: Scores, index: number, least: number): void {
  scores[index] = Math.max(scores[index] ?? 0, least);
}

export function rarityOf(holders: number, total: number): number {
  return Math.log(1 + (total - holders + 0.5) / (holders + 0.5));
}

const MOST_ABOVE_SOURCE = 1.5;

/** As a share of the best source file's score. Tests and documents quote issues, and would set the bar too high. */
export function relative({ files }: Corpus, scores: Scores): Scores {
  let [bestSource, best] = [0, 0];
  for (let index = 0; index < scores.length; index++) {
    const score = scores[index] as number;
    if (score > best) best = score;
    if (score > bestSource && files[index]?.kind === 'source') bestSource = score;
  }
  const scale = bestSource || best || 1;
  return scores.map((score) => Math.min(score / scale, MOST_ABOVE_SOURCE));
}

/** The positions of the highest scores above zero, best first. */
export function bestOf(
  scores: Scores,
  count: number,
  isEligible: (index: number) => boolean = () => true,
): number[] {
  const eligible: number[] = [];
  for (let index = 0; index < scores.length; index++)
    if ((scores[index] as number) > 0 && isEligible(index)) eligible.push(index);
  return eligible.sort((a, b) => (scores[b] as number) - (scores[a] as number)).slice(0, count);
}

const FILTER_MASK = 2 ** 18 - 1;

/** Assigns slots to a few hashes, with a fast test for any other. */
export class HashSlots {
  private readonly filter = new Uint8Array(FILTER_MASK + 1);
  private readonly slots = new Map<number, number>();

  constructor(hashes: Iterable<number>) {
    for (const hash of hashes) {
      this.filter[hash & FILTER_MASK] = 1;
      if (!this.slots.has(hash)) this.slots.set(hash, this.slots.size);
    }
  }

  /** -1 for a hash that is not one of them. */
  slotOf(hash: number): number {
    return this.filter[hash & FILTER_MASK] ? (this.slots.get(hash) ?? -1) : -1;
  }
}
