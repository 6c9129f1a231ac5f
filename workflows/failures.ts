import {
  ActivityFailure,
  ApplicationFailure,
  ChildWorkflowFailure,
  isCancellation,
} from '@temporalio/workflow';
import type { Blocked } from '../contracts/task.ts';
import { BLOCKING_FAILURE } from '../contracts/temporal.ts';

export function blockingFailure(blocked: Blocked): ApplicationFailure {
  return ApplicationFailure.nonRetryable(blocked.reason, BLOCKING_FAILURE, blocked);
}

/** Any other error is a bug in the workflow's own code. It is thrown again, so Temporal retries until that is fixed. */
export function blockedBy(error: unknown): Blocked {
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (cause instanceof ApplicationFailure && cause.type === BLOCKING_FAILURE)
    return cause.details?.[0] as Blocked;
  if (error instanceof ChildWorkflowFailure) {
    const reason = `The workflow ${error.execution.workflowId} did not finish: ${error.cause?.message ?? error.message}`;
    return { code: 'step-lost', reason, advice: 'Resume to run its steps again.' };
  }
  if (!(error instanceof ActivityFailure)) throw error;

  return {
    code: 'step-lost',
    reason: `The step ${error.activityType} did not finish: ${error.cause?.message ?? error.message}`,
    advice: "Check the worker's log, and that it has memory enough.",
  };
}

/** For a step that the task can do without. */
export function orElse<T, Fallback>(step: Promise<T>, fallback: Fallback): Promise<T | Fallback> {
  return step.catch((error) =>
    error instanceof ActivityFailure && !isCancellation(error) ? fallback : Promise.reject(error),
  );
}
