import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { configSchema, environmentSchema, repoConfigSchema } from '../lib/config/schema.ts';
import { ROOT } from '../lib/system/installation.ts';
import { parseYaml } from '../lib/text/yaml.ts';

const configuration = readFileSync(join(ROOT, 'docs/configuration.md'), 'utf8');
const [operators, repositorys] = [...configuration.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);

test('the examples of settings are valid, and show the true defaults', () => {
  const shown = parseYaml(operators, configSchema, 'hula.yml');
  const { strategy, strategies, checks, tries, policy, author, publishing } = configSchema.parse({});
  expect(shown).toMatchObject({ strategy, strategies, checks, tries, policy, author, publishing });
  expect(parseYaml(repositorys, repoConfigSchema, '.hula.yml').checks).toHaveLength(1);
});

test('every setting is documented', () => {
  const names = Object.keys(environmentSchema.shape);
  expect(names.filter((name) => !configuration.includes(`\`${name}\``))).toEqual([]);
});

test.each(readdirSync(join(ROOT, 'docs/services')))('the example in %s is valid', (page) => {
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/services', page), 'utf8'));
  expect(parseYaml(example, configSchema, page).connections).toHaveLength(1);
});
