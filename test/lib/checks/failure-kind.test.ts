import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { evaluate } from '../../../lib/checks/evaluate.ts';
import { classifyFailure } from '../../../lib/checks/failure-kind.ts';
import { judge } from '../../../lib/evidence/hunks/judge.ts';

// Each file holds what a real runner printed for one test of `double`, with that function in several states.
const OUTPUTS = join(import.meta.dirname, 'outputs');
const KINDS = { assertion: 'test', error: 'test', missing: 'load', absent: 'load' };
/** An error at the top of a script may have come before its test or in it. */
const EXCEPTIONS = { 'node-script.txt error': 'unknown' };
const MARKS = { test: 'tested', load: 'undecided', unknown: 'undecided' };

function runOf(output, exitCode, paths = []) {
  const tree = { entries: new Map(paths.map((path) => [path, {}])), readTexts: async () => new Map() };
  const context = { base: tree, environment: { services: {}, packages: [], setup: [] } };
  const check = { name: 'test', run: 'test', folder: '.', isTest: true };
  const result = { exitCode, output, ending: 'ended', isCut: false, missingServices: [] };
  return evaluate({ context, check, problems: [] }, result, tree);
}

const cases = readdirSync(OUTPUTS).flatMap((name) => {
  const [head, ...parts] = readFileSync(join(OUTPUTS, name), 'utf8').split(/^#### /m);
  const [passing, ...failing] = parts.map((part) => {
    const [, state, code, output] = /^(\w+), exit code (\d+)\n(.*)$/s.exec(part);
    return { state, run: () => runOf(output, Number(code), head.trim().split(' ').slice(1)) };
  });
  return failing.map(({ state, run }) => [
    `${name} ${state}`,
    EXCEPTIONS[`${name} ${state}`] ?? KINDS[state],
    run,
    passing.run,
  ]);
});

test.each(cases)('%s is a failure of the kind "%s"', async (_, kind, failing, passing) => {
  const [without, having] = [await failing(), await passing()];
  expect(having.status).toBe('passed');
  expect(classifyFailure(without, having).kind).toBe(kind);
  expect(judge(without, having).status).toBe(MARKS[kind]);
});

const OLD = 'FAILED test_a.py::test_old - assert False\n';
const pytest = (lines, counts) => runOf(`${lines}${counts} in 0.1s\n`, 1, ['test_a.py', 'test_b.py']);

test('only the tests that ran are named, beside one that cannot load and one that fails anyway', async () => {
  const having = await pytest(OLD, '1 failed, 2 passed');
  const lines = `${OLD}FAILED test_a.py::test_new - assert 1 == 2\nFAILED test_b.py::test_late - ImportError: no\n`;
  expect(classifyFailure(await pytest(lines, '3 failed'), having)).toEqual({
    kind: 'test',
    tests: ['test_a.py::test_new'],
  });
});

test.each([
  ['only the old failure', 'untested', OLD, '1 failed, 2 passed'],
  ['fewer tests', 'undecided', OLD, '1 failed, 1 passed'],
  [
    'a broken fixture',
    'undecided',
    `${OLD}ERROR test_a.py::test_new - KeyError: 1\n`,
    '1 failed, 1 passed, 1 error',
  ],
  [
    'a slow test',
    'undecided',
    `${OLD}FAILED test_a.py::test_new - Failed: Timeout >1s\n`,
    '2 failed, 1 passed',
  ],
])('a run with %s leaves a hunk %s', async (_, status, lines, counts) => {
  expect(judge(await pytest(lines, counts), await pytest(OLD, '1 failed, 2 passed')).status).toBe(status);
});

test.each([
  ['the total is wrong', 'test'],
  ['FAIL: total, expected 4 but got 6', 'test'],
  ['Shop.hs:3:1: error: Variable not in scope: double', 'load'],
  ['shop.xyz(3): unknown word', 'unknown'],
])('a script that prints "%s" fails in the kind "%s"', async (output, kind) => {
  expect(classifyFailure(await runOf(output, 1), await runOf('', 0)).kind).toBe(kind);
});

test('what the code under test cannot call is an error in that code', async () => {
  const output =
    ' FAIL  a.test.js > adds\nTypeError: done is not a function\n ❯ add a.js:2:3\n ❯ a.test.js:4:1\n';
  expect(classifyFailure(await runOf(output, 1, ['a.test.js']), await runOf('', 0)).kind).toBe('test');
});

test('a limit on coverage is no failed test', async () => {
  const without = await runOf('FAIL Required test coverage of 90% not reached\n2 passed in 0.1s\n', 1);
  expect(classifyFailure(without, await runOf('2 passed in 0.1s\n', 0)).kind).toBe('unknown');
});

// Written after Gradle's format, not recorded.
test.each([
  [
    'ShopTest > doubles FAILED\n    java.lang.AssertionError at ShopTest.java:2\n\n1 test completed, 1 failed',
    'test',
  ],
  ['> Task :compileTestJava FAILED\nShopTest.java:2: error: cannot find symbol', 'load'],
])("Gradle's %j is a failure of the kind %s", async (output, kind) => {
  expect(classifyFailure(await runOf(output, 1), await runOf('> Task :test', 0)).kind).toBe(kind);
});
