import { expect, test } from 'vitest';
import { describeFinding } from '../../../../contracts/wording.ts';
import { parseFindings } from '../../../../lib/environment/output/findings.ts';

const PATHS = new Map(
  ['app/a.ts', 'app/my file.js', 'app/a.py', 'app/a.go', 'lib/src/a.rs', 'app/A.java', 'app/a.kt'].map(
    (path) => [path, {}],
  ),
);

test.each([
  [
    'tsc',
    "a.ts(3,7): error TS2322: Not a 'string'.\r\n  More words.",
    ["app/a.ts:3: error TS2322: Not a 'string'."],
  ],
  [
    'ESLint',
    '\napp/my file.js\n  1:1  error    Undefined  no-undef\n  2:1  warning  Unused  no-unused\n\n✖ 2 problems',
    ['app/my file.js:1: error Undefined no-undef'],
  ],
  [
    'Biome',
    '::error title=lint/x,file=a.ts,line=4,endLine=4,col=1,endColumn=9::No debugger.',
    ['app/a.ts:4: No debugger.'],
  ],
  [
    'Biome at a terminal',
    'a.ts:4:1 lint/suspicious/noDebugger  FIXABLE  ━━━━\na.ts format ━━━━',
    ['app/a.ts:4: lint/suspicious/noDebugger', 'app/a.ts: format'],
  ],
  ['Prettier', '[warn] my file.js\n[warn] Code style issues found.', ['app/my file.js: is not formatted']],
  ['ruff', 'F401 [*] `os` is unused\n --> a.py:1:8\n  |', ['app/a.py:1: F401 [*] `os` is unused']],
  [
    'mypy',
    'a.py:2: error: Bad  [return-value]\na.py:2: note: See the docs',
    ['app/a.py:2: error: Bad [return-value]'],
  ],
  [
    'pytest',
    'a.py:9: in test_a\nE   assert 0\nFAILED a.py::test_a[x y] - assert 0',
    ['app/a.py: a.py::test_a[x y]: assert 0'],
  ],
  ['unittest', 'FAIL: test_a (shop.tests.Cart.test_a)', ['test_a (shop.tests.Cart.test_a)']],
  [
    'gofmt and go vet',
    'a.go\n# shop\nvet: ./a.go:6:2: undefined: x',
    ['app/a.go: is not formatted', 'app/a.go:6: undefined: x'],
  ],
  ['go test', '--- FAIL: TestA (0.00s)\n    a.go:5: got 1', ['TestA: a.go:5: got 1']],
  [
    'cargo, from another folder',
    'src/a.rs:2:5: error[E0308]: mismatched\ntest tests::a ... FAILED',
    ['lib/src/a.rs:2: error[E0308]: mismatched', 'tests::a'],
  ],
  [
    'Maven',
    '[ERROR] app/A.java:[3,36] no symbol\n[ERROR] app/A.java:[3,36] no symbol\n[ERROR]   ATest.adds:12 expected 1',
    ['app/A.java:3: no symbol', 'ATest.adds: expected 1'],
  ],
  ['kotlinc', 'e: app/a.kt:3:5 Unresolved reference', ['app/a.kt:3: Unresolved reference']],
  [
    'Vitest',
    ' FAIL  a.ts > cart > adds\nAssertionError: no',
    ['app/a.ts: a.ts > cart > adds: AssertionError: no'],
  ],
  ['Jest', '  ● cart › adds\n\n    expected 1\n  ● Console', ['cart › adds: expected 1']],
  [
    'Jest, for a file that does not load',
    'FAIL a.ts\n  ● Test suite failed to run\n\n    No module',
    ['app/a.ts: app/a.ts: No module'],
  ],
  ["Node's runner", 'not ok 2 - adds\nnot ok 3 - later # TODO\n✖ subtracts (1.2ms)', ['adds', 'subtracts']],
  [
    "Node's runner, with a suite",
    "    not ok 1 - adds\n      ---\n      error: 'no'\n      ...\nnot ok 1 - cart\n  ---\n  failureType: 'subtestsFailed'\n  ...",
    ['adds: no'],
  ],
  ["Node's other reporter", '  ✖ adds (1ms)\n✖ cart (2ms)\n✖ failing tests:\n✖ adds (1ms)', ['adds']],
  [
    'Jest, with its summary',
    '  ● adds\n\n    no\nSummary of all failing tests\n  ● adds\n\n    no',
    ['adds: no'],
  ],
  [
    'go test -v',
    '=== RUN   TestA\n    a.go:5: got 1\n--- FAIL: TestA (0.00s)\n=== RUN   TestB',
    ['TestA: a.go:5: got 1'],
  ],
  ['Bun', '(pass) cart > adds [0.08ms]\n(fail) cart > sums [8.22ms]', ['cart > sums']],
  ['AVA', '  ✔ adds\n  ✘ [fail]: sums Error thrown in test', ['sums: Error thrown in test']],
  ['CTest', 'The following tests FAILED:\n\t  2 - sums (Failed)', ['sums: Failed']],
  ['GoogleTest', '[  FAILED  ] Cart.Sums (0 ms)\n[  FAILED  ] Cart.Sums', ['Cart.Sums']],
  [
    'a log that only looks like findings',
    '12:30:01: started\nhttp://localhost:80: refused\n/usr/lib/x.py:3: old',
    [],
  ],
])('%s', (_tool, output, expected) => {
  expect(parseFindings(output, PATHS, 'app').errors.map(describeFinding)).toEqual(expected);
});
