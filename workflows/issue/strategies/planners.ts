import type { Proposal } from '../../../contracts/steps.ts';
import { stepInput, steps, unlessInterrupted } from '../../activities.ts';
import type { Task } from '../task.ts';
import { ask } from './ask.ts';

export async function planFileByFile(task: Task): Promise<Proposal> {
  const content = await ask(task, 'generatePlan', 'Plan the change, file by file', {});
  return { kind: 'plan', content };
}

/** A plan with no model, for a strategy that asks only once. */
export async function listTheFiles({ state }: Task): Promise<Proposal> {
  const content = await unlessInterrupted(
    steps('List the files as the plan').planFromFiles(stepInput(state)),
  );
  return { kind: 'plan', content };
}
