import { findRepoEntry } from '../config/repositories.ts';
import { type RepoConfig, repoConfigSchema } from '../config/schema.ts';
import type { Settings } from '../config/settings.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { InputError } from '../system/faults.ts';
import { parseYaml } from '../text/yaml.ts';

const FILE = '.hula.yml';

/** Read from the base, never from the change, so that a change cannot choose its own checks. */
export async function readRepoConfig(settings: Settings, repo: string, base: Snapshot): Promise<RepoConfig> {
  const entry = base.entries.get(FILE);
  if (!entry) return findRepoEntry(settings, repo) ?? { setup: [], checks: [] };

  const text = entry.size <= 1024 * 1024 ? await base.readText(FILE) : undefined;
  if (text === undefined) throw new InputError(`${FILE}: is not a text file of at most 1 MiB.`);
  return parseYaml(text, repoConfigSchema, FILE);
}
