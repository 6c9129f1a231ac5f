import { randomUUID } from 'node:crypto';
import { shownOfBase } from '../checks/baseline.ts';
import { withChecker } from '../checks/commands.ts';
import { isTestFile } from '../checks/near-tests.ts';
import type { CheckRun } from '../checks/result.ts';
import { configuredKeys, type RecipeKeys, reservedKeys } from '../config/recipe-schema.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import {
  CONFIG_FILE,
  type Environment,
  findEnvironment,
  readRepoConfig,
} from '../environment/environment.ts';
import { withScratchFolder } from '../environment/sandbox/scratch.ts';
import { setupInputsOf } from '../environment/setup/inputs.ts';
import { writeTree } from '../git/trees.ts';

export type TrialRun = CheckRun & { isTest: boolean };

/** What a recipe's set-up and checks did on the base. */
export interface Trial {
  environment?: Environment;
  runs: TrialRun[];
  /** Why it is no recipe. */
  refusal?: string;
}

const hasPassingTests = ({ isTest, tests }: TrialRun): boolean => isTest && !!tests?.passed;

/** With `rerun`, no earlier result counts. */
export function runOnBase(
  context: WorkspaceContext,
  checks: CheckSpec[],
  rerun?: string,
): Promise<TrialRun[]> {
  return withChecker(context, { tree: context.base.treeish, rerun }, async (checker) => {
    const runs: TrialRun[] = [];
    for (const check of checks)
      runs.push({
        ...shownOfBase(context.settings, check, await checker.run(check)),
        isTest: !!check.isTest,
      });
    return runs;
  });
}

/** Runs the checks with a recipe in place of the approved one. A set-up with the same inputs is reused. */
export async function tryRecipe(context: WorkspaceContext, recipe: RecipeKeys): Promise<Trial> {
  const { settings, mirror, base } = context;
  // What they override would go unverified, and take effect when they are deleted.
  const fixed = reservedKeys(await readRepoConfig(settings, mirror.repo, base));
  const overridden = configuredKeys(recipe).filter((key) => fixed.includes(key));
  if (overridden.length > 0) {
    const refusal = `Leave out ${overridden.join(', ')}: ${CONFIG_FILE} or the operator's settings decide that.`;
    return { runs: [], refusal };
  }

  const environment = await findEnvironment(settings, mirror.repo, base, undefined, recipe);
  const runs = await runOnBase({ ...context, environment }, environment.checks, randomUUID());
  return { environment, runs, refusal: findRefusal(runs) };
}

/** Tests that run and fail are the repository's matter, and not the recipe's. */
function findRefusal(runs: TrialRun[]): string | undefined {
  const tests = runs.filter(({ isTest }) => isTest);
  const skipped = tests.find(({ status }) => status === 'skipped');
  if (tests.length === 0) return 'It has no test check. Give `checks` one, with `test: true`.';
  if (skipped) return `The test check "${skipped.name}" gives no result, so tasks would have to skip it.`;
  if (tests.some(hasPassingTests)) return undefined;
  return "No test check shows a passing test. HULA reads the counts in the runner's own summary, or in TAP.";
}

/** A trial from a clean start, with a set-up that nothing else has used. */
export function verifyRecipe(context: WorkspaceContext, recipe: RecipeKeys): Promise<Trial> {
  return withScratchFolder(context.settings.home, async (setupCache) => {
    const trial = await tryRecipe({ ...context, setupCache }, recipe);
    const { environment, runs, refusal } = trial;
    if (refusal || !environment || (await dependsOnCode({ ...context, setupCache, environment }, runs)))
      return trial;
    return {
      ...trial,
      refusal:
        "As many tests pass when the repository's code is deleted, so the check does not test the checkout. " +
        'Set-up is cached across changes: install the project in editable mode, and build it in the check.',
    };
  });
}

/** Counts can be printed with no test behind them, and tests can run on a copy that the set-up installed. */
async function dependsOnCode(context: WorkspaceContext, runs: TrialRun[]): Promise<boolean> {
  const { mirror, base, environment } = context;
  const inputs = new Set(setupInputsOf(context, base).map(({ path }) => path));
  const code = [...base.entries.keys()].filter((path) => !isTestFile(path) && !inputs.has(path));
  const tree = await writeTree(mirror, base.treeish, new Map(code.map((path) => [path, null])));

  await context.onProgress?.('Checking that the tests fail without the code');
  return withChecker(context, { tree, rerun: randomUUID() }, async (checker) => {
    for (const check of environment.checks) {
      const before = runs.find((run) => run.name === check.name && hasPassingTests(run))?.tests;
      if (before && ((await checker.run(check)).tests?.passed ?? 0) < before.passed) return true;
    }
    return false;
  });
}
