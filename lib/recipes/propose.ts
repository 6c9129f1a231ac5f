import type { Recipe, Verification } from '../../contracts/recipes.ts';
import type { RecipeKeys } from '../config/recipe-schema.ts';
import { redact } from '../config/secrets.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import { findEnvironment, readRepoConfig } from '../environment/environment.ts';
import { setupInputsOf } from '../environment/setup/inputs.ts';
import type { Store } from '../store/store.ts';
import { sha256 } from '../system/hash.ts';
import { type Trial, verifyRecipe } from './trial.ts';

const MOST_FINDINGS = 50;

export interface Proposal extends Pick<Recipe, 'task' | 'model' | 'problem' | 'explanation'> {
  /** The same for every try at making this proposal. */
  key: string;
  keys: RecipeKeys;
}

/** Equal for two commits that a recipe would have to set up alike: the same manifests, settings and detection. */
export async function recipeInputsOf(context: WorkspaceContext): Promise<string> {
  const { settings, mirror, base } = context;
  const { releaseCutoff: _, ...detected } = await findEnvironment(settings, mirror.repo, base);
  const files = setupInputsOf({ environment: detected }, base).map(({ path, oid }) => [path, oid]);
  const config = await readRepoConfig(settings, mirror.repo, base);
  return sha256(JSON.stringify([files, detected, config, settings.config.network]));
}

/** Verifies a recipe, and stores it for an admin to decide on. One that fails is not stored. */
export async function proposeRecipe(
  store: Store,
  context: WorkspaceContext,
  { key, explanation, ...proposal }: Proposal,
): Promise<Trial & { recipe?: Recipe }> {
  const trial = await verifyRecipe(context, proposal.keys);
  if (trial.refusal) return trial;

  const recipe = await store.recipes.propose(key, {
    ...proposal,
    repo: context.mirror.repo,
    inputs: await recipeInputsOf(context),
    explanation: redact(explanation, context.settings),
    verification: await toVerification(store, context, trial),
  });
  return { ...trial, recipe };
}

async function toVerification(
  { blobs }: Store,
  { settings, mirror, base }: WorkspaceContext,
  { runs, environment }: Trial,
): Promise<Verification> {
  const checks: Verification['checks'] = [];
  for (const { name, status, summary, command = null, tests, isTest, findings, output } of runs) {
    const log = output ? await blobs.put(output) : null;
    // A linter's old findings would bury what the admin has to read.
    const listed = isTest ? findings.slice(0, MOST_FINDINGS) : [];
    checks.push({ name, status, summary, command, tests, isTest, log, findings: listed });
  }

  const detected = await findEnvironment(settings, mirror.repo, base);
  const isKept = (name: string, run: string): boolean =>
    runs.some((own) => own.name === name || own.command === run);
  const dropped = [
    ...detected.checks.filter(({ name, run }) => !isKept(name, run)).map(({ name }) => name),
    ...(environment?.fixers.length ? [] : detected.fixers.map(({ run }) => run)),
  ];
  return { commit: base.treeish, checks, dropped };
}
