import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { validate } from '../../../contracts/validation.ts';
import { recipeKeysSchema } from '../../../lib/config/recipe-schema.ts';
import { findEnvironment } from '../../../lib/environment/environment.ts';
import { proposeRecipe, recipeInputsOf } from '../../../lib/recipes/propose.ts';
import { openStore } from '../../../lib/store/store.ts';
import { openContext } from '../../support/checks.ts';
import { testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';
import { RECIPE, UNUSUAL } from '../../support/unusual-repo.ts';

const settings = testSettings({ HULA_SANDBOX: 'none', OPENAI_API_KEY: 'sk-the-workers-own-key' });
const store = await openStore(settings);
afterAll(() => store.close());
const repo = Repo.create(UNUSUAL);

async function propose(keys, where = repo) {
  const proposal = { key: 'k', task: null, model: 'm', problem: 'p', explanation: 'e' };
  const context = await openContext(settings, where);
  return proposeRecipe(store, context, { ...proposal, keys: recipeKeysSchema.parse(keys) });
}
const testing = (run, more) => ({ ...RECIPE, ...more, checks: [{ name: 'tests', run }] });

test.each([
  [{ image: 'example.com/dev' }, 'image: is not a known field'],
  [{ network: { allowedHosts: ['example.com'] } }, 'network: is not a known field'],
  [{ sandbox: 'none' }, 'sandbox: is not a known field'],
  [{ services: { postgres: { image: 'example.com/pg' } } }, 'services.postgres.image: is not a known'],
  ...['other::zlib', 'https://example.com/a.conda', '--channel=other', '../a.conda', 'a b'].map((name) => [
    { packages: [name] },
    'packages.0: must be a conda-forge package',
  ]),
  [{ runtimes: { node: '22 --channel other' } }, 'runtimes.node: must be a version'],
  ...['https_proxy', 'PIP_EXTRA_INDEX_URL', 'npm_config_registry', 'GOPROXY', 'CONDA_CHANNELS'].map(
    (name) => [
      { env: { [name]: 'https://example.com' } },
      `env.${name}: chooses a proxy, a registry or a certificate`,
    ],
  ),
  [{ env: { HULA_TOKEN: 'a' } }, "HULA's own variables"],
  [{ env: { KEY: '$OPENAI_API_KEY' } }, 'env.KEY: names another variable'],
  [{ checks: [{ name: 'a', run: 'a', env: { NO_PROXY: '*' } }] }, 'checks.0.env.NO_PROXY: chooses'],
  [{ extraChecks: [{ name: 'a', run: 'a', env: { NO_PROXY: '*' } }] }, 'extraChecks.0.env.NO_PROXY: chooses'],
  [{ checks: [{ name: 'a', run: 'a', timeout: '9d' }] }, 'must be at most 1h'],
  [{ setup: ['make # \u202e'] }, 'setup: holds a control character'],
  [{ setup: ['a', 'b', 'c'].map((letter) => letter.repeat(9_000)) }, 'longer than the limit'],
])('case %#: a recipe cannot hold what would reach beyond its sandbox or its reader', (keys, message) => {
  expect(validate(recipeKeysSchema, keys).message).toContain(message);
});

test('a verified recipe reports failing tests, and gives the same environment as its .hula.yml', async () => {
  const keys = testing(`printenv; ${RECIPE.checks[0].run}`, {
    env: { ...RECIPE.env, A: '$(echo b) `echo c`' },
  });
  const { recipe } = await propose(keys);
  const [check] = recipe.verification.checks;
  expect(recipe).toMatchObject({
    status: 'proposed',
    verification: { commit: repo.git('rev-parse', 'HEAD') },
  });
  expect(check).toMatchObject({ tests: { passed: 1, failed: 1 }, findings: [{ test: 'says Hello' }] });
  const log = await store.blobs.getText(check.log);
  expect(log).toContain('A=$(echo b) `echo c`');
  expect(log).not.toContain('OPENAI_API_KEY');
  expect(existsSync(join(settings.home, 'setups'))).toBe(false);
  expect(await store.recipes.approvedFor(repo.path)).toBeUndefined();

  await store.recipes.decide(recipe.id, 'approved', 'admin');
  const { base } = await openContext(settings, repo);
  const approved = await store.recipes.approvedFor(repo.path);
  const saved = await openContext(settings, Repo.create({ ...UNUSUAL, '.hula.yml': recipe.config }));
  expect(await findEnvironment(settings, repo.path, base, undefined, approved)).toEqual(saved.environment);
});

test.each([
  [{}, 'no test check'],
  [testing('true'), 'No test check shows a passing test'],
  [testing('echo "5 passed in 0.1s"'), 'does not test the checkout'],
  [
    testing(`cd ~/copy && ${RECIPE.checks[0].run}`, { setup: [...RECIPE.setup, 'cp -r . ~/copy'] }),
    'does not test the checkout',
  ],
  [{ ...RECIPE, setup: [] }, 'gives no result'],
])('case %#: what does not run the tests is no recipe', async (keys, refusal) => {
  const before = await store.recipes.list({});
  expect((await propose(keys)).refusal).toContain(refusal);
  expect(await store.recipes.list({})).toEqual(before);
});

test("the repository's own keys win over a recipe's, and those over the detected ones", async () => {
  const own = Repo.create({
    ...UNUSUAL,
    'package.json': JSON.stringify({ engines: { node: '>=18' }, scripts: { test: 'jest' } }),
    '.hula.yml': 'setup: [own]\nenv: { A: own }',
  });
  const context = await openContext(settings, own);
  const keys = { setup: ['other'], env: { A: 'other', B: 'other' }, packages: ['cmake'] };
  expect(await findEnvironment(settings, own.path, context.base, undefined, keys)).toMatchObject({
    setup: [{ run: 'own' }],
    env: { A: 'own', B: 'other' },
    packages: ['cmake'],
    runtimes: context.environment.runtimes,
    checks: context.environment.checks,
  });
  expect((await propose(keys, own)).refusal).toContain('Leave out setup, env.A');

  const inputsAfter = async (files) => own.commit(files) && recipeInputsOf(await openContext(settings, own));
  const inputs = await recipeInputsOf(context);
  expect(await inputsAfter({ 'src/greet.js': '' })).toBe(inputs);
  expect(await inputsAfter({ 'package-lock.json': '{}' })).not.toBe(inputs);
});

test("a recipe's extra check replaces a detected one, and never one that people have set", async () => {
  const recipe = { extraChecks: [{ name: 'test', run: 'node --test spec' }] };
  const commandsIn = async (files) => {
    const where = Repo.create(files);
    const { base } = await openContext(settings, where);
    return (await findEnvironment(settings, where.path, base, undefined, recipe)).checks.map(
      ({ run }) => run,
    );
  };
  const manifest = { 'package.json': JSON.stringify({ scripts: { test: 'node --test' } }) };
  expect(await commandsIn(manifest)).toEqual(['node --test spec']);
  expect(await commandsIn({ ...manifest, '.hula.yml': 'checks: [{ name: test, run: make test }]' })).toEqual([
    'make test',
  ]);
});
