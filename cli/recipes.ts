import { type Command, Option } from 'commander';
import {
  describeVerification,
  RECIPE_STATUSES,
  type Recipe,
  type RecipeDecision,
} from '../contracts/recipes.ts';
import { InputError } from '../lib/system/errors.ts';
import { connect } from './client.ts';
import { repoAddressOf } from './options.ts';
import { renderCheck } from './tasks/render.ts';
import { colour, command, indented, plain, print, printJson, table } from './terminal.ts';

const DECISIONS: Record<RecipeDecision, [description: string, effect: string]> = {
  approve: ["make it the repository's recipe; for admins", 'uses it from now on'],
  reject: ['decline it, or stop using it; for admins', 'does not use it'],
};

const recipePath = (id: string): string => `/recipes/${encodeURIComponent(id)}`;

export function presentRecipe(recipe: Recipe): string {
  const { id, repo, status, decidedBy, task, model, verification } = recipe;
  const { checks, dropped } = verification;
  const decider = decidedBy && status !== 'replaced' ? ` by ${decidedBy}` : '';
  return [
    colour.bold(plain(`Recipe ${id} for ${repo}: ${status}${decider}`)),
    indented(`From ${task ? `the task ${task}` : '`hula doctor --fix`'}. ${recipe.problem}`, 2),
    '',
    // Wrapping would change what the commands say.
    plain(recipe.config.trimEnd()).replace(/^/gm, '    '),
    '',
    indented(`The model (${model}) says: ${recipe.explanation}`, 2),
    '',
    colour.bold(describeVerification(verification)),
    ...checks.map(renderCheck),
    ...(dropped.length > 0
      ? [colour.yellow(indented(`Detected, and left out: ${dropped.join(', ')}`, 2))]
      : []),
  ].join('\n');
}

export function nextFor({ id }: Recipe): string {
  return `Next: ${command(`recipes approve ${id}`)}, or ${command(`recipes reject ${id}`)}`;
}

export function describeDecision({ id, repo, status }: Recipe): string {
  return plain(
    `Recipe ${id} is ${status}. ${repo} ${DECISIONS[status === 'approved' ? 'approve' : 'reject'][1]}.`,
  );
}

export function addRecipeCommands(program: Command): void {
  const group = program.command('recipes').description('the environments that the agent has worked out');

  group
    .command('list', { isDefault: true })
    .description('list the recipes, newest first')
    .option('--repo <address>', "only this repository's")
    .addOption(new Option('--status <status>', 'only those with this status').choices(RECIPE_STATUSES))
    .option('--json', 'print JSON')
    .action(async ({ repo, status, json }) => {
      const query = new URLSearchParams({
        ...(repo && { repo: await repoAddressOf(repo) }),
        ...(status && { status }),
      });
      const { recipes } = await connect().json<{ recipes: Recipe[] }>(`/recipes?${query}`);
      if (json) return printJson({ recipes });
      const rows = recipes.map((one) => [one.id, one.status, one.createdAt.slice(0, 10), one.repo]);
      print(table(['ID', 'STATUS', 'MADE', 'REPOSITORY'], rows, 'No recipes.'));
    });

  group
    .command('show <id>')
    .description('print a recipe, and what HULA saw when it verified it')
    .addOption(new Option('--yaml', 'print only the recipe, as a .hula.yml').conflicts(['json', 'log']))
    .addOption(new Option('--log <check>', "print that check's output").conflicts('json'))
    .option('--json', 'print JSON')
    .action(async (id: string, { yaml, log, json }) => {
      const api = connect();
      const recipe = await api.json<Recipe>(recipePath(id));
      if (json) return printJson(recipe);
      if (yaml) return print(recipe.config.trimEnd());
      if (log === undefined)
        return print(presentRecipe(recipe) + (recipe.status === 'proposed' ? `\n\n${nextFor(recipe)}` : ''));

      const { checks } = recipe.verification;
      const check = checks.find(({ name }) => name === log);
      if (!check) throw new InputError(`--log: must be one of ${checks.map(({ name }) => name).join(', ')}`);
      print(check.log ? plain((await api.blob(check.log)).toString()) : 'It printed nothing.');
    });

  for (const [decision, [description]] of Object.entries(DECISIONS))
    group
      .command(`${decision} <id>`)
      .description(description)
      .option('--json', 'print JSON')
      .action(async (id: string, { json }) => {
        const recipe = await connect().json<Recipe>(`${recipePath(id)}/${decision}`, {});
        if (json) printJson(recipe);
        else print(describeDecision(recipe));
      });

  group
    .command('remove <id>')
    .description('delete a recipe, so that the agent may propose another; for admins')
    .action(async (id: string) => {
      await connect().remove(recipePath(id));
      print(`Removed ${plain(id)}.`);
    });
}
