import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { environmentSchema } from '../lib/config/env-schema.ts';
import { modelProfileSchema } from '../lib/config/model-schema.ts';
import { requireModel } from '../lib/config/models.ts';
import { repoConfigSchema } from '../lib/config/repo-schema.ts';
import { configSchema } from '../lib/config/schema.ts';
import { ROOT } from '../lib/system/installation.ts';
import { parseYaml } from '../lib/system/yaml.ts';
import { testSettings } from './support/files.ts';
import { VENDORS } from './support/vendors/index.ts';

const configuration = readFileSync(join(ROOT, 'docs/configuration.md'), 'utf8');
const [ofOperator, ofRepository] = [...configuration.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);

test('the examples of settings are valid, and show the true defaults', () => {
  const shown = parseYaml(ofOperator, configSchema, 'hula.yml');
  const defaults = configSchema.parse({});
  for (const key of 'strategy strategies checks tries policy limits retention author publishing'.split(' '))
    expect(shown[key], key).toEqual(defaults[key]);
  expect(Object.keys(configSchema.shape).filter((key) => !ofOperator.includes(`${key}:`))).toEqual([]);
  expect(parseYaml(ofRepository, repoConfigSchema, '.hula.yml').checks).toHaveLength(1);
});

test("each provider's profile is valid, reaches its host in the right protocol, and has a window", () => {
  const page = readFileSync(join(ROOT, 'docs/models.md'), 'utf8');
  const { models } = parse(/```yaml\n(.*?)```/s.exec(page)[1]);
  const keys = ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', ...page.match(/(?<=apiKeyEnv: )\w+/g)];
  const settings = testSettings(Object.fromEntries(keys.map((name) => [name, 'key'])), { models });
  expect(Object.keys(models).sort()).toEqual(Object.keys(VENDORS).sort());
  for (const [name, create] of Object.entries(VENDORS)) {
    const { api, known } = requireModel(settings, name);
    expect(api, name).toBe(create().profile.api ?? 'chat');
    if (name !== 'azure') expect(models[name].contextTokens ?? known.contextTokens, name).toBeGreaterThan(0);
  }
  expect(Object.keys(modelProfileSchema.shape).filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
});

test('every setting is documented', () => {
  const names = Object.keys(environmentSchema.shape);
  expect(names.filter((name) => !configuration.includes(`\`${name}\``))).toEqual([]);
});

test.each(readdirSync(join(ROOT, 'docs/services')))('the example in %s is valid', (page) => {
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/services', page), 'utf8'));
  expect(parseYaml(example, configSchema, page).connections).toHaveLength(1);
});

test('every link between the pages leads to a file and a heading', () => {
  const pages = readdirSync(join(ROOT, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'));
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const broken = [];
  for (const page of ['README.md', ...pages.map((name) => `docs/${name}`)].map((name) => join(ROOT, name)))
    for (const [link, path, anchor] of readFileSync(page, 'utf8').matchAll(
      /\]\((?!http)([^)#]*)#?([^)]*)\)/g,
    )) {
      const target = path ? join(page, '..', path) : page;
      const headings = existsSync(target) && readFileSync(target, 'utf8').match(/(?<=^#+ ).*/gm);
      if (!existsSync(target) || (anchor && !headings.map(anchorOf).includes(anchor)))
        broken.push(`${page} ${link}`);
    }
  expect(broken).toEqual([]);
});
