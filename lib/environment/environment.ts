import { findRepoEntry } from '../config/repositories.ts';
import { type RepoConfig, repoConfigSchema } from '../config/schema.ts';
import type { Settings } from '../config/settings.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { InputError } from '../system/errors.ts';
import { pathMatcher } from '../system/paths.ts';
import { parseYaml } from '../system/yaml.ts';
import { detect } from './detect/index.ts';
import type { CheckSpec, Detected } from './detect/project.ts';

const FILE = '.hula.yml';

/** A repository's set-up, fixer and check commands. */
export interface Environment extends Detected, Pick<RepoConfig, 'env' | 'setupInputs' | 'coverage'> {}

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
  const { setup, fixers, checks, env, setupInputs, coverage } = await readRepoConfig(settings, repo, base);
  // A custom check could need any project, so set all of them up.
  const detected = await detect(base, checks ? undefined : paths);
  const atRoot = (run: string) => ({ run, folder: '.' });

  const own = checks
    ?.filter((check) => !paths || !check.paths || paths.some(pathMatcher(check.paths)))
    .map(
      ({ name, run, timeout, test }): CheckSpec => ({
        name,
        timeout,
        ...atRoot(run),
        isTest:
          test ??
          /test|spec/i.test([name, ...run.split(/\s+/, 3).filter((word) => !word.includes('/'))].join(' ')),
      }),
    );
  return {
    setup: setup?.map(atRoot) ?? detected.setup,
    fixers: fixers?.map(atRoot) ?? (own ? [] : detected.fixers),
    checks: own ?? detected.checks,
    env,
    setupInputs,
    coverage,
  };
}
