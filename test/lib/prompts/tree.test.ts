import { expect, test } from 'vitest';
import { fitTree } from '../../../lib/prompts/tree.ts';

const paths = Array.from({ length: 2_000 }, (_, index) => `app/part${index % 50}/views/page${index}.js`);

test('a tree that does not fit still names the files beside the likely ones', () => {
  const tree = fitTree(paths, 1_000, ['app/part7/views/page7.js']);
  expect(tree.length).toBeLessThanOrEqual(1_000);
  expect(tree).toContain('app/ (1,960 files)');
  expect(tree).toMatch(/^app\/part7\/views\/ .*page57\.js/m);
  expect(fitTree(paths, 100, ['app/part7/views/page7.js'])).toBe('app/ (2,000 files)');
});
