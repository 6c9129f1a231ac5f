import { patched } from '@temporalio/workflow';
import { modelStepInput, steps } from '../activities.ts';
import { blockedBy } from '../failures.ts';
import type { Task } from './task.ts';

/** The task has ended and nobody can resume it, so this step is not given long. */
const SHORT_LIMITS = { startToCloseTimeout: '10 minutes', retry: { maximumAttempts: 3 } } as const;

/** After the end, proposes lessons from what reviewers said. Whatever happens, the outcome stays as it is. */
export async function proposeLessons({ state, recorder }: Task): Promise<void> {
  // Only the forge knows whether a pull request has comments.
  if (state.setup.evaluation || !(state.hasFeedback || state.pullRequest) || !patched('propose-lessons'))
    return;
  try {
    await steps('Propose lessons from the reviews', SHORT_LIMITS).proposeLessons(modelStepInput(state));
  } catch (error) {
    const text = `No lessons were proposed. ${blockedBy(error).reason}`;
    await recorder.addAlone({ key: 'no-lessons', type: 'note', text, data: { isAboutLessons: true } });
  }
}
