import { isCancellation, patched } from '@temporalio/workflow';
import type { StopReason } from '../../../contracts/content.ts';
import type { Attempt, Verdict } from '../../../contracts/state.ts';
import type { Proposal } from '../../../contracts/steps.ts';
import { stepInput, steps, unlessInterrupted } from '../../activities.ts';
import { blockedBy, orElse } from '../../failures.ts';
import { updateAttempt } from '../draft.ts';
import { ancestryOf } from '../state.ts';
import type { Task } from '../task.ts';

export type Checked = Readonly<Attempt & { verdict: Verdict }>;

/** Checks the draft's attempts that have not been checked yet. */
export async function checkAll(task: Task): Promise<Checked[]> {
  const { state } = task;
  const { attempts, sender } = state.draft;
  for (const [index, attempt] of attempts.entries()) {
    if (attempt.verdict) continue;
    const input = {
      ...stepInput(state),
      change: attempt.change,
      parents: ancestryOf(state).parents,
      chosen: state.checks,
      isFromPerson: !!sender,
    };
    updateAttempt(
      task,
      attempt,
      await unlessInterrupted(steps(`Check attempt ${index + 1}`).runChecks(input)),
    );
  }
  return attempts as Checked[];
}

export async function prove(task: Task, attempt: Checked): Promise<void> {
  const { state } = task;
  const { tests, hasReproducer } = attempt.verdict;
  if (attempt.evidence || !(tests || hasReproducer)) return;
  const summary = `Look for a test that attempt ${state.draft.attempts.indexOf(attempt) + 1} fixes`;
  const evidence = await unlessInterrupted(
    steps(summary).proveChange({ ...stepInput(state), change: attempt.change, tests }),
  );
  updateAttempt(task, attempt, { evidence });
}

/** Finds out which hunks a test protects. If that fails, a second call only lists them, with the reason. */
async function testHunks(task: Task, attempt: Checked): Promise<void> {
  const { state } = task;
  if (attempt.protection || state.setup.evaluation || !patched('test-hunks')) return;
  const { tests, milliseconds, rerun } = attempt.verdict;
  const input = { ...stepInput(state), change: attempt.change, tests, milliseconds, rerun };
  const trying = steps('Look for lines that no test protects')
    .testHunks(input)
    .catch((error) => {
      if (isCancellation(error)) throw error;
      return steps('List the lines that were not tried').testHunks({
        ...input,
        failure: blockedBy(error).reason,
      });
    });
  updateAttempt(task, attempt, { protection: await unlessInterrupted(orElse(trying, undefined)) });
}

/** The gate opens without them if the step fails. */
async function takeScreenshots(task: Task, attempt: Checked): Promise<void> {
  const { state } = task;
  if (!attempt.verdict.hasPages || attempt.screenshots || state.setup.evaluation) return;
  const taking = steps('Take screenshots').takeScreenshots({ ...stepInput(state), change: attempt.change });
  updateAttempt(task, attempt, { screenshots: await unlessInterrupted(orElse(taking, undefined)) });
}

/** Below zero if less is wrong with the first. */
export function compareVerdicts(a: Verdict, b: Verdict): number {
  return (
    a.syntaxErrors - b.syntaxErrors ||
    // A check that no longer runs has not been fixed.
    a.failed + a.skipped - (b.failed + b.skipped) ||
    a.skipped - b.skipped ||
    (a.partial ?? 0) - (b.partial ?? 0) ||
    a.findings - b.findings
  );
}

/** Puts an attempt forward. `ifFailing` says why the work stops although its checks fail. */
export async function propose(task: Task, attempt: Checked, ifFailing: StopReason): Promise<Proposal> {
  const { draft, setup } = task.state;
  await prove(task, attempt);
  await testHunks(task, attempt);
  await takeScreenshots(task, attempt);
  const { failed, skipped } = attempt.verdict;
  return {
    kind: 'code',
    attempts: draft.attempts,
    chosen: draft.attempts.indexOf(attempt),
    stopReason: failed > 0 ? ifFailing : skipped > 0 ? 'incomplete' : 'passed',
    parents: ancestryOf(task.state).parents,
    strategy: draft.agent.hasFallenBack ? 'hula' : setup.strategy,
  };
}
