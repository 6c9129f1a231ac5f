import { records, steps, unlessInterrupted } from '../activities.ts';
import { orElse } from '../failures.ts';
import type { Task } from './task.ts';
import { setBase, setBaseBehind, setWarmedUp } from './transitions.ts';

export async function pinBase(task: Task): Promise<void> {
  const { baseRef } = task.state.setup;
  const { needsWarmUp, ...base } = await unlessInterrupted(
    steps('Read the repository and pin the base').prepareRepository({ baseRef }),
  );
  const name = baseRef ?? base.branch ?? 'HEAD';
  setBase(task, base, base.commit.startsWith(name) ? 'commit' : `${name} at`);
  // Histories from before the warm-up lack this, and so replay without one.
  if (needsWarmUp) setWarmedUp(task, null);
}

/** Finds out how far the base has fallen behind. A slow remote is not waited for. */
export async function measureBase(task: Task): Promise<void> {
  const { base } = task.state;
  if (!base?.branch) return;

  // The usual answer takes no trip through a task queue.
  if (
    task.hasChange('local-base-check') &&
    (await unlessInterrupted(records('See if the base is current').isBaseCurrent(base)))
  )
    return setBaseBehind(task, 0);

  const quickly = { startToCloseTimeout: '20 seconds', retry: { maximumAttempts: 1 } } as const;
  const measured = steps('See how far the base has moved', quickly).measureBase({ base });
  setBaseBehind(task, await unlessInterrupted(orElse(measured, null)));
}
