import { sha256 } from '../system/hash.ts';

const Z_95 = 1.96;
const RESAMPLES = 2_000;

/** A figure with its 95% confidence interval, and the number of cases behind it. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
  count: number;
}

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** By linear interpolation, as NumPy and spreadsheets have it. */
export function quantile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const [below = Number.NaN, above = below] = sorted.slice(Math.floor(position));
  return below + (above - below) * (position % 1);
}

/** With Wilson's interval, which holds for few cases and near 0 and 1. */
export function estimateRate(cases: boolean[]): Estimate | undefined {
  const count = cases.length;
  if (count === 0) return undefined;
  const value = mean(cases.map(Number));
  const weight = Z_95 ** 2 / count;
  const centre = (value + weight / 2) / (1 + weight);
  const reach = Math.sqrt(weight * value * (1 - value) + weight ** 2 / 4) / (1 + weight);
  return { value, count, low: Math.max(0, centre - reach), high: Math.min(1, centre + reach) };
}

/** With a percentile bootstrap. It is seeded, so a report is the same each time. */
export function estimateMean(values: number[]): Estimate | undefined {
  if (values.length === 0) return undefined;
  let state = 1;
  const draw = (): number => {
    state = (state * 48_271) % 2_147_483_647;
    return values[state % values.length] ?? 0;
  };
  const means = Array.from({ length: RESAMPLES }, () => mean(values.map(draw)));
  return {
    value: mean(values),
    count: values.length,
    low: quantile(means, 0.025),
    high: quantile(means, 0.975),
  };
}

/** Nothing where either side does not vary. */
export function pearson(xs: number[], ys: number[]): number | undefined {
  const centred = (values: number[]): number[] => {
    const middle = mean(values);
    return values.map((value) => value - middle);
  };
  const product = (as: number[], bs: number[]): number => mean(as.map((a, index) => a * (bs[index] ?? 0)));
  const [as, bs] = [centred(xs), centred(ys)];
  const spread = Math.sqrt(product(as, as) * product(bs, bs));
  return spread > 1e-12 ? product(as, bs) / spread : undefined;
}

/** From 1 for the smallest. Equal values share the mean of their ranks. */
export function ranksOf(values: number[]): number[] {
  const sorted = values.toSorted((a, b) => a - b);
  return values.map((value) => (sorted.indexOf(value) + sorted.lastIndexOf(value)) / 2 + 1);
}

export function spearman(xs: number[], ys: number[]): number | undefined {
  return pearson(ranksOf(xs), ranksOf(ys));
}

/** Cochran's formula for 95% confidence and a margin of 5%, corrected for a finite population. */
export function cochranSize(population: number): number {
  const unbounded = (Z_95 ** 2 * 0.25) / 0.05 ** 2;
  return Math.min(population, Math.ceil(unbounded / (1 + (unbounded - 1) / population)));
}

/** An order that depends on the seed and the names alone, so that a longer history keeps most of a sample. */
export function shuffled<T>(items: T[], seed: number, nameOf: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, lot: sha256(`${seed} ${nameOf(item)}`) }))
    .sort((a, b) => a.lot.localeCompare(b.lot))
    .map(({ item }) => item);
}
