import { createInterface } from 'node:readline/promises';
import type { Recipe } from '../../contracts/recipes.ts';
import { BUILT_IN_ADMIN } from '../../contracts/users.ts';
import { type Model, requireModel } from '../../lib/config/models.ts';
import type { Settings } from '../../lib/config/settings.ts';
import type { WorkspaceContext } from '../../lib/environment/context.ts';
import { diagnose } from '../../lib/recipes/diagnose.ts';
import type { TrialRun } from '../../lib/recipes/trial.ts';
import { openStore } from '../../lib/store/store.ts';
import { InputError } from '../../lib/system/errors.ts';
import { describeDecision, nextFor, presentRecipe } from '../recipes.ts';
import { colour, inform, plain, print } from '../terminal.ts';
import { runSetupAgent } from './setup-agent.ts';

export function modelForFix(settings: Settings, name: string | undefined): Model {
  const model = requireModel(settings, name ?? null, 'code');
  if (!model.tools)
    throw new InputError(`--fix: ${model.model} is set up as a model that cannot call tools.`);
  return model;
}

async function askOperator(question: string): Promise<string> {
  const input = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl+D is no answer.
  const answer = await input.question(colour.bold(`${question} `)).catch(() => '');
  input.close();
  return answer.trim();
}

/** Has the agent propose a recipe if the tests do not run, and offers it for approval. Returns it as it then stands. */
export async function fixRepo(
  context: WorkspaceContext,
  runs: TrialRun[],
  { model, json }: { model: Model; json?: boolean },
): Promise<Recipe | undefined> {
  const diagnosis = await diagnose(context, runs);
  if (!diagnosis) {
    const doRun =
      runs.some(({ isTest }) => isTest) &&
      runs.every(({ isTest, status }) => !isTest || status !== 'skipped');
    inform(
      doRun
        ? 'The tests run, so no recipe is needed.'
        : 'A recipe cannot change what keeps the tests from running.',
    );
    return undefined;
  }

  const ask = process.stdin.isTTY && !json ? askOperator : undefined;
  // Whoever can open the database is the operator.
  const store = await openStore(context.settings);
  try {
    const [waiting] = await store.recipes.list({ repo: context.mirror.repo, status: 'proposed' });
    inform(
      waiting
        ? 'A recipe already waits for approval. Reject it to have another made.'
        : plain(`Asking ${model.model} for a recipe…`),
    );
    const recipe = waiting ?? (await runSetupAgent({ store, context, model, diagnosis, ask }));
    if (json) return recipe;

    print(`\n${presentRecipe(recipe)}\n`);
    const answer = await ask?.('Use it for every task on this repository? [a]pprove, [r]eject, or [l]ater?');
    const status = /^a(pprove)?$/i.test(answer ?? '')
      ? 'approved'
      : /^r(eject)?$/i.test(answer ?? '') && 'rejected';
    const decided = status && (await store.recipes.decide(recipe.id, status, BUILT_IN_ADMIN));
    print(decided ? describeDecision(decided) : nextFor(recipe));
    return decided || recipe;
  } finally {
    await store.close();
  }
}
