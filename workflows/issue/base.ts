import { ActivityFailure } from '@temporalio/workflow';
import { shortHash } from '../../contracts/wording.ts';
import { steps, unlessInterrupted } from '../activities.ts';
import type { Task } from './task.ts';

export async function pinBase(task: Task): Promise<void> {
  const { state } = task;
  const { baseRef } = state.setup;
  const base = await unlessInterrupted(
    steps(state, 'Read the repository and pin the base').prepareRepository({ baseRef }),
  );

  state.base = base;
  const name = baseRef ?? base.branch ?? 'HEAD';
  const place = base.commit.startsWith(name) ? 'commit' : `${name} at`;
  task.note('base-pinned', `Working from ${place} ${shortHash(base.commit)}`, { data: { ...base } });
}

/** Finds out how far the base has fallen behind. A slow remote is not waited for. */
export async function measureBase(task: Task): Promise<void> {
  const { state } = task;
  if (!state.base?.branch) return;

  const quickly = { startToCloseTimeout: '20 seconds', retry: { maximumAttempts: 1 } } as const;
  const measured = steps(state, 'See if the base has moved', quickly)
    .measureBase({ base: state.base })
    .catch((error) => {
      if (error instanceof ActivityFailure) return null;
      throw error;
    });

  const behind = await unlessInterrupted(measured);
  if (behind === state.baseBehind) return;
  state.baseBehind = behind;
  task.recorder.touch();
}
