import { randomUUID } from 'node:crypto';
import { gitRef, repoAddress } from '../../contracts/fields.ts';
import { shortHash } from '../../contracts/wording.ts';
import { shownOfBase } from '../../lib/checks/baseline.ts';
import { withChecker } from '../../lib/checks/commands.ts';
import { testFilesOf } from '../../lib/checks/near-tests.ts';
import type { CheckRun } from '../../lib/checks/result.ts';
import type { RecipeKeys } from '../../lib/config/recipe-schema.ts';
import { loadSettings, type Settings } from '../../lib/config/settings.ts';
import type { CheckSpec, Command } from '../../lib/environment/detect/project.ts';
import { type Environment, findEnvironment } from '../../lib/environment/environment.ts';
import { Mirror } from '../../lib/git/mirror.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { diagnose } from '../../lib/recipes/diagnose.ts';
import type { TrialRun } from '../../lib/recipes/trial.ts';
import { openStore } from '../../lib/store/store.ts';
import { messageOf } from '../../lib/system/errors.ts';
import { checked, repoAddressOf } from '../options.ts';
import { renderCheck } from '../tasks/render.ts';
import { colour, indented, inform, plain, print, printJson } from '../terminal.ts';
import { fixRepo, modelForFix } from './fix.ts';
import { findUncommittedConfig, writeConfig } from './write.ts';

const LAST_LINES = 15;

interface Options {
  repo?: string;
  base?: string;
  json?: boolean;
  write?: boolean;
  fix?: boolean;
  model?: string;
}

/** Shows what HULA would run on a repository, and runs it on the base, as a task would. */
export async function doctorRepo(options: Options): Promise<void> {
  const { repo = '.', base: ref, json, write, fix } = options;
  const settings = loadSettings();
  // A missing model should not show only after a long set-up.
  const model = fix && modelForFix(settings, options.model);
  const mirror = new Mirror(checked('--repo', repoAddress, await repoAddressOf(repo)), settings);
  const { commit } = await mirror.resolveBase(ref === undefined ? null : checked('--base', gitRef, ref));
  const base = await Snapshot.of(mirror, commit);
  const recipe = await findRecipe(settings, mirror.repo);
  const environment = await findEnvironment(settings, mirror.repo, base, undefined, recipe);
  const onProgress = (text: string): void => inform(`${plain(text)}…`);
  const notice = await (write
    ? writeConfig(mirror.repo, environment)
    : findUncommittedConfig(mirror.repo, base));
  if (notice) inform(plain(notice));

  if (!json) print(`${plain(mirror.repo)} at ${shortHash(commit)}\n${renderEnvironment(environment)}`);
  const results: TrialRun[] = [];
  const context = { settings, mirror, base, environment, owner: 'doctor', onProgress };
  await withChecker(context, { tree: commit, rerun: randomUUID() }, async (checker) => {
    for (const check of environment.checks) {
      const result = { ...shownOfBase(settings, check, await checker.run(check)), isTest: !!check.isTest };
      if (json) inform(plain(`${result.name} ${result.status}`));
      else print(renderResult(result, results));
      results.push(result);
    }
  });

  const proposed = model ? await fixRepo(context, results, { model, json }) : undefined;
  if (json) {
    const { runtimes, packages, services, image, setup, fixers } = environment;
    const brief = (commands: Command[]) => commands.map(({ run, folder }) => ({ run, folder }));
    printJson({
      ...{ commit, runtimes, packages, services, image, setup: brief(setup), fixers: brief(fixers) },
      checks: results.map(({ name, command, status, summary, tests, output, findings }) => ({
        ...{ name, command, status, summary, tests, output, findings },
      })),
      recipe: proposed,
    });
  } else if (!proposed) {
    if (results.length === 0)
      print('No checks were found, so only syntax will be checked. Name yours in .hula.yml.');
    if (results.some(({ status }) => status === 'failed'))
      print('What a failed check finds here will not count against a change.');
    if (!fix && testFilesOf(base).length > 0 && (await diagnose(context, results)))
      print('With --fix, the model works out how to run the tests.');
  }
  // Findings on the base are not an error here. A check that cannot run is.
  process.exitCode = !proposed && results.some(({ status }) => status === 'skipped') ? 1 : 0;
}

/** A repository can be tried while the database is down. */
async function findRecipe(settings: Settings, repo: string): Promise<RecipeKeys | undefined> {
  try {
    const store = await openStore(settings);
    const recipe = await store.recipes.approvedFor(repo).finally(() => store.close());
    if (recipe) inform('Using the approved recipe.');
    return recipe;
  } catch (error) {
    inform(plain(`If the repository has a recipe, it is not used. ${messageOf(error)}`));
    return undefined;
  }
}

function renderEnvironment({
  runtimes,
  packages,
  services,
  image,
  setup,
  fixers,
  checks,
}: Environment): string {
  const section = (title: string, lines: string[]): string =>
    [colour.bold(title), ...(lines.length > 0 ? lines : ['None.']).map((line) => indented(line, 2))].join(
      '\n',
    );
  const placed = ({ run, folder }: Command): string => (folder === '.' ? run : `${run}  (in ${folder})`);
  const steps = ({ before = [], ...check }: CheckSpec): string[] =>
    [...before, check.run].map((run) => placed({ ...check, run }));

  return [
    ...(image ? [section('Image', [image])] : []),
    section(
      'Runtimes',
      Object.entries(runtimes).map(([name, range]) => (range === '*' ? name : `${name} ${range}`)),
    ),
    section('Packages', packages),
    section(
      'Services',
      Object.entries(services).map(([name, { version }]) => (version ? `${name} ${version}` : name)),
    ),
    section('Set-up', setup.map(placed)),
    section('Fixers', fixers.map(placed)),
    section('Checks', checks.flatMap(steps)),
  ].join('\n');
}

function renderResult(run: CheckRun, earlier: CheckRun[]): string {
  // A set-up that fails keeps several checks from running, and is shown once.
  const alike = earlier.find(
    ({ obstacle, summary, output }) => obstacle && summary === run.summary && output === run.output,
  );
  const isExplained =
    alike || run.status === 'passed' || !run.output || (run.isParsed && run.status === 'failed');
  const tail = run.output.trimEnd().split('\n').slice(-LAST_LINES).join('\n');
  return [
    ...(earlier.length === 0 ? [colour.bold('On this commit')] : []),
    renderCheck(alike ? { ...run, summary: `As for ${alike.name}.` } : run),
    ...(isExplained ? [] : [colour.dim(indented(tail, 6))]),
  ].join('\n');
}
