import { type RecipeKeys, withRecipe } from '../config/recipe-schema.ts';
import { type RepoConfig, repoConfigSchema } from '../config/repo-schema.ts';
import { findRepoEntry } from '../config/repositories.ts';
import type { Settings } from '../config/settings.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { InputError } from '../system/errors.ts';
import { pathMatcher } from '../system/paths.ts';
import { parseYaml } from '../system/yaml.ts';
import { detect } from './detect/index.ts';
import type { CheckSpec, Command, Detected, Requirements } from './detect/project.ts';
import { releaseCutoff } from './setup/dated.ts';

export const CONFIG_FILE = '.hula.yml';

type ConfiguredCheck = NonNullable<RepoConfig['checks']>[number];

/** All that a repository's commands need, and the commands themselves. */
export interface Environment extends Detected, Requirements, Pick<RepoConfig, 'setupInputs' | 'coverage'> {
  /** pip prefers the releases from before this time. */
  releaseCutoff?: string;
}

/** Read from the base, never from the change, so that a change cannot choose its own checks. */
export async function readRepoConfig(settings: Settings, repo: string, base: Snapshot): Promise<RepoConfig> {
  const entry = base.entries.get(CONFIG_FILE);
  if (!entry) return findRepoEntry(settings, repo) ?? repoConfigSchema.parse({});

  const text = entry.size <= 1024 * 1024 ? await base.readText(CONFIG_FILE) : undefined;
  if (text === undefined) throw new InputError(`${CONFIG_FILE}: is not a text file of at most 1 MiB.`);
  return parseYaml(text, repoConfigSchema, CONFIG_FILE);
}

/**
 * The configured keys, then the recipe's, then the detected ones. With `paths`, only the commands that
 * the paths can affect.
 */
export async function findEnvironment(
  settings: Settings,
  repo: string,
  base: Snapshot,
  paths?: string[],
  recipe?: RecipeKeys,
): Promise<Environment> {
  const config = withRecipe(await readRepoConfig(settings, repo, base), recipe);
  const { setup, fixers, checks, extraChecks = [] } = config;
  const isDue = (check: ConfiguredCheck): boolean =>
    !paths || !check.paths || paths.some(pathMatcher(check.paths));
  const extra = extraChecks.filter(isDue).map((check) => toCheck(check, []));
  // A custom check could need any project, so set all of them up.
  const detected = await detect(base, checks || extra.length > 0 ? undefined : paths);
  const affected = paths && !checks && extra.length > 0 ? await detect(base, paths) : detected;

  const main = checks?.filter(isDue).map((check) => toCheck(check, detected.checks)) ?? affected.checks;
  const commands = setup?.map((entry) => toCommand(entry, detected.setup)) ?? detected.setup;
  return {
    runtimes: { ...detected.runtimes, ...config.runtimes },
    packages: config.packages ?? detected.packages,
    services: config.services ?? detected.services,
    image: config.image ?? detected.image,
    env: { ...detected.env, ...config.env },
    setup: commands,
    releaseCutoff: await releaseCutoff(base, commands),
    fixers: fixers?.map((entry) => toCommand(entry, detected.fixers)) ?? (checks ? [] : affected.fixers),
    checks: [...main.filter(({ name }) => !extra.some((other) => other.name === name)), ...extra],
    lockers: detected.lockers,
    setupInputs: config.setupInputs,
    coverage: config.coverage,
  };
}

/** A command that is also detected keeps what a file cannot say, such as its project and the files that it takes. */
export function toCommand(entry: string | Command, detected: Command[]): Command {
  const { run, folder } = typeof entry === 'string' ? { run: entry, folder: '.' } : entry;
  return detected.find((known) => known.run === run && known.folder === folder) ?? { run, folder };
}

/** A check with a detected one's name and program keeps its project, and the output that means failure. */
function toCheck(check: ConfiguredCheck, detected: CheckSpec[]): CheckSpec {
  const { name, run, folder = '.', before, env, timeout, test } = check;
  const known = detected.find((one) => one.name === name && one.folder === folder);
  const isSameProgram = known?.run.split(' ', 1)[0] === run.split(' ', 1)[0];
  const { project, failsOn } = (isSameProgram && known) || {};
  const words = [name, ...run.split(/\s+/, 3).filter((word) => !word.includes('/'))];
  return {
    name,
    run,
    folder,
    before,
    env,
    timeout,
    project,
    failsOn,
    isTest: test ?? /test|spec/i.test(words.join(' ')),
  };
}
