import { expect, test } from 'vitest';
import { detectIn } from '../../../support/detection.ts';

async function detected(files, changed) {
  const found = await detectIn(files, changed);
  const lines = (commands) => commands.map(({ run, folder }) => (folder === '.' ? run : `${folder}: ${run}`));
  return {
    setup: lines(found.setup),
    fixers: lines(found.fixers),
    checks: lines(found.checks),
    names: found.checks.map(({ name }) => name),
  };
}

const WORKSPACE = {
  'package.json': { workspaces: ['packages/*', '!packages/old'], scripts: { test: 'turbo test' } },
  'packages/core/package.json': { name: 'core', scripts: { test: 'jest' } },
  'packages/app/package.json': { name: 'app', scripts: { test: 'jest' }, dependencies: { core: '*' } },
  'packages/site/package.json': { name: 'site', scripts: { test: 'jest' }, devDependencies: { app: '*' } },
  'test/fixtures/x/package.json': { scripts: { test: 'no' } },
  'service/pyproject.toml': '',
  'service/test_a.py': '',
};

test.each([
  [['packages/site/a.ts'], ['test (packages/site)']],
  [['packages/core/a.ts'], ['test (packages/core)', 'test (packages/app)', 'test (packages/site)']],
  [['tsconfig.base.json'], ['test (packages/core)', 'test (packages/app)', 'test (packages/site)']],
  [['service/a.py', 'service/data.json'], ['pytest (service)']],
])('in a monorepo, %j runs %j', async (changed, names) => {
  expect((await detected(WORKSPACE, changed)).names).toEqual(names);
});

test('npm, with Biome and its own type check', async () => {
  const manifest = {
    scripts: { typecheck: 'tsc', test: 'echo "Error: no test specified"' },
    devDependencies: { '@biomejs/biome': '2' },
  };
  expect(await detected({ 'package.json': manifest, 'biome.json': {} })).toMatchObject({
    setup: ['npm install --no-audit --no-fund'],
    fixers: [expect.stringMatching(/^biome check --write .*\{files\}$/)],
    checks: [expect.stringMatching(/^biome check /), 'npm run typecheck'],
  });
});

test.each([
  [{ eslint: '^4.19.1', prettier: '^1.16.1' }, 'eslint src', ['lint']],
  [{ eslint: '~6.7.2', prettier: '3' }, 'eslint src && prettier -c .', ['prettier', 'lint']],
  [{ eslint: '^6.8.0', prettier: '2.1' }, 'eslint src && prettier -c .', ['eslint', 'prettier']],
  [{ eslint: '^10.0.0', prettier: 'latest' }, 'stylelint .', ['eslint', 'prettier', 'lint']],
  [{ eslint: '>=5', '@biomejs/biome': '1.8.3' }, 'biome ci .', ['eslint', 'lint']],
])(
  'a linter too old for our arguments is left to the lint script: %j',
  async (devDependencies, lint, names) => {
    const found = await detected({
      'package.json': { scripts: { lint }, devDependencies },
      '.eslintrc.json': {},
      '.prettierrc': {},
      'biome.json': {},
    });
    expect(found.names).toEqual(names);
    expect(found.fixers).toHaveLength(names.filter((name) => name !== 'lint').length);
  },
);

test.each([
  [{ 'yarn.lock': '# yarn lockfile v1' }, {}, 'yarn@1', 'tsc'],
  [
    { 'yarn.lock': '__metadata:' },
    { packageManager: 'yarn@4.5.0+sha512.ab' },
    '@yarnpkg/cli-dist@4.5.0',
    'yarn run -T tsc',
  ],
  [{ 'pnpm-lock.yaml': "lockfileVersion: '6.0'" }, {}, 'pnpm@8', 'tsc'],
  [{}, { packageManager: 'pnpm@9.1.0; rm -rf' }, 'pnpm@9.1.0', 'tsc'],
])('%j with %j installs %s', async (lockfile, fields, spec, tsc) => {
  const files = {
    ...lockfile,
    'package.json': { ...fields, devDependencies: { typescript: '5' } },
    'tsconfig.json': {},
  };
  const { setup, checks } = await detected(files, ['a.ts']);
  expect(setup[0].split(' ').at(-1)).toBe(spec);
  expect(checks).toEqual([`${tsc} --noEmit --pretty false`]);
});

test("Python gets its developers' requirements, and no second formatter", async () => {
  const pyproject =
    '[build-system]\n[project]\n[project.optional-dependencies]\ntest = ["hypothesis>=6"]\ngpu = ["torch"]\n[tool.ruff]\n[tool.black]\n';
  expect(
    await detected({
      'pyproject.toml': pyproject,
      'requirements-dev.txt': 'mypy==1.0',
      'requirements/tests.txt': '',
      'requirements/dev.txt': '',
      'a.py': '',
    }),
  ).toMatchObject({
    setup: [
      'python3 -m venv .venv',
      "pip install -e . -r requirements-dev.txt -r requirements/tests.txt 'hypothesis>=6'",
      'pip install ruff mypy',
    ],
    names: ['ruff', 'mypy'],
  });
});

test('Maven and Gradle build the changed modules and those that need them', async () => {
  const pom = (name, needs = '') =>
    `<parent><artifactId>all</artifactId></parent><artifactId>${name}</artifactId><artifactId>${needs}</artifactId>`;
  const maven = {
    'pom.xml': '<artifactId>all</artifactId><module>a</module><module>b</module><module>c</module>',
    'a/pom.xml': pom('a'),
    'b/pom.xml': pom('b', 'a'),
    'c/pom.xml': pom('c'),
    mvnw: '',
  };
  expect((await detected(maven, ['a/A.java'])).checks).toEqual([
    'sh mvnw -B --offline -pl a,b -am test -Dmaven.test.failure.ignore',
  ]);

  const gradle = {
    'settings.gradle': "include 'a', ':b', 'c'",
    'a/build.gradle': '',
    'b/build.gradle.kts': 'api(project(":a"))',
    'c/build.gradle': '',
  };
  expect((await detected(gradle, ['a/A.kt'])).checks).toEqual([
    'gradle --no-daemon --continue --offline :a:check :b:check',
  ]);
});

test('a broken manifest, or none, gives no checks', async () => {
  expect(
    (await detected({ 'package.json': '{"scripts": ', 'Cargo.toml': '[[', 'notes.txt': '' })).checks,
  ).toEqual([]);
});

const TESTED = { scripts: { test: 'node --test' } };
test.each([
  [
    'a root package beside its members',
    { 'package.json': { ...TESTED, workspaces: ['site'] }, 'site/package.json': TESTED },
    'src/a.js',
    ['test', 'test (site)'],
  ],
  [
    'a build that the install runs',
    { 'package.json': { scripts: { prepare: 'rollup -c', test: 'ava' } } },
    'a.js',
    ['prepare', 'test'],
  ],
  [
    'a linter beside Prettier',
    {
      'package.json': { scripts: { lint: 'standard' }, devDependencies: { prettier: '3' } },
      '.prettierrc': '',
    },
    'a.js',
    ['prettier', 'lint'],
  ],
  [
    'Python tools above a project',
    { 'ruff.toml': '', 'app/requirements.txt': '', 'app/a.py': '', 'tests/test_a.py': '' },
    'app/a.py',
    ['ruff', 'ruff format', 'pytest'],
  ],
  ["a project's first test", { 'setup.py': '' }, 'test_a.py', ['pytest']],
  ['Python with no manifest', { 'a.py': '', 'test_a.py': '' }, 'a.py', ['pytest']],
  ['a Django site', { 'manage.py': '', 'shop/tests.py': '' }, 'shop/a.py', ['django test']],
])('%s', async (_name, files, changed, names) => {
  expect((await detected(files, [changed])).names).toEqual(names);
});
