import { isChosenCheck } from '../../contracts/rules.ts';
import type { CheckStepInput } from '../../contracts/steps.ts';
import { checkBase } from '../../lib/checks/baseline.ts';
import { InputError } from '../../lib/system/errors.ts';
import { describeChecks } from '../common/checks.ts';
import { plannedPaths } from '../common/planned-paths.ts';
import { openWorkspaceContext, type Step } from '../common/step.ts';

/** Runs the base's tests, unless the warm-up has, so that the coder knows which already fail. Returns a blob of text. */
export async function testBase(step: Step, input: CheckStepInput): Promise<string> {
  const paths = await plannedPaths(step, input);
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
  return step.store.blobs.put(await describeChecks(step, input, paths));
}
