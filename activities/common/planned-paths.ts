import { pathsOfStep } from '../../contracts/content.ts';
import type { StepInput } from '../../contracts/steps.ts';
import type { Step } from './step.ts';

/** The paths by which the code stage picks its projects. Until there is a plan, the chosen files stand in. */
export async function plannedPaths({ store, task }: Step, { live }: StepInput): Promise<string[]> {
  const plan = await store.revisions.live(task.id, 'plan', live);
  if (plan) return plan.steps.flatMap(pathsOfStep);
  return (await store.revisions.require(task.id, 'files', live)).map(({ path }) => path);
}
