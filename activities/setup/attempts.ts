// Whether a task may set its repository up, so that tasks neither repeat nor race each other.
import { repoIdentity } from '../../lib/config/repositories.ts';
import type { WorkspaceContext } from '../../lib/environment/context.ts';
import { setupKeyOf } from '../../lib/environment/setup/inputs.ts';
import type { Step } from '../common/step.ts';

/** A repository's claim for some set-up inputs holds one of these, or the id of the task that is at work on them. */
const FREE = '';
const FAILED = 'in vain';

const scopeOf = ({ task }: Step): string => `recipes ${repoIdentity(task.setup.repo)}`;
const baseKeyOf = (context: WorkspaceContext): string =>
  `skipped ${context.base.treeish} ${setupKeyOf(context, context.base)}`;

/** Tells every worker that the tests were seen not to run on this base. */
export async function markSkipped(step: Step, context: WorkspaceContext): Promise<void> {
  await step.store.claims.setIfAbsent(scopeOf(step), baseKeyOf(context));
}

export async function wasSkipped(step: Step, context: WorkspaceContext): Promise<boolean> {
  return (await step.store.claims.find(scopeOf(step), baseKeyOf(context))) !== undefined;
}

async function isAvailable({ store, task }: Step, holder = FREE): Promise<boolean> {
  if (holder === FAILED) return false;
  return [FREE, task.id].includes(holder) || (await store.tasks.get(holder)).progress.status === 'done';
}

export async function mayAttempt(step: Step, inputs: string): Promise<boolean> {
  const { store, task } = step;
  const rejected = await store.recipes.list({ repo: task.setup.repo, status: 'rejected', inputs });
  const hasTried = (await store.claims.find(task.id, `setup ${inputs}`)) !== undefined;
  return (
    rejected.length === 0 && !hasTried && isAvailable(step, await store.claims.find(scopeOf(step), inputs))
  );
}

/** False if another task was first. */
export async function beginAttempt(step: Step, inputs: string): Promise<boolean> {
  const { store, task } = step;
  if (!(await isAvailable(step, await store.claims.setIfAbsent(scopeOf(step), inputs, task.id))))
    return false;
  await store.claims.replace(scopeOf(step), inputs, task.id);
  return true;
}

/** The model had its chance. An outage is not such a case. */
export function markFailed(step: Step, inputs: string): Promise<void> {
  return step.store.claims.replace(scopeOf(step), inputs, FAILED);
}

export async function endAttempt(step: Step, inputs: string): Promise<void> {
  const { store, task } = step;
  await store.claims.setIfAbsent(task.id, `setup ${inputs}`);
  if ((await store.claims.find(scopeOf(step), inputs)) === task.id)
    await store.claims.replace(scopeOf(step), inputs, FREE);
}
