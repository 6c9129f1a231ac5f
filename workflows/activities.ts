import {
  ActivityCancellationType,
  type ActivityInterfaceFor,
  type ActivityOptions,
  CancellationScope,
  CancelledFailure,
  proxyActivities,
  proxyLocalActivities,
  workflowInfo,
} from '@temporalio/workflow';
import type { RecordActivities, StepActivities } from '../activities/types.ts';
import type { TaskSetup, TaskState } from '../contracts/state.ts';
import type { ModelStepInput, StepInput } from '../contracts/steps.ts';
import { EVALUATION_PREFIX, evaluationQueueOf } from '../contracts/temporal.ts';

/** The activities, to be called once under a summary that the Temporal UI shows. */
export function steps(
  state: { setup: Pick<TaskSetup, 'tries'> },
  summary: string,
  options: ActivityOptions = {},
): StepActivities {
  const { workflowId, taskQueue } = workflowInfo();
  return proxyActivities<StepActivities>({
    summary,
    taskQueue: workflowId.startsWith(EVALUATION_PREFIX) ? evaluationQueueOf(taskQueue) : taskQueue,
    // Each step has its own, shorter limits. A dead worker is noticed by the heartbeat.
    startToCloseTimeout: '12 hours',
    heartbeatTimeout: '10 seconds',
    cancellationType: ActivityCancellationType.TRY_CANCEL,
    retry: { maximumInterval: '2 minutes', maximumAttempts: state.setup.tries },
    ...options,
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
