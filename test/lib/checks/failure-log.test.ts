import { expect, test } from 'vitest';
import { excerptOfLog } from '../../../lib/checks/failure-log.ts';

const passes = (from) => Array.from({ length: 400 }, (_, at) => `tests/a.py::test_error_${from + at} PASSED`);
const report = (name, error) => [
  `${'_'.repeat(90)} ${name} ${'_'.repeat(90)}`,
  `tests/a.py:3: in ${name}`,
  '    assert total() == 2',
  `E   AssertionError: ${error}`,
  ...Array(200).fill('DEBUG noise'),
];
const LOG = [
  ...passes(0),
  'tests/a.py::test_new FAILED',
  ...passes(400),
  ...report('test_old', 'as before'),
  ...report('test_new', 'one is not two'),
  ...report('test_older', 'as before'),
  'FAILED tests/a.py::test_new - AssertionError',
  '3 failed, 800 passed',
].join('\n');

test('a long log is cut down to the reports of the new failures, and its end', () => {
  const shown = excerptOfLog(LOG, [{ test: 'tests/a.py::test_new' }], 2_000);
  expect(shown.length).toBeLessThanOrEqual(2_000);
  expect(shown).toMatch(/one is not two.*3 failed, 800 passed$/s);
  expect(shown).not.toMatch(/as before|PASSED/);
});

test('with no test to look for, both ends are kept', () => {
  expect(excerptOfLog(LOG, [{ test: null }], 2_000)).toMatch(
    /^tests\/a.py::test_error_0 .* cut .*800 passed$/s,
  );
});
