import { CancellationScope, sleep } from '@temporalio/workflow';
import { records } from '../activities.ts';
import type { Task } from './task.ts';
import { leaveQueue, setWoken } from './transitions.ts';

/** The API wakes a task whose turn has come. This is for when no API runs. */
const LOOK_AGAIN_AFTER = '10 minutes';

/** Waits for a place under `limits.tasksInProgress`. The database hands those out, so a wake alone gains nothing. */
export async function waitForPlace(task: Task): Promise<void> {
  if (!task.state.isWoken) await task.sleep(sleep(LOOK_AGAIN_AFTER, { summary: 'Waiting in the queue' }));
  setWoken(task, false);
  // A command that interrupts this must not lose the place.
  const hasPlace = await CancellationScope.nonCancellable(() =>
    records('See if a place is free').takePlace(),
  );
  if (hasPlace && task.state.status !== 'done') leaveQueue(task);
}
