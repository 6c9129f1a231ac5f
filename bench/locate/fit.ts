import { likelihoods, type Model, type Weights } from '../../lib/search/rank.ts';
import type { Example } from './examples.ts';

const ROUNDS = 8;
const SHRINKAGE = 1;

type Importance = Record<Example['form'], number>;

/** More weight on commits would let documents crowd out the source. */
const IMPORTANCE: Record<keyof Model, Importance> = {
  thin: { issue: 0, title: 0.5, commit: 0.1, ticket: 1 },
  full: { issue: 1, title: 0, commit: 0.1, ticket: 0 },
};
/** Full issues are ranked no better with these. */
const THIN_ONLY = [
  'wordHabit',
  'lastChange',
  'featureChurn',
  'changedTogether',
  'sharedVocabulary',
  'isBystander',
];
/** No one-line example has these, but a short issue may. */
const LEARNT_FROM_FULL = ['frameDepth', 'quotedLine'];

/** Solves `matrix × x = vector`. The matrix is positive definite, so no pivot is needed. */
function solve(matrix: Float64Array[], vector: Float64Array): number[] {
  const rows = matrix.map((row, index) => [...row, vector[index] as number]);
  for (const [column, pivot] of rows.entries()) {
    for (const row of rows.filter((other) => other !== pivot)) {
      const factor = (row[column] as number) / (pivot[column] as number);
      for (const [at, value] of pivot.entries()) row[at] = (row[at] as number) - factor * value;
    }
  }
  return rows.map((row, index) => (row.at(-1) as number) / (row[index] as number));
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] as number) * (b[index] as number);
  return sum;
}

/** The step of Newton's method toward the weights under which the right files are likeliest. */
function stepFrom(weights: Weights, examples: Example[], importance: Importance): number[] {
  const names = Object.keys(weights);
  const slope = Float64Array.from(names, (name) => -SHRINKAGE * (weights[name] as number));
  const curve = names.map((_, row) =>
    Float64Array.from(names, (_name, column) => (row === column ? SHRINKAGE : 0)),
  );

  for (const { features, gold, form } of examples) {
    const isRight = new Float32Array(features.paths.map((path) => Number(gold.includes(path))));
    const found = dot(isRight, isRight);
    if (found === 0 || importance[form] === 0) continue;

    const shares = new Float32Array(likelihoods(features, weights));
    const spread = new Float32Array(shares.length);
    const columns = names.map((name) => features.signals[name] as Float32Array);
    const means = columns.map((column) => dot(column, shares));
    for (const [row, column] of columns.entries()) {
      const mean = means[row] as number;
      slope[row] = (slope[row] as number) + importance[form] * (dot(column, isRight) / found - mean);
      for (let at = 0; at < spread.length; at++)
        spread[at] = importance[form] * (shares[at] as number) * ((column[at] as number) - mean);
      const sums = curve[row] as Float64Array;
      for (let at = 0; at <= row; at++)
        sums[at] = (sums[at] as number) + dot(spread, columns[at] as Float32Array);
    }
  }
  // The matrix is symmetric, so only its lower half was summed.
  for (const [row, sums] of curve.entries())
    for (let at = row + 1; at < sums.length; at++) sums[at] = curve[at]?.[row] as number;
  return solve(curve, slope);
}

/** Softmax regression with shrinkage. It has one optimum, so the same data gives the same weights. */
function fitWeights(examples: Example[], importance: Importance, names: string[]): Weights {
  let weights: Weights = Object.fromEntries(names.map((name) => [name, 0]));
  for (let round = 0; round < ROUNDS; round++) {
    const step = stepFrom(weights, examples, importance);
    // Far from the optimum a whole step overshoots.
    const scale = Math.min(1, 1.5 / Math.max(...step.map(Math.abs)));
    const before = weights;
    weights = Object.fromEntries(
      names.map((name, index) => [name, (before[name] as number) + scale * (step[index] as number)]),
    );
  }
  return Object.fromEntries(names.map((name) => [name, Number(weights[name]?.toFixed(3))]));
}

export function fit(examples: Example[]): Model {
  const without = (left: string[]): string[] =>
    Object.keys(examples[0]?.features.signals ?? {}).filter((name) => !left.includes(name));
  const full = fitWeights(examples, IMPORTANCE.full, without(THIN_ONLY));
  return { thin: { ...full, ...fitWeights(examples, IMPORTANCE.thin, without(LEARNT_FROM_FULL)) }, full };
}
