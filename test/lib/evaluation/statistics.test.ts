import { expect, test } from 'vitest';
import { cochranSize, estimateMean, estimateRate, spearman } from '../../../lib/evaluation/statistics.ts';

test('statistics agree with the tables', () => {
  expect([0, 10, 100, 1_000, 1e9].map(cochranSize)).toEqual([0, 10, 80, 278, 385]);
  const { low, high } = estimateRate([...Array(10).keys()].map((index) => index < 8));
  expect([low.toFixed(3), high.toFixed(3)]).toEqual(['0.490', '0.943']);
  expect(estimateMean([...Array(100).keys()].map((index) => index % 2))).toMatchObject({
    value: 0.5,
    low: expect.closeTo(0.4, 1),
    high: expect.closeTo(0.6, 1),
  });
  expect(spearman([1, 2, 2, 4], [1, 3, 2, 4])).toBeCloseTo(0.9487, 4);
  expect(spearman([1, 1], [1, 2])).toBeUndefined();
});
