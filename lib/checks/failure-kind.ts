import type { FailureKind } from '../../contracts/content.ts';
import {
  ASSERTION_ERROR,
  ASSERTS,
  CANNOT_LOAD,
  MAY_BE_A_TOOL,
  NOT_CALLABLE,
  SCRIPT_FRAME,
  TIMED_OUT,
  WRAPPER,
} from '../environment/output/failures.ts';
import { isFailedTest } from '../environment/output/findings.ts';
import { languageOf } from '../syntax/parser.ts';
import { findNew } from './blame.ts';
import { isTestFile } from './near-tests.ts';
import { type CheckRun, distinct, type SourcedFinding, withoutNumbers } from './result.ts';

const MAX_LINE_LENGTH = 1_000;

export interface Failure {
  kind: FailureKind;
  /** The tests that failed in that way, or the files that did not load, where the output names any. */
  tests: string[];
}

/** Why a run without some code fails, in what it does not share with the run that has the code. */
export function classifyFailure(without: CheckRun, having: CheckRun): Failure {
  const lines = newLines(without.output, having.output);
  const says = (sign: RegExp): boolean => lines.some((line) => sign.test(line));
  const isBuildBroken = !!without.failedBuild && !having.failedBuild;
  const lacksExport = says(NOT_CALLABLE) && isCalledByTest(without.output);
  const cannotLoad = isBuildBroken || lacksExport || says(CANNOT_LOAD);
  const [asserts, timesOut] = [says(ASSERTION_ERROR), says(TIMED_OUT)];

  const kindOf = (finding: SourcedFinding): FailureKind => {
    const { message, path, neverRan } = finding;
    const isWholeFile = !isFailedTest(finding);
    // A runner of plain scripts names each by its file, which others do only for one that did not load.
    const isScript = isWholeFile && (!languageOf(path ?? '') || message === 'test failed');
    if (isScript) return cannotLoad ? 'load' : kindOfPlain(languageOf(path ?? '') ? lines : []);
    if (isWholeFile) return 'load';
    if (neverRan) return cannotLoad ? 'load' : 'unknown';
    if (ASSERTION_ERROR.test(message)) return 'test';
    if (CANNOT_LOAD.test(message) || (lacksExport && NOT_CALLABLE.test(message))) return 'load';
    if (TIMED_OUT.test(message)) return 'unknown';
    // Some runners give the error far from the test's name.
    if (message || asserts) return 'test';
    return cannotLoad ? 'load' : timesOut ? 'unknown' : 'test';
  };
  const kindOfPlain = (said: string[]): FailureKind => {
    const own = said.filter((line) => !WRAPPER.test(line));
    if (asserts) return 'test';
    // Node's runner says "not ok" of a file whatever went wrong in it.
    if (own.some((line) => ASSERTS.test(line)) && !without.findings.some(({ test }) => test)) return 'test';
    return own.some((line) => MAY_BE_A_TOOL.test(line)) ? 'unknown' : 'test';
  };

  const named = distinct(findNew(without.findings, having.findings).filter(({ test }) => test !== null));
  for (const kind of ['test', 'load', 'unknown'] as const) {
    const tests = named.filter((finding) => kindOf(finding) === kind).map(({ test }) => test as string);
    if (tests.length > 0) return { kind: isBuildBroken ? 'load' : kind, tests };
  }

  if (cannotLoad) return { kind: 'load', tests: [] };
  if (without.status !== 'failed' || without.wasStopped || timesOut) return { kind: 'unknown', tests: [] };
  // Where tests are counted and no more of them fail, it is something else, such as a limit on coverage.
  if (without.tests || having.tests) {
    const failsMore = (without.tests?.failed ?? 0) > (having.tests?.failed ?? 0);
    return { kind: failsMore ? 'test' : 'unknown', tests: [] };
  }
  return { kind: kindOfPlain(lines), tests: [] };
}

/** Whether it was a test, and not the code under test, that called what is no function. */
function isCalledByTest(output: string): boolean {
  const lines = output.split('\n').map((line) => line.slice(0, MAX_LINE_LENGTH));
  const below = lines.slice(lines.findIndex((line) => NOT_CALLABLE.test(line)));
  const [, path = ''] = SCRIPT_FRAME.exec(below.find((line) => SCRIPT_FRAME.test(line)) ?? '') ?? [];
  return isTestFile(path);
}

function newLines(output: string, other: string): string[] {
  const linesOf = (text: string): string[] =>
    text.split('\n').map((line) => line.slice(0, MAX_LINE_LENGTH).trimEnd());
  const known = new Set(linesOf(other).map(withoutNumbers));
  return linesOf(output).filter((line) => line && !known.has(withoutNumbers(line)));
}
