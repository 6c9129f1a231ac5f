import { expect, test } from 'vitest';
import { readTestRuns, sumOfRuns } from '../../../../lib/environment/output/counts.ts';

const countsIn = (output) => {
  const counts = sumOfRuns(readTestRuns(output));
  return counts && [counts.passed, counts.failed, counts.skipped];
};

test.each([
  [
    'pytest',
    '..F [100%]\n1 failed, 27 passed, 2 skipped, 1 xfailed, 4 warnings, 1 error in 3.20s',
    [27, 2, 3],
  ],
  ['pytest at length', '===== 5 passed, 9 deselected in 61.02s (0:01:01) =====\r\n', [5, 0, 0]],
  ['pytest -qq', '..F.s     [ 50%]\n.E  [100%]', [4, 2, 1]],
  [
    'unittest',
    'Ran 9 tests in 0.1s\n\nFAILED (failures=1, errors=2, skipped=1, expected failures=1)',
    [4, 3, 2],
  ],
  ['Django', 'Found 3 test(s).\nRan 3 tests in 1.2s\n\nOK\nDestroying test database', [3, 0, 0]],
  [
    'Jest',
    'Test Suites: 1 failed, 1 total\nTests:       2 failed, 1 skipped, 1 todo, 4 passed, 8 total',
    [4, 2, 2],
  ],
  ['Vitest', ' Test Files  2 failed (2)\n      Tests  2 failed | 3 passed | 1 skipped (6)', [3, 2, 1]],
  ['Mocha', '  2 passing (9ms)\n  1 pending\n  3 failing\n', [2, 3, 1]],
  [
    'node:test',
    'ok 1 - a\n1..1\n# tests 7\n# suites 1\n# pass 2\n# fail 3\n# cancelled 1\n# skipped 1\n# todo 0',
    [2, 4, 1],
  ],
  ["node:test's other reporter", 'ℹ tests 2\nℹ suites 0\nℹ pass 2\nℹ fail 0\nℹ duration_ms 50.1', [2, 0, 0]],
  ['tape', '1..3\n# tests 3\n# pass  2\n# fail  1\n', [2, 1, 0]],
  ['node-tap', '1..1\n# { total: 4, pass: 2, fail: 1, skip: 1 }', [2, 1, 1]],
  ['plain TAP', '1..4\nok 1 a\nnot ok 2 b\nok 3 c # skip\nnot ok 4 d # TODO', [1, 1, 2]],
  ['AVA', '  ✔ adds\n  ✘ [fail]: sums\n\n  1 test failed\n  2 tests skipped', [1, 1, 2]],
  ['Bun', ' 2 pass\n 1 skip\n 3 fail\n 9 expect() calls\nRan 6 tests across 1 file. [9ms]', [2, 3, 1]],
  [
    'Go',
    '=== RUN   TestA\n--- PASS: TestA (0s)\n    --- PASS: TestA/b (0s)\n--- SKIP: TestB (0s)\n--- FAIL: TestC (0s)',
    [1, 1, 1],
  ],
  [
    'Cargo',
    'test result: FAILED. 4 passed; 1 failed; 2 ignored; 0 measured; 7 filtered out\ntest result: ok. 1 passed; 0 failed; 0 ignored',
    [5, 1, 2],
  ],
  [
    'Maven',
    '[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1 s -- in A\n[ERROR] Tests run: 9, Failures: 1, Errors: 1, Skipped: 3',
    [4, 2, 3],
  ],
  ['Gradle', '7 tests completed, 1 failed, 2 skipped', [4, 1, 2]],
  [
    'CTest',
    '[  PASSED  ] 40 tests.\n67% tests passed, 1 tests failed out of 3\n\t  3 - later (Skipped)\n\t  2 - sums (Failed)',
    [1, 1, 1],
  ],
  ['GoogleTest', '[  PASSED  ] 4 tests.\n[  FAILED  ] 1 test, listed below:', [4, 1, 0]],
  ['RSpec', '5 examples, 1 failure, 1 pending', [3, 1, 1]],
  ['PHPUnit', 'Tests: 5, Assertions: 9, Failures: 1, Skipped: 1.', [3, 1, 1]],
  [
    'packages of a workspace',
    'packages/a test:   2 passing (1ms)\nb:test: Tests:       1 passed, 1 total',
    [3, 0, 0],
  ],
])('%s', (_runner, output, expected) => {
  expect(countsIn(output)).toEqual(expected);
});

test.each([
  'no tests ran in 0.01s',
  'Ran 0 tests in 0.000s\n\nOK',
  'No tests found, exiting with code 0',
  'No test files found, exiting with code 0',
  '  0 passing (1ms)',
  '?   \tshop\t[no test files]\nok  \tshop/a\t0.01s [no tests to run]',
  '[INFO] No tests to run.',
  '> Task :compileTestJava NO-SOURCE\n> Task :test NO-SOURCE',
  'No tests were found!!!',
  'Error: no test specified',
])('no test ran: %j', (output) => {
  expect(countsIn(output)).toEqual([0, 0, 0]);
});

test.each([
  '?   \tshop\t[no test files]\nok  \tshop/a\t0.01s',
  '> Task :a:test NO-SOURCE\n> Task :b:test',
  'added 12 packages in 3s\n2 files reformatted in 0.3s\nFound 3 errors in 2 files',
  '',
])('gives no counts: %j', (output) => {
  expect(countsIn(output)).toBeUndefined();
});
