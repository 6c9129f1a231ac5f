import { expect, test } from 'vitest';
import { traitsOf } from '../../contracts/issue-advice.ts';

test.each([
  ['Checkout is broken', ['expectation', 'error', 'component']],
  ['Add a dark theme', ['expectation', 'component']],
  ['Checkout fails with TypeError: x is undefined', ['expectation']],
  ['Saving fails with "the disk is full", and should say which', ['component']],
  ['parseDate should accept 1969', []],
  ['GET /api/cart should be quicker', []],
])('"%s" lacks %j', (title, lacking) => {
  const traits = traitsOf({ title, description: '' });
  expect(traits.filter(({ isPresent }) => !isPresent).map(({ name }) => name)).toEqual(lacking);
});
