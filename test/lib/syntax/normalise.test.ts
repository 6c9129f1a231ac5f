import { expect, test } from 'vitest';
import { normalise } from '../../../lib/syntax/normalise.ts';

test.each([
  ['a.py', "def f():\n  return 'a'  # why\n", 'def f():\n\n    return "a"\n', true],
  ['a.py', 'if a:\n  b()\n  c()\n', 'if a:\n  b()\nc()\n', false],
  ['a.js', "f('a b')", "f('a  b')", false],
])('%s: %j and %j vote together: %s', async (path, one, other, isSame) => {
  expect((await normalise(path, one)) === (await normalise(path, other))).toBe(isSame);
});
