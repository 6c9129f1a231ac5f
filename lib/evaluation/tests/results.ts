import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';

export type TestStatus = 'passed' | 'failed' | 'skipped';
export type TestResults = Map<string, TestStatus>;

/** How runners print one test's result. */
const LINES = [
  // pytest -rA
  /^(?<status>PASSED|XPASS) (?<test>\S+::.+)$/,
  /^(?<status>FAILED|ERROR|XFAIL) (?<test>\S+::[^\s[]+(?:\[.*?\])?)(?: - .*)?$/,
  // Cargo
  /^test (?<test>.+) \.\.\. (?<status>ok|FAILED|ignored)/,
  // unittest -v, and so Django
  /^(?<test>.+?) \.\.\. (?<status>ok|FAIL|ERROR|skipped|expected failure)\b/,
  /^(?<status>FAIL|ERROR): (?<test>\w+ \([\w.]+\))/,
  // go test -v
  /^\s*--- (?<status>PASS|FAIL|SKIP): (?<test>\S+)/,
  // SymPy's bin/test --verbose
  /^(?<test>test_\w+) (?<status>ok|F|E|f)(?:\s+\[(?:OK|FAIL)\])?$/,
  // TAP
  /^\s*(?:not )?ok \d+ (?:- )?(?<test>.+?) # (?<status>SKIP|TODO)/i,
  /^\s*(?<status>ok|not ok) \d+ (?:- )?(?<test>.+)$/,
];

/** unittest prints a test's name, then whatever the test prints, and only then its result. */
const INTERRUPTED =
  /( \.\.\. )(?!(?:ok|FAIL|FAILED|ERROR|expected failure)$|skipped|ignored)(?:(?! \.\.\. )[\s\S]){1,20000}?^(ok|FAIL|ERROR)$/gm;

const PASSED = /^(PASS|PASSED|XPASS|XFAIL|passed|ok|f|expected failure)$/;
const SKIPPED = /^(skip|skipped|ignored|todo|pending|disabled)$/i;
const LONGEST_LINE = 2_000;

/** JUnit's XML comes among other output, as when a command ends by printing its reports. */
const TEST_CASE = /<testcase\s((?:"[^"]*"|[^">])*?)(?:\/>|>(.*?)<\/testcase>)/gs;
const ENTITIES: Record<string, string> = { lt: '<', gt: '>', quot: '"', apos: "'", amp: '&' };

/** Jest and Vitest print this report on one line. */
const JSON_REPORT = /\{"num(?:Failed|Total)TestSuites":[^\n]*/g;
const assertionSchema = z.object({ fullName: z.string().trim(), status: z.string() });
const reportSchema = z.object({
  testResults: z.array(z.object({ assertionResults: z.array(assertionSchema) })),
});

function assertionsIn(report: string): z.infer<typeof assertionSchema>[] {
  try {
    return reportSchema.parse(JSON.parse(report)).testResults.flatMap((file) => file.assertionResults);
  } catch {
    return [];
  }
}

function statusOf(word: string): TestStatus {
  return PASSED.test(word) ? 'passed' : SKIPPED.test(word) ? 'skipped' : 'failed';
}

/** Reads each test's result from what a runner printed. A test that is named twice has failed if either did. */
export function parseResults(output: string): TestResults {
  const results: TestResults = new Map();
  const note = (test: string, status: TestStatus): unknown =>
    results.get(test) === 'failed' || results.set(test, status);

  for (const { fullName, status } of (output.match(JSON_REPORT) ?? []).flatMap(assertionsIn))
    note(fullName, statusOf(status));

  const text = stripVTControlCharacters(output.replace(JSON_REPORT, '')).replace(INTERRUPTED, '$1$2');
  for (const line of text.split(/\r?\n/).filter(({ length }) => length <= LONGEST_LINE)) {
    const { test, status = '' } =
      LINES.map((pattern) => pattern.exec(line.trimEnd())?.groups).find(Boolean) ?? {};
    if (test) note(test, statusOf(status));
  }
  for (const [, attributes = '', body = ''] of text.matchAll(TEST_CASE)) {
    const read = (name: string): string | undefined =>
      new RegExp(`(?:^|\\s)${name}="([^"]*)"`)
        .exec(attributes)?.[1]
        ?.replace(/&(\w+);/g, (whole, entity) => ENTITIES[entity] ?? whole);
    const verdict = body.replace(/<system-(out|err)>.*?<\/system-\1>/gs, '');
    const status = /<(failure|error)\b/.test(verdict)
      ? 'failed'
      : /<skipped\b/.test(verdict)
        ? 'skipped'
        : 'passed';
    note([read('classname'), read('name')].filter(Boolean).join('::'), status);
  }
  return results;
}

/** Finds results under the other names that data sets give tests. */
export function statusFinder(results: TestResults): (test: string) => TestStatus | undefined {
  const aliases: TestResults = new Map();
  for (const [test, status] of results) {
    const names = [
      // SWE-bench cuts pytest's names at the first blank.
      test.includes('::') ? test.split(' ')[0] : undefined,
      test.replace(/^(\w+) \((.+)\.\1\)$/, '$1 ($2)'),
      ...['.', '#'].map((separator) => test.replace('::', separator)),
    ];
    for (const name of names) if (name && aliases.get(name) !== 'failed') aliases.set(name, status);
  }
  return (test) => results.get(test) ?? aliases.get(test);
}
