import { type RepoConfig, repoConfigSchema } from '../config/repo-schema.ts';
import { findRepoEntry } from '../config/repositories.ts';
import type { Settings } from '../config/settings.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { InputError } from '../system/errors.ts';
import { pathMatcher } from '../system/paths.ts';
import { parseYaml } from '../system/yaml.ts';
import { detect } from './detect/index.ts';
import type { CheckSpec, Command, Detected, Requirements } from './detect/project.ts';

const FILE = '.hula.yml';

type ConfiguredCheck = NonNullable<RepoConfig['checks']>[number];

/** All that a repository's commands need, and the commands themselves. */
export interface Environment extends Detected, Requirements, Pick<RepoConfig, 'setupInputs' | 'coverage'> {}

/** Read from the base, never from the change, so that a change cannot choose its own checks. */
export async function readRepoConfig(settings: Settings, repo: string, base: Snapshot): Promise<RepoConfig> {
  const entry = base.entries.get(FILE);
  if (!entry) return findRepoEntry(settings, repo) ?? repoConfigSchema.parse({});

  const text = entry.size <= 1024 * 1024 ? await base.readText(FILE) : undefined;
  if (text === undefined) throw new InputError(`${FILE}: is not a text file of at most 1 MiB.`);
  return parseYaml(text, repoConfigSchema, FILE);
}

/** The configured commands, falling back to detected ones. With `paths`, only those that the paths can affect. */
export async function findEnvironment(
  settings: Settings,
  repo: string,
  base: Snapshot,
  paths?: string[],
): Promise<Environment> {
  const config = await readRepoConfig(settings, repo, base);
  const { setup, fixers, checks, extraChecks = [] } = config;
  const isDue = (check: ConfiguredCheck): boolean =>
    !paths || !check.paths || paths.some(pathMatcher(check.paths));
  const extra = extraChecks.filter(isDue).map(toCheck);
  // A custom check could need any project, so set all of them up.
  const detected = await detect(base, checks || extra.length > 0 ? undefined : paths);
  const affected = paths && !checks && extra.length > 0 ? await detect(base, paths) : detected;

  const main = checks?.filter(isDue).map(toCheck) ?? affected.checks;
  return {
    runtimes: { ...detected.runtimes, ...config.runtimes },
    packages: config.packages ?? detected.packages,
    services: config.services ?? detected.services,
    image: config.image ?? detected.image,
    env: { ...detected.env, ...config.env },
    setup: setup?.map(atRoot) ?? detected.setup,
    fixers: fixers?.map(atRoot) ?? (checks ? [] : affected.fixers),
    checks: [...main.filter(({ name }) => !extra.some((other) => other.name === name)), ...extra],
    lockers: detected.lockers,
    setupInputs: config.setupInputs,
    coverage: config.coverage,
  };
}

function atRoot(run: string): Command {
  return { run, folder: '.' };
}

function toCheck({ name, run, timeout, test }: ConfiguredCheck): CheckSpec {
  const words = [name, ...run.split(/\s+/, 3).filter((word) => !word.includes('/'))];
  return { name, timeout, ...atRoot(run), isTest: test ?? /test|spec/i.test(words.join(' ')) };
}
