import { isCancellation } from '@temporalio/workflow';
import type { AttemptReview } from '../../../contracts/state.ts';
import type { AgentProgress } from '../../../contracts/steps.ts';
import { isQuestion } from '../../../contracts/task.ts';
import { count } from '../../../contracts/wording.ts';
import { unlessInterrupted } from '../../activities.ts';
import { blockedBy } from '../../failures.ts';
import { keepReviewSession, updateAttempt } from '../draft.ts';
import type { Task } from '../task.ts';
import { runChild } from './agent.ts';
import type { Checked } from './attempts.ts';
import type { Coder } from './coders.ts';

/** Has a model review an attempt, once. If it cannot, the attempt keeps the reason, and the work goes on. */
export async function review(task: Task, attempt: Checked, mostSteps: number): Promise<AttemptReview> {
  if (attempt.review) return attempt.review;
  const outcome = await converse(task, attempt, mostSteps).catch((error) =>
    isCancellation(error) ? Promise.reject(error) : { problem: blockedBy(error).reason },
  );
  keepReviewSession(task, undefined);
  updateAttempt(task, attempt, { review: outcome });
  if ('problem' in outcome)
    task.note('note', `The change goes on with no model's review: ${outcome.problem}`);
  return outcome;
}

async function converse(task: Task, { change, verdict }: Checked, mostSteps: number): Promise<AttemptReview> {
  const { state } = task;
  // The reviewing model may be another, so the size that suits it is not the task's.
  let { promptLimit } = state;
  for (;;) {
    const job = { role: 'review', amends: change, checked: verdict.report, promptLimit } as const;
    const progress: AgentProgress = await unlessInterrupted(
      runChild(task, job, state.draft.reviewSession, mostSteps),
    );
    keepReviewSession(task, progress.session);
    if (progress.result) return { blob: progress.result, objections: progress.objections ?? 0 };
    const problem = progress.fallback ?? progress.blocked?.reason;
    if (problem) return { problem };
    promptLimit = progress.promptLimit ?? promptLimit;
  }
}

/** Gives the coder a review's objections. Only its question holds the task up, since there is a change to show already. */
export async function sendBack(
  task: Task,
  coder: Coder,
  { change }: Checked,
  { blob, objections }: { blob: string; objections: number },
): Promise<string | undefined> {
  try {
    return await coder(task, { amends: change, report: blob, isReview: true });
  } catch (error) {
    if (isCancellation(error) || isQuestion(blockedBy(error))) throw error;
    task.note(
      'note',
      `The coder could not work on the review's ${count(objections, 'objection')}: ${blockedBy(error).reason}`,
    );
    return undefined;
  }
}
