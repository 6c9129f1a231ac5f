import type { Candidates } from './candidates.ts';
import type { Corpus } from './index/corpus.ts';
import type { FileKind } from './kinds.ts';
import type { Query } from './query.ts';

export type Weights = Record<string, number>;

/** A one-line ticket must lean on history, and a full report on its own words, so each has its weights. */
export type Model = Record<'thin' | 'full', Weights>;

/** The ranker's input for one issue, which is also what training keeps. */
export interface Features {
  signals: Candidates['signals'];
  paths: string[];
  /** How many different terms the issue has. */
  terms: number;
  /** For a file that is not code and that the issue points at: the lowest place that it may take, from 0. */
  reserved: (number | undefined)[];
}

export interface Placed {
  /** The position among the candidates. */
  candidate: number;
  /** Its share of the likelihood, from 0 to 1. */
  score: number;
}

const RESERVED_PLACE = { title: 2, issue: 4 };
const RESERVED_FOR: FileKind[] = ['markup', 'doc', 'config', 'foreign'];
/** An issue with so many terms gets one set of weights alone. */
const TERMS = { thin: 15, full: 40 };

export function featuresOf({ files }: Corpus, candidates: Candidates, query: Query): Features {
  const reserved = candidates.files.map((index) => {
    const where = candidates.evidence.pointedAt.get(index);
    return where && RESERVED_FOR.includes(files[index]?.kind ?? 'source') ? RESERVED_PLACE[where] : undefined;
  });
  return {
    signals: candidates.signals,
    paths: candidates.files.map((index) => files[index]?.path ?? ''),
    terms: query.terms.size,
    reserved,
  };
}

/** Moves from the thin weights to the full ones as the issue says more. */
export function weightsFor({ thin, full }: Model, { terms }: Pick<Features, 'terms'>): Weights {
  const along = Math.log(terms / TERMS.thin) / Math.log(TERMS.full / TERMS.thin);
  const fullness = Math.min(1, Math.max(0, along));
  return Object.fromEntries(
    Object.keys({ ...thin, ...full }).map((name) => [
      name,
      fullness * (full[name] ?? 0) + (1 - fullness) * (thin[name] ?? 0),
    ]),
  );
}

/** Each candidate's share of the likelihood: a softmax of the weighted signals. */
export function likelihoods({ signals, paths }: Features, weights: Weights): Float64Array {
  const sums = new Float64Array(paths.length);
  for (const [name, values] of Object.entries(signals)) {
    const weight = weights[name] ?? 0;
    for (let index = 0; index < sums.length; index++)
      sums[index] = (sums[index] as number) + weight * (values[index] as number);
  }
  const highest = Math.max(...sums);
  const odds = sums.map((sum) => Math.exp(sum - highest));
  const total = odds.reduce((sum, value) => sum + value, 0);
  return odds.map((value) => value / total);
}

/** Best first. Most fixes are in source, which must not bury a setting or a document that the issue points at. */
export function rank(features: Features, weights: Weights): Placed[] {
  const placed = [...likelihoods(features, weights)]
    .map((score, candidate) => ({ candidate, score }))
    .sort((a, b) => b.score - a.score);

  const taken = new Set<number>();
  for (const entry of [...placed]) {
    let place = features.reserved[entry.candidate];
    if (place === undefined) continue;
    while (taken.has(place)) place += 1;
    const own = placed.indexOf(entry);
    if (own > place) {
      placed.splice(own, 1);
      placed.splice(place, 0, { ...entry, score: placed[place]?.score ?? entry.score });
    }
    taken.add(Math.min(own, place));
  }
  return placed;
}
