import { countLostTests, findNew } from '../../checks/blame.ts';
import { classifyFailure } from '../../checks/failure-kind.ts';
import type { CheckRun } from '../../checks/result.ts';

export type Mark = { status: 'tested' | 'untested' } | { status: 'undecided' | 'untried'; reason: string };

export const undecided = (reason: string): Mark => ({ status: 'undecided', reason });
export const untried = (reason: string): Mark => ({ status: 'untried', reason });

/** Whether a run on the whole change is one that a new failure would stand out from. */
export function isSoundControl({ status, tests, findings, wasStopped, hasGivenUp }: CheckRun): boolean {
  if (status !== 'failed') return status === 'passed';
  if (wasStopped || hasGivenUp) return false;
  return tests ? tests.passed > 0 : findings.length > 0 && findings.every(({ test }) => test);
}

/** A narrowed command may select nothing and still exit with 0. Go counts its tests only with `-v`. */
export function hasPassedATest({ tests, output }: CheckRun): boolean {
  return tests ? tests.passed > 0 : /^ok\s+\S+\s+\S+$/m.test(output);
}

/** What a run with one hunk undone says of that hunk, beside the same run on the whole change. */
export function judge(run: CheckRun, control: CheckRun): Mark {
  if (run.obstacle) return untried(run.summary);
  if (run.wasStopped) return undecided('The tests do not finish without it.');

  const failsAnew =
    (run.failedBuild && !control.failedBuild) ||
    run.status === 'skipped' ||
    (run.status === 'failed' &&
      (control.status === 'passed' ||
        (run.tests?.failed ?? 0) > (control.tests?.failed ?? 0) ||
        findNew(run.findings, control.findings).some(({ test }) => test) ||
        !isSoundControl(run)));
  if (!failsAnew) {
    const hasLostTests = countLostTests(control, run) > 0 || (control.tests && !run.tests);
    return hasLostTests ? undecided('Fewer tests run without it.') : { status: 'untested' };
  }

  const { kind } = classifyFailure(run, control);
  if (kind === 'test') return { status: 'tested' };
  if (kind === 'load') return undecided('The code or its tests do not build or load without it.');
  return undecided(
    run.status === 'skipped'
      ? 'No test ran without it.'
      : 'The check fails without it, but no test was seen to fail.',
  );
}
