import type { TestCounts } from '../../../contracts/content.ts';

/** Each summary that a test runner has printed in the output. */
type Runner = (output: string) => TestCounts[];

const NONE: TestCounts = { passed: 0, failed: 0, skipped: 0 };

/** What pnpm, Turborepo and Lerna put before each line of a package's script. */
const SCRIPT_PREFIX = /^\S+[ :]test[\w:-]*: /gm;

const WORDS: Record<keyof TestCounts, RegExp> = {
  passed: /^(pass(ed|ing)?|xpassed)$/i,
  failed: /^(fail(ed|ing|ures?)?|errors?|cancelled|unexpected successes|timed out)$/i,
  skipped: /^(skip(ped|s)?|pending|todo|ignored|xfail(ed)?|incomplete|(known|expected) fail(ures?)?)$/i,
};

const NUMBER_FIRST = /(?<amount>\d+) (?:tests? )?(?<word>(?:known |expected |timed )?[a-z]+)/g;
const WORD_FIRST = /(?<word>(?:(?:un)?expected )?[a-z]+)[:= ] *(?<amount>\d+)/gi;

/** Reads "1 failed, 27 passed" or "failures=1". With a `total`, the tests that it does not mention have passed. */
function tally(text: string, entry: RegExp, total?: string): TestCounts {
  const sumOf = (words: RegExp): number =>
    [...text.matchAll(entry)].reduce(
      (sum, { groups }) => sum + (words.test(groups?.word ?? '') ? Number(groups?.amount) : 0),
      0,
    );
  const [failed, skipped] = [sumOf(WORDS.failed), sumOf(WORDS.skipped)];
  const passed = total === undefined ? sumOf(WORDS.passed) : Math.max(0, Number(total) - failed - skipped);
  return { passed, failed, skipped };
}

function summaries(pattern: RegExp, entry: RegExp): Runner {
  return (output) =>
    [...output.matchAll(pattern)].map((match) => tally(match[0], entry, match.groups?.total));
}

/** For runners that print a line or a letter for each test, and no sum. */
function marks(output: string, patterns: Record<keyof TestCounts, RegExp>): TestCounts[] {
  const timesOf = (pattern: RegExp): number => output.match(pattern)?.length ?? 0;
  const { passed, failed, skipped } = patterns;
  return [{ passed: timesOf(passed), failed: timesOf(failed), skipped: timesOf(skipped) }];
}

const go: Runner = (output) =>
  /^=== RUN /m.test(output)
    ? marks(output, { passed: /^--- PASS: /gm, failed: /^--- FAIL: /gm, skipped: /^--- SKIP: /gm })
    : [];

/** AVA leaves out how many passed if any failed. */
const ava: Runner = (output) => {
  const sums = output.match(/^ +([✔✖] )?\d+ (tests? (passed|failed|skipped|todo)|known failures?)$/gm);
  if (!sums) return [];
  const counts = tally(sums.join(), NUMBER_FIRST);
  return [{ ...counts, passed: counts.passed || (output.match(/^ {2}✔ /gm)?.length ?? 0) }];
};

const ctest: Runner = (output) => {
  const skipped = output.match(/^\s+\d+ - .* \(Skipped\)/gm)?.length ?? 0;
  return [...output.matchAll(/^\d+% tests passed(?:, (\d+) tests? failed)? out of (\d+)/gm)].map(
    ([, failed = 0, total]) => ({
      passed: Math.max(0, Number(total) - Number(failed) - skipped),
      failed: Number(failed),
      skipped,
    }),
  );
};

const googleTest: Runner = (output) => {
  const lines = output.match(/^\[ +(PASSED|FAILED|SKIPPED) +\] \d+ tests?\b/gm);
  return lines ? [tally(lines.join().replaceAll(']', ''), WORD_FIRST)] : [];
};

const RUNNERS: Runner[] = [
  // pytest
  summaries(
    /^(?:=+ )?\d+ (?:x?passed|x?failed|skipped|deselected|errors?|warnings?)(?:, \d+ [a-z ]+)* in [\d.]+(?:s| seconds)\b/gm,
    NUMBER_FIRST,
  ),
  // unittest and Django
  summaries(/^Ran (?<total>\d+) tests? in [\d.]+s\s+(?:OK|FAILED|NO TESTS RAN).*/gm, WORD_FIRST),
  // Jest and Vitest
  summaries(/^(?:Tests: +\d.* total| +Tests +\d.*\(\d+\))$/gm, NUMBER_FIRST),
  // Mocha
  summaries(/^ +\d+ passing\b.*(?:\n +\d+ (?:pending|failing)$)*/gm, NUMBER_FIRST),
  // Node's runner, tape and node-tap
  summaries(/^[#ℹ] tests \d+(?:\n[#ℹ] [a-z]+ +\d+$)+|^# \{ total: \d+.*/gm, WORD_FIRST),
  // Bun
  summaries(/^ *\d+ pass(?:\n *\d+ (?:skip|todo|fail)$)+/gm, NUMBER_FIRST),
  // Cargo, nextest and Deno
  summaries(
    /^(?:test result: \w+\.|(?:ok|FAILED) \|| +Summary \[.*\] \d+ tests? run:) \d+ passed.*/gm,
    NUMBER_FIRST,
  ),
  // Maven's sum for a module
  summaries(/^(?:\[\w+\] )?Tests run: (?<total>\d+)(?:, \w+: \d+)+$/gm, WORD_FIRST),
  // Gradle, which counts only if a test fails; Jasmine, RSpec and Minitest
  summaries(/^(?<total>\d+) (?:tests? completed|specs?|examples?|runs), \d+ .*/gm, NUMBER_FIRST),
  // PHPUnit
  summaries(/^(?:OK \(|Tests: )(?<total>\d+)(?: tests?, \d+ assertions?\)|, Assertions: .*)/gm, WORD_FIRST),
  // dotnet and Automake
  summaries(/^(?:Passed|Failed)! +- Failed:.*|^# TOTAL: \d+(?:\n# [A-Z]+: +\d+$)+/gm, WORD_FIRST),
  ava,
  go,
  googleTest,
];

const plainTap: Runner = (output) =>
  /^1\.\.\d+/m.test(output)
    ? marks(output, {
        passed: /^ok \d+\b(?!.*# (SKIP|TODO))/gim,
        failed: /^not ok \d+\b(?!.*# TODO)/gim,
        skipped: /^(not )?ok \d+\b.*# (SKIP|TODO)/gim,
      })
    : [];

/** With `-qq`, pytest prints only its progress. */
const quietPytest: Runner = (output) => {
  const progress = output.match(/^[.FEsxX]+(?= +\[ *\d+%\]$)/gm)?.join('');
  return progress ? marks(progress, { passed: /[.X]/g, failed: /[FE]/g, skipped: /[sx]/g }) : [];
};

const FOUND_NO_TESTS =
  /^(?:=+ |\[\w+\] |error: | +Tests +)?(?:no tests?(?: files)?(?: were)? (?:ran|found|to run|specified|yet)\b|no tests\.?$|Tests are skipped)|^Error: no test specified|Couldn.t find any files to test|\[no test(?: files|s to run)\]$|^> Task \S*:test NO-SOURCE/im;
/** Go and Gradle do not count the tests of a package that has some. */
const RAN_UNCOUNTED_TESTS =
  /^(?:ok|FAIL)\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*\[no tests to run\])|^> Task \S*:\w*[tT]est(?: UP-TO-DATE| FROM-CACHE| FAILED)?$/m;

const saysNone: Runner = (output) =>
  FOUND_NO_TESTS.test(output) && !RAN_UNCOUNTED_TESTS.test(output) ? [NONE] : [];

/** The counts of each run of tests in a command's output. Empty if the output gives none. */
export function readTestRuns(output: string): TestCounts[] {
  const text = output.replace(/\r$/gm, '').replace(SCRIPT_PREFIX, '');
  // CTest repeats the output of the programs that it runs, and other runners add a sum to their TAP.
  for (const runners of [[ctest], RUNNERS, [plainTap, quietPytest], [saysNone]]) {
    const runs = runners.flatMap((runner) => runner(text));
    if (runs.length > 0) return runs;
  }
  return [];
}

export function sumOfRuns(runs: TestCounts[]): TestCounts | undefined {
  const sum = (kind: keyof TestCounts): number => runs.reduce((total, run) => total + run[kind], 0);
  return runs.length > 0
    ? { passed: sum('passed'), failed: sum('failed'), skipped: sum('skipped') }
    : undefined;
}
