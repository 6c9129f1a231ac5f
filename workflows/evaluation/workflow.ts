import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  ChildWorkflowFailure,
  condition,
  continueAsNew,
  defineSignal,
  setHandler,
  startChild,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { EvaluationActivities } from '../../activities/types.ts';
import { inlineText } from '../../contracts/markdown.ts';
import { WORKFLOW_TYPE } from '../../contracts/temporal.ts';
import { count } from '../../contracts/wording.ts';
import { records } from '../activities.ts';
import { historyIsLong } from '../history.ts';

/** A timer runs on while no worker does. Waiting in slices lets an outage cost one slice at most. */
const SLICES = 10;

interface Run {
  /** The first trial that this run has not come to. */
  next: number;
  /** Trials that met an obstacle of their own, and the last such obstacle. */
  skipped: { trials: number; reason: string };
  /** Why no more trials are to start. */
  stopped: string | null;
  isCancelled: boolean;
}

const record = (summary: string) => records<EvaluationActivities>(summary);

/** Runs the real task workflow for each instance, model and strategy, a few at a time. */
export function evaluationWorkflow(carried?: Run): Promise<void> {
  const run = carried ?? { next: 0, skipped: { trials: 0, reason: '' }, stopped: null, isCancelled: false };
  const cancel = (): void => void Object.assign(run, { stopped: 'It was cancelled.', isCancelled: true });
  setHandler(defineSignal('cancel'), cancel);
  CancellationScope.current().cancelRequested.catch(cancel);

  return CancellationScope.nonCancellable(async () => {
    const { trials, parallel, timeLimitMs } = await record('Find the trials that are left').planTrials(
      run.next,
    );
    const isDone = trials.length === 0;

    const takeTrials = async (): Promise<void> => {
      while (!run.stopped && !historyIsLong()) {
        const number = trials.shift();
        if (number === undefined) return;
        run.next = number + 1;
        await runTrial(run, number, timeLimitMs);
      }
    };
    await Promise.all(Array.from({ length: parallel }, takeTrials));

    if (!isDone && !run.stopped) return continueAsNew<typeof evaluationWorkflow>(run);
    const { skipped } = run;
    const shortfall =
      skipped.trials > 0
        ? `${count(skipped.trials, 'trial')} could not run. The last: ${skipped.reason}`
        : null;
    await record('Record the end').closeEvaluation(isDone ? shortfall : run.stopped);
  });
}

async function runTrial(run: Run, number: number, timeLimitMs: number): Promise<void> {
  try {
    let attempt = await runTask(run, number, timeLimitMs);
    if (attempt.hasTimedOut && !run.isCancelled) attempt = await runTask(run, number, 2 * timeLimitMs);
    if (run.isCancelled) return;

    const obstacle = await record(`Record trial ${number}`).closeTrial(
      number,
      attempt.taskId,
      attempt.hasTimedOut,
    );
    if (obstacle?.stopsAll) run.stopped ??= obstacle.reason;
    else if (obstacle) run.skipped = { trials: run.skipped.trials + 1, reason: obstacle.reason };
  } catch (error) {
    const cause = error instanceof ActivityFailure ? error.cause : error;
    if (!(cause instanceof ApplicationFailure)) throw error;
    run.stopped ??= cause.message;
  }
}

async function runTask(
  run: Run,
  number: number,
  timeLimitMs: number,
): Promise<{ taskId: string; hasTimedOut: boolean }> {
  const taskId = `${workflowInfo().workflowId}-${number}-${uuid4().slice(0, 6)}`;
  const subject = await record(`Open trial ${number}`).openTrial(number, taskId);
  const child = await startChild(WORKFLOW_TYPE, {
    workflowId: taskId,
    staticSummary: inlineText(subject),
    parentClosePolicy: 'REQUEST_CANCEL',
  });

  let hasEnded = false;
  const ended = child
    .result()
    .catch((error) => (error instanceof ChildWorkflowFailure ? undefined : Promise.reject(error)))
    .finally(() => {
      hasEnded = true;
    });
  const isOver = (): boolean => hasEnded || run.isCancelled;
  for (let slice = 0; slice < SLICES && !isOver(); slice++)
    await condition(isOver, Math.ceil(timeLimitMs / SLICES));

  const hasTimedOut = !isOver();
  const reason = hasTimedOut ? 'Its time ran out.' : 'The evaluation was cancelled.';
  // The task may end just before the signal reaches it.
  if (!hasEnded) await child.signal('cancel', { actor: 'evaluation', reason }).catch(() => {});
  await ended;
  return { taskId, hasTimedOut };
}
