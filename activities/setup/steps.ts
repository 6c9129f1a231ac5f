import { describeVerification } from '../../contracts/recipes.ts';
import { isChosenCheck } from '../../contracts/rules.ts';
import type { CheckStepInput } from '../../contracts/steps.ts';
import { shorten } from '../../contracts/wording.ts';
import { setupOwnerOf } from '../../lib/agent/roles/setup.ts';
import { testFilesOf } from '../../lib/checks/near-tests.ts';
import { publicUrl } from '../../lib/config/settings.ts';
import { removeAgentWorkspaces } from '../../lib/environment/agent/shell.ts';
import { whyCommandsCannotRun } from '../../lib/environment/sandbox/probe.ts';
import { type Diagnosis, diagnose } from '../../lib/recipes/diagnose.ts';
import { recipeInputsOf } from '../../lib/recipes/propose.ts';
import { runOnBase } from '../../lib/recipes/trial.ts';
import { InputError } from '../../lib/system/errors.ts';
import { plannedPaths } from '../common/planned-paths.ts';
import { addEvent, openWorkspaceContext, type Step } from '../common/step.ts';
import { beginAttempt, endAttempt, mayAttempt, wasSkipped } from './attempts.ts';

export interface StoredDiagnosis extends Diagnosis {
  inputs: string;
}

/**
 * Returns the blob of a diagnosis if the agent is to set the repository up. Before the plan it goes by
 * what is already known. Before the code it runs the tests, which the coder would wait for anyway.
 */
export async function diagnoseSetup(step: Step, input: CheckStepInput): Promise<string | null> {
  if (await warnOfWaitingRecipe(step)) return null;
  try {
    const diagnosis = await findDiagnosis(step, input);
    if (!diagnosis || !(await beginAttempt(step, diagnosis.inputs))) return null;
    await addEvent(step, 'note', `The repository's tests do not run. ${diagnosis.problem}`);
    return await step.store.blobs.asTranscript(step.task.id).putJson(diagnosis);
  } catch (error) {
    // The checks meet the same error, and report it.
    if (error instanceof InputError) return null;
    throw error;
  }
}

async function findDiagnosis(step: Step, input: CheckStepInput): Promise<StoredDiagnosis | undefined> {
  const { settings, task } = step;
  const affected = await openWorkspaceContext(step, input, await plannedPaths(step, input));
  if (testFilesOf(affected.base).length === 0) return undefined;
  if (await whyCommandsCannotRun(settings, task.setup.repo)) return undefined;

  const tests = affected.environment.checks.filter(
    ({ name, isTest }) => isTest && isChosenCheck(name, input.chosen),
  );
  if (tests.length === 0 && input.chosen) return undefined;
  if (tests.length > 0 && !input.live.plan && !(await wasSkipped(step, affected))) return undefined;
  const inputs = await recipeInputsOf(affected);
  if (!(await mayAttempt(step, inputs))) return undefined;

  // A change to the docs has no test check, though the repository may.
  const context = tests.length > 0 ? affected : await openWorkspaceContext(step, input);
  const diagnosis = await diagnose(context, await runOnBase(context, tests));
  return diagnosis && { ...diagnosis, inputs };
}

/** Records how the agent's attempt ended, which the task goes on from either way. */
export async function concludeSetup(
  step: Step,
  { diagnosis, failure }: { diagnosis: string; failure?: string },
): Promise<void> {
  const { store, settings, task } = step;
  await removeAgentWorkspaces(settings.home, setupOwnerOf(task.id));
  await endAttempt(step, (await store.blobs.getJson<StoredDiagnosis>(diagnosis)).inputs);
  if (!(await warnOfWaitingRecipe(step)) && failure)
    await addEvent(step, 'note', `The task goes on with no recipe for the tests: ${shorten(failure, 2_000)}`);
}

async function warnOfWaitingRecipe(step: Step): Promise<boolean> {
  const [recipe] = await step.store.recipes.list({ repo: step.task.setup.repo, status: 'proposed' });
  if (!recipe) return false;
  const { id, verification } = recipe;
  const text =
    `A recipe for this repository's tests was proposed. It is used only from its approval on. ${describeVerification(verification)} ` +
    `An admin can approve it at ${publicUrl(step.settings)}/recipes/${id} or with \`hula recipes approve ${id}\`.`;
  await addEvent(step, 'note', text, { isWarning: true });
  return true;
}
