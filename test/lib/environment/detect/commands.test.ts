import { expect, test } from 'vitest';
import { detectIn, GO, NODE, PYTHON, runsOf, testsOf, workflow } from '../../../support/detection.ts';

const scripts = (own, fields = {}) => ({
  'package.json': { ...NODE['package.json'], scripts: own, ...fields },
});
const PYTEST = 'python -m pytest -q -rfE --tb=short --continue-on-collection-errors';

test.each([
  ['Bun', scripts({ test: 'bun test' }, { packageManager: 'bun@1.2.0' }), ['bun run test']],
  ['a test script that lints first', scripts({ lint: 'standard', test: 'npm run lint && ava' }), ['ava']],
  [
    "CI's own script",
    { ...scripts({ test: 'jest --watch', unit: 'jest --ci' }), ...workflow(['npm run unit']) },
    ['npm run unit'],
  ],
  [
    'a script that also installs',
    { ...scripts({ test: 'vitest run && cd x && npm install' }), ...workflow(['npm test']) },
    ['vitest run'],
  ],
  [
    'browser tests beside unit tests',
    { ...scripts({ test: 'jest', e2e: 'jest e2e' }), ...workflow(['npm run e2e', 'npm test']) },
    ['npm run test'],
  ],
  ['a root tests.py', { 'app.py': '', 'tests.py': '' }, ['python -m unittest']],
  [
    'a runner of its own',
    { ...PYTHON, ...workflow(['coverage run --source app runtests.py -v']) },
    ['python runtests.py -v'],
  ],
  [
    'pytest through tox',
    { ...PYTHON, 'tox.ini': '[testenv]\ncommands = pytest {posargs:tests}', ...workflow(['tox']) },
    [`${PYTEST} tests`],
  ],
  [
    "Django's test settings",
    { 'manage.py': 'import django', 'shop/settings/test.py': '' },
    ['python manage.py test --noinput --settings=shop.settings.test'],
  ],
  ["Flask's manage.py", { ...PYTHON, 'manage.py': 'from flask.cli import FlaskGroup' }, [PYTEST]],
  ['Make', { Makefile: 'all: a\ncheck: a\n\t./a\n', 'a.c': '' }, ['make check']],
  [
    "a Makefile that only calls Go's tools",
    { ...GO, Makefile: 'test:\n\tgo test ./...\n' },
    ['go test -v -vet=off ./...'],
  ],
  [
    'CMake',
    {
      'CMakeLists.txt': 'project(a C)\noption(A_BUILD_TESTS "" OFF)\nenable_testing()',
      Makefile: 'test:\n\ttrue',
      'a.c': '',
    },
    [expect.stringMatching(/^cmake -S .* -DA_BUILD_TESTS=ON && cmake --build .* && ctest /)],
  ],
  ["an extension's CMake", { ...PYTHON, 'CMakeLists.txt': 'project(a C)', 'a.c': '' }, [PYTEST]],
])('the tests of %s', async (_name, files, runs) => {
  expect(runsOf(testsOf(await detectIn(files)))).toEqual(runs);
});

test('what pretest downloads is fetched at set-up, and the rest of it stays with the tests', async () => {
  const found = await detectIn(scripts({ pretest: 'node download-engine.js && tsc', test: 'jest' }));
  expect(runsOf(found.setup).slice(1)).toEqual(['node download-engine.js']);
  expect(runsOf(testsOf(found))).toEqual(['tsc && npm run test --ignore-scripts']);
});

test('a pretest that may download runs at set-up too', async () => {
  const found = await detectIn(scripts({ pretest: 'prisma generate', test: 'jest' }));
  expect([runsOf(found.setup).at(-1), runsOf(testsOf(found))]).toEqual([
    'prisma generate || true',
    ['npm run test'],
  ]);
});

const RUFF_HOOK =
  'repos:\n  - repo: https://github.com/psf/other\n    rev: 1.0.0\n  - repo: https://github.com/astral-sh/ruff-pre-commit\n    rev: v0.8.4\n    hooks:\n      - id: ruff\n';

test.each([
  [
    'tox.ini',
    {
      'tox.ini':
        '[base]\ndeps = mock>=4\n[testenv]\ndeps =\n  {[base]deps}\n  py27: six\n  -r{toxinidir}/ci/requirements.txt\n  git+https://example.com/x\n',
      'ci/requirements.txt': '',
    },
    ['pip install -r requirements.txt -r ci/requirements.txt', "pip install 'mock>=4'", 'pip install pytest'],
  ],
  [
    'groups that include others',
    {
      'pyproject.toml':
        '[dependency-groups]\ntest = [{include-group = "db"}]\ndb = ["asyncpg", {include-group = "test"}]\ndocs = ["sphinx"]',
    },
    ['pip install -r requirements.txt asyncpg', 'pip install pytest'],
  ],
  [
    'Hatch',
    { 'pyproject.toml': '[tool.hatch.envs.test]\ndependencies = ["respx"]' },
    ['pip install -r requirements.txt', 'pip install respx', 'pip install pytest'],
  ],
  [
    "pre-commit's ruff",
    { '.pre-commit-config.yaml': RUFF_HOOK },
    ['pip install -r requirements.txt', 'pip install ruff==0.8.4 pytest'],
  ],
  [
    "the project's own ruff",
    { '.pre-commit-config.yaml': RUFF_HOOK, 'requirements.txt': 'ruff==0.9.0' },
    ['pip install -r requirements.txt', 'pip install ruff pytest'],
  ],
  [
    "pytest's settings",
    { 'pytest.ini': '[pytest]\naddopts =\n  -ra\n  --cov=app\nasyncio_mode = auto' },
    ['pip install -r requirements.txt', 'pip install pytest pytest-cov pytest-asyncio'],
  ],
  [
    'Pipenv',
    { Pipfile: '', 'Pipfile.lock': '' },
    [expect.stringContaining('pip install pipenv'), 'pipenv sync --dev', 'pip install pytest'],
  ],
])('Python installs from %s', async (_name, files, runs) => {
  expect(runsOf((await detectIn({ ...PYTHON, ...files })).setup).slice(1)).toEqual(runs);
});

test('a uv workspace is installed once, by uv, and a change tests the members that need it', async () => {
  const member = (name, needs) => ({
    [`libs/${name}/pyproject.toml`]: `[project]\nname = "${name}"\ndependencies = ${JSON.stringify(needs)}`,
    [`libs/${name}/test_${name}.py`]: '',
  });
  const files = {
    'pyproject.toml': '[tool.uv.workspace]\nmembers = ["libs/*"]',
    ...member('core', []),
    ...member('api', ['core>=1']),
    ...member('other', []),
  };
  const found = await detectIn(files, ['libs/core/a.py']);
  expect(found.checks.map(({ name }) => name)).toEqual(['pytest (libs/core)', 'pytest (libs/api)']);
  expect(runsOf(found.setup).slice(2)).toEqual([
    expect.stringMatching(/^uv sync .*--all-packages/),
    'pip install pytest',
  ]);
  expect(found.setup).toEqual((await detectIn(files)).setup);
});

test.each([
  ['package.json', { ...NODE, 'package-lock.json': {} }, 'npm install', 'npm ls'],
  ['package.json', { ...NODE, 'pnpm-lock.yaml': '' }, 'pnpm install --no-frozen', 'pnpm install --frozen'],
  ['package.json', { ...NODE, 'yarn.lock': '' }, 'yarn install', 'yarn check'],
  ['package.json', { ...NODE, 'bun.lock': '' }, 'bun install', 'bun install --frozen'],
  ['pyproject.toml', { ...PYTHON, 'uv.lock': '' }, 'uv sync', 'uv lock --check'],
  [
    'pyproject.toml',
    { ...PYTHON, 'poetry.lock': 'lock-version = "2.0"' },
    'poetry lock --no-update',
    'poetry check',
  ],
  ['go.mod', { ...GO, 'go.mod': 'module a\nrequire b v1.0.0' }, 'go mod tidy', 'go list'],
  [
    'Cargo.toml',
    { 'Cargo.toml': '[package]\nname = "a"', 'Cargo.lock': '' },
    'cargo fetch',
    'cargo fetch --locked',
  ],
])(
  'a change to %s is locked and verified by its own tool (%#)',
  async (manifest, files, locker, verifier) => {
    const { lockers, checks } = await detectIn(files, [manifest]);
    expect([
      lockers[0].run.slice(0, locker.length),
      checks[0].name,
      checks[0].run.slice(0, verifier.length),
    ]).toEqual([locker, 'lockfile', verifier]);
    expect((await detectIn(files, ['notes.txt'])).checks.map(({ name }) => name)).not.toContain('lockfile');
  },
);

test('a project with no lockfile has no such check', async () => {
  expect((await detectIn(NODE)).checks.map(({ name }) => name)).toEqual(['test']);
});

test("variables that a project's settings require come from its example, or get a placeholder", async () => {
  const reads = [
    "env('SECRET_KEY')",
    "os.environ['REGION']",
    "os.environ['UNHEARD_OF']",
    "os.environ.get('DEBUG')",
    "env('DATABASE_URL')",
  ];
  const files = {
    ...PYTHON,
    'shop/settings.py': reads.map((read) => `A = ${read}`).join('\n'),
    '.env.example': 'REGION="eu"\nDEBUG=1\nSECRET_KEY=\nDATABASE_URL=postgres://you@yours/db',
  };
  expect((await detectIn(files)).env).toEqual({
    SECRET_KEY: expect.stringContaining('tests-only'),
    REGION: 'eu',
  });
  expect((await detectIn({ ...files, ...workflow(['pytest'], { env: { REGION: 'us' } }) })).env.REGION).toBe(
    'us',
  );
});
