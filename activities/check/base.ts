import { pathsOfStep } from '../../contracts/content.ts';
import { isChosenCheck } from '../../contracts/rules.ts';
import { checkBase } from '../../lib/checks/baseline.ts';
import { InputError } from '../../lib/system/errors.ts';
import { describeChecks } from '../common/checks.ts';
import { openWorkspaceContext, type Step } from '../common/step.ts';
import type { WarmUpInput } from './warm-up.ts';

/** Runs the base's tests, unless the warm-up has, so that the coder knows which already fail. Returns a blob of text. */
export async function testBase(step: Step, input: WarmUpInput): Promise<string> {
  const { store, task } = step;
  const paths = (await store.revisions.require(task.id, 'plan', input.live)).steps.flatMap(pathsOfStep);
  try {
    const context = await openWorkspaceContext(step, input, paths);
    const tests = context.environment.checks.filter(
      ({ name, isTest }) => isTest && isChosenCheck(name, input.chosen),
    );
    if (tests.length > 0) await checkBase(context, tests);
  } catch (error) {
    // The checks of the change meet the same error, and report it.
    if (!(error instanceof InputError)) throw error;
  }
  return store.blobs.put(await describeChecks(step, input, paths));
}
