import { z } from 'zod';
import { duration, name } from '../../../contracts/fields.ts';
import { repoConfigSchema } from '../../config/repo-schema.ts';
import { readUserText } from '../../system/user-files.ts';
import { parseYaml } from '../../system/yaml.ts';
import type { Instance } from '../input/dataset.ts';

const VERSION_HELP = 'must be in quotes, since YAML reads 1.10 as 1.1';

const environmentSchema = repoConfigSchema.pick({ setup: true, env: true }).extend({
  repo: name.optional(),
  version: z.string(VERSION_HELP).optional(),
  instances: z.array(name).optional(),
  test: z.string().trim().min(1),
  timeout: duration.default('30m'),
});
export type TestEnvironment = z.infer<typeof environmentSchema>;

export function readEnvironments(path: string): TestEnvironment[] {
  const schema = z.strictObject({ environments: z.array(environmentSchema).min(1) });
  return parseYaml(readUserText(path), schema, path).environments;
}

/** The first that fits. */
export function environmentFor(
  environments: TestEnvironment[],
  instance: Instance,
): TestEnvironment | undefined {
  return environments.find(
    ({ repo = instance.repo, version = instance.version, instances = [instance.instance_id] }) =>
      repo.toLowerCase() === instance.repo.toLowerCase() &&
      version === instance.version &&
      instances.includes(instance.instance_id),
  );
}
