import {
  ActivityFailure,
  CancellationScope,
  condition,
  isCancellation,
  workflowInfo,
} from '@temporalio/workflow';
import type { TaskState } from '../../contracts/state.ts';
import { backgroundQueueOf } from '../../contracts/temporal.ts';
import { stepInput, steps } from '../activities.ts';
import type { Task } from './task.ts';
import { setWarmedUp } from './transitions.ts';

/** Runs the set-up and the base's checks while people read the files and the plan. The task never waits for it. */
export async function warmUpInBackground(task: Task): Promise<never> {
  const { state } = task;
  for (;;) {
    await condition(() => isDue(state));
    const [target, input] = [targetOf(state), { ...stepInput(state), chosen: state.checks }];
    const taskQueue = backgroundQueueOf(workflowInfo().taskQueue);
    const scope = new CancellationScope();
    let hasEnded = false;
    const running = scope
      .run(() => steps('Set up and check the base ahead of time', { taskQueue }).warmUp(input))
      .catch((error) =>
        error instanceof ActivityFailure || isCancellation(error) ? undefined : Promise.reject(error),
      )
      .finally(() => {
        hasEnded = true;
      });

    // It goes on into the code stage, which would only have to start the same work again.
    const isUnwanted = (): boolean =>
      state.status === 'done' || !!state.live.code || state.base?.commit !== input.baseCommit;
    await condition(() => hasEnded || isUnwanted());
    if (!hasEnded) scope.cancel();
    await running;
    setWarmedUp(task, target);
  }
}

function targetOf({ base, live }: TaskState): string {
  return `${base?.commit} ${live.files} ${live.plan}`;
}

function isDue(state: TaskState): boolean {
  const { warmUp, setup, stage, status, live } = state;
  const gatesAhead = { files: ['files', 'plan'], plan: ['plan'] }[stage as string] ?? [];
  return (
    !!warmUp &&
    status !== 'done' &&
    !!live.files &&
    !live.code &&
    setup.review.some((gate) => gatesAhead.includes(gate)) &&
    warmUp.last !== targetOf(state)
  );
}
