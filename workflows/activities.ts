import {
  ActivityCancellationType,
  type ActivityInterfaceFor,
  type ActivityOptions,
  CancellationScope,
  CancelledFailure,
  proxyLocalActivities,
  scheduleActivity,
  workflowInfo,
} from '@temporalio/workflow';
import type { RecordActivities, StepActivities } from '../activities/types.ts';
import type { TaskState } from '../contracts/state.ts';
import { MAX_STEP_HOURS, queueOf, STEP_KINDS, type StepName } from '../contracts/step-kinds.ts';
import type { ModelStepInput, StepInput } from '../contracts/steps.ts';
import { EVALUATION_PREFIX, evaluationQueueOf } from '../contracts/temporal.ts';

/** The activities, to be called once under a summary that the Temporal UI shows. */
export function steps(summary: string, options: ActivityOptions = {}): StepActivities {
  const { workflowId, taskQueue } = workflowInfo();
  const schedule = (name: StepName, args: unknown[]): Promise<unknown> =>
    scheduleActivity(name, args, {
      summary,
      taskQueue: workflowId.startsWith(EVALUATION_PREFIX)
        ? evaluationQueueOf(taskQueue)
        : queueOf(taskQueue, STEP_KINDS[name]),
      startToCloseTimeout: `${MAX_STEP_HOURS[STEP_KINDS[name]]} hours`,
      heartbeatTimeout: '10 seconds',
      cancellationType: ActivityCancellationType.TRY_CANCEL,
      // The activity counts its own tries, since waiting for a turn is a retry too and must not use them up.
      retry: { maximumInterval: '2 minutes' },
      ...options,
    });
  return new Proxy({} as StepActivities, {
    get:
      (_, name: StepName) =>
      (...args: unknown[]) =>
        schedule(name, args),
  });
}

/** With the database down nothing can be recorded, a block included, so these wait until it is back. */
export function records<Activities = RecordActivities>(summary: string): ActivityInterfaceFor<Activities> {
  return proxyLocalActivities<Activities>({
    summary,
    startToCloseTimeout: '30 seconds',
    retry: { maximumInterval: '30 seconds' },
  });
}

/**
 * A result can arrive together with the signal that made it obsolete. Cancelling comes too late for
 * it, so it is dropped here.
 */
export async function unlessInterrupted<T>(result: Promise<T>): Promise<T> {
  const value = await result;
  if (CancellationScope.current().consideredCancelled) throw new CancelledFailure('Interrupted by a command');
  return value;
}

export function stepInput({ id, base, live }: TaskState): StepInput {
  return { taskId: id, baseCommit: base?.commit ?? '', live };
}

export function modelStepInput(state: TaskState): ModelStepInput {
  const { model, budget, promptLimit } = state;
  return { ...stepInput(state), model, budget, promptLimit, correction: null };
}
