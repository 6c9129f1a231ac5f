import { expect, test } from 'vitest';
import { parseResults, statusFinder } from '../../../../lib/evaluation/tests/results.ts';

test.each([
  ['PASSED t.py::a[x y]\nFAILED t.py::b[1 - 2] - no', 't.py::a[x', 't.py::b[1 - 2]'],
  ['test_a (m.C.test_a) ... ok\ntest_b (m.C) ... noise\nERROR: test_b (m.C)', 'test_a (m.C)', 'test_b (m.C)'],
  ['    --- PASS: T/a (0.00s)\n--- FAIL: U (0.1s)\n--- PASS: U (0s)', 'T/a', 'U'],
  ['test_a (m.C) ... warned\ntwice\nok\ntest_b (m.C) ... \nFAIL', 'test_a (m.C)', 'test_b (m.C)'],
  ['test m::a ... ok\ntest m::b ... FAILED', 'm::a', 'm::b'],
  ['test_a ok\ntest_b F    [FAIL]', 'test_a', 'test_b'],
  [
    `{"numTotalTestSuites": cut off\nnoise${JSON.stringify({
      numFailedTestSuites: 1,
      testResults: [
        { assertionResults: [{ fullName: ' cart adds', status: 'passed' }] },
        { assertionResults: [{ fullName: 'cart pays', status: 'failed' }] },
      ],
    })}\r\nDone`,
    'cart adds',
    'cart pays',
  ],
  ['ok 1 - a b\n  not ok 2 - c', 'a b', 'c'],
  [
    '<testcase name="a&lt;1>" classname="p.C"/>\n<testcase classname="p.C" name="b">\n<failure/></testcase>',
    'p.C::a<1>',
    'p.C.b',
  ],
])('results are read from %j', (output, passing, failing) => {
  expect([passing, failing, 'other'].map(statusFinder(parseResults(output)))).toEqual([
    'passed',
    'failed',
    undefined,
  ]);
});

test("a test's name in a JSON report is only a name", () => {
  const fullName = 'reads <testcase name="a"><failure/></testcase> ... ok';
  const testResults = [{ assertionResults: [{ fullName, status: 'pending' }] }];
  expect([...parseResults(JSON.stringify({ numTotalTestSuites: 1, testResults }))]).toEqual([
    [fullName, 'skipped'],
  ]);
});
