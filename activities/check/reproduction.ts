import { type Change, noReproduction, type Reproducer, type Reproduction } from '../../contracts/content.ts';
import type { ReproductionRef } from '../../contracts/state.ts';
import type { StepInput } from '../../contracts/steps.ts';
import { count } from '../../contracts/wording.ts';
import { isTestFile } from '../../lib/checks/near-tests.ts';
import { baseWithTests, type Proof, proveByChecks, proveByCommand } from '../../lib/checks/reproduction.ts';
import type { CheckRun } from '../../lib/checks/result.ts';
import { redact } from '../../lib/config/secrets.ts';
import type { WorkspaceContext } from '../../lib/environment/context.ts';
import type { CheckSpec } from '../../lib/environment/detect/project.ts';
import { whyCommandsCannotRun } from '../../lib/environment/sandbox/probe.ts';
import { unlessRefused } from '../../lib/git/run.ts';
import { applyPatch, treeOf } from '../../lib/git/trees.ts';
import { InputError } from '../../lib/system/errors.ts';
import { loadChange, pathsOf } from '../../lib/tasks/changes.ts';
import { addEvent, mirrorOf, openWorkspaceContext, type Step } from '../common/step.ts';

const MOST_NAMED_TESTS = 20;

export interface ProofInput extends StepInput {
  change: string;
  /** The blob with the results of the test checks on the change. */
  tests: string | null;
}

/** Looks for a test that fails before the change and passes after it. HULA runs both; the model's word counts for nothing. */
export async function proveChange(step: Step, input: ProofInput): Promise<ReproductionRef> {
  const change = await loadChange(step.store, mirrorOf(step), input.change);
  const reproduction = await findReproduction(step, input, change).catch((error) => {
    if (error instanceof InputError) return noReproduction(error.message);
    throw error;
  });
  await addEvent(step, 'note', reproduction.summary);
  // A candidate that makes the test load and pass is ahead of one that does not, however the test failed.
  const mendsReproducer = reproduction.patch !== null;
  return { reproduction: await step.store.blobs.putJson(reproduction), mendsReproducer };
}

async function findReproduction(step: Step, input: ProofInput, change: Change): Promise<Reproduction> {
  const context = await openWorkspaceContext(step, input, pathsOf(change));
  if (await whyCommandsCannotRun(context.settings, context.mirror.repo))
    return noReproduction('no sandbox works here, so none was run.');
  if (change.files.every(({ path }) => isTestFile(path))) return noReproduction('it changes only tests.');

  await addEvent(step, 'step', 'Running the tests without the change');
  const before = await baseWithTests(context, change);
  const { reproducer } = change;
  const byCommand =
    reproducer &&
    (await tryReproducer(step, context, reproducer, [before ?? context.base.treeish, change.tree]));
  if (byCommand) return describe(step, byCommand, reproducer.patch);

  const results = (input.tests ? await step.store.blobs.getJson<CheckRun[]>(input.tests) : []).flatMap(
    (run) =>
      context.environment.checks
        .filter(({ name }) => name === run.name)
        .map((check): [CheckSpec, CheckRun] => [check, run]),
  );
  const byChecks = results.length > 0 && (await proveByChecks(context, results, before));
  if (byChecks) return describe(step, byChecks, null);

  if (reproducer) return noReproduction('the one that the model offered does not do both.');
  if (results.some(([, { hasGivenUp, wasStopped }]) => hasGivenUp || wasStopped))
    return noReproduction('none was seen to, since the tests fail and may not have run to their end.');
  if (!before) return noReproduction('it adds none, and fixes none that was failing.');
  return noReproduction('the tests that it touches give the same result without it.');
}

async function tryReproducer(
  { store }: Step,
  context: WorkspaceContext,
  { command, patch }: Reproducer,
  trees: string[],
): Promise<Proof | undefined> {
  const withTest = async (tree: string): Promise<string | undefined> =>
    patch
      ? unlessRefused(applyPatch(context.mirror, tree, await store.blobs.get(patch)))
      : treeOf(context.mirror, tree);
  const [before, after] = await Promise.all(trees.map(withTest));
  return before && after ? proveByCommand(context, command, [before, after]) : undefined;
}

async function describe(
  { store, settings }: Step,
  { kind, command, tests, before, after }: Proof,
  patch: string | null,
): Promise<Reproduction> {
  const summary = {
    test:
      tests.length > 1
        ? `${count(tests.length, 'test')} fail before this change and pass after it.`
        : 'A test fails before this change and passes after it.',
    load: 'The tests pass with this change, but cannot load or compile without it, so none was seen to catch the fault.',
    unknown:
      'The tests pass with this change and not without it. HULA could not tell whether one fails there, or they merely cannot run.',
  }[kind];
  return {
    reproduced: kind === 'test',
    failure: kind,
    summary: `${summary}${patch ? ' The test was written to choose among candidates, and is no part of the change.' : ''}`,
    tests: tests.slice(0, MOST_NAMED_TESTS),
    command,
    patch,
    before: await store.blobs.put(redact(before.output, settings)),
    after: await store.blobs.put(redact(after.output, settings)),
  };
}
