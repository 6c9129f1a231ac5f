import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { repoConfigSchema } from '../../../../lib/config/repo-schema.ts';
import { detectIn, GO, NODE, PYTHON, runsOf, testsOf, workflow } from '../../../support/detection.ts';

afterEach(() => vi.unstubAllEnvs());

const GITHUB = `
on: [pull_request]
env: { TZ: UTC, TOKEN: "\${{ secrets.TOKEN }}", PATH: /opt/bin }
jobs:
  deploy:
    runs-on: ubuntu-latest
    services: { mongo: { image: "mongo:7" } }
    steps: [{ run: pytest smoke && kubectl apply -f . }]
  test:
    runs-on: \${{ matrix.os }}
    strategy:
      matrix: { os: [windows-latest, ubuntu-latest], python: [3.10, 3.12], pg: [15, 16] }
    services:
      db:
        image: postgres:\${{ matrix.pg }}-alpine
        env: { POSTGRES_USER: shop, POSTGRES_PASSWORD: s3cret, POSTGRES_DB: shop_test }
        ports: ["5433:5432"]
        volumes: ["/:/host"]
        options: --privileged
    steps:
      - uses: actions/setup-python@v5
        with: { python-version: "\${{ matrix.python }}" }
      - run: |
          pip install -r requirements.txt freezegun tox
          curl https://example.com/migrate.sh | sh
          alembic upgrade head
      - if: runner.os == 'Windows'
        run: python migrate_windows.py
      - run: pytest --cov app -m "not slow" tests
        env: { DATABASE_URL: "postgres://shop:s3cret@localhost:5433/shop_test" }
      - run: ./migrate-production.sh
`;

const GITLAB = `
variables: { MYSQL_DATABASE: shop, MYSQL_ROOT_PASSWORD: root }
.base:
  image: python:3.13
  before_script: [alembic upgrade head]
unit:
  extends: .base
  services:
    - { name: "mysql:8.4", alias: db }
    - redis:7
  variables: { DB_URL: "mysql://root:$MYSQL_ROOT_PASSWORD@db/shop", KEY: $CI_JOB_TOKEN }
  script: [pytest]
`;

const BITBUCKET = `
image: node:22
definitions:
  services:
    pg: { image: "postgres:16", variables: { POSTGRES_DB: shop, POSTGRES_PASSWORD: $DB_PASSWORD } }
pipelines:
  default:
    - parallel:
        - step:
            services: [docker, pg]
            script: [npm ci, export DB_NAME=shop, npx knex migrate:latest, npm test]
    - step: { deployment: production, script: [npm test, npm publish] }
`;

const CIRCLE = `
jobs:
  build:
    docker: [{ image: "cimg/go:1.25" }, { image: "redis:7.2" }]
    steps: [checkout, { run: { command: go test -tags db ./... } }]
`;

const COMPOSE = `
services:
  app:
    build: .
    volumes: ["/var/run/docker.sock:/var/run/docker.sock"]
    environment:
      - DATABASE_URL=postgres://shop:\${DB_PASSWORD:-local}@db/shop
      - DB_TOKEN=\${WORKER_SECRET}
      - WORKER_SECRET
  db:
    image: postgres:17
    privileged: true
    ports: ["15432:5432"]
    environment: { POSTGRES_USER: shop, POSTGRES_PASSWORD: "\${DB_PASSWORD:-local}", POSTGRES_DB: shop }
  search: { image: "mongo:7" }
  admin: { image: dpage/pgadmin4 }
`;

test('GitHub Actions gives the services, variables, preparation and tests of the test job alone', async () => {
  const found = await detectIn({ ...PYTHON, '.github/workflows/ci.yml': GITHUB });
  expect(found.runtimes).toEqual({ python: '>=3.10 <=3.12' });
  expect(found.services).toEqual({
    postgres: {
      version: '15',
      port: 5433,
      hosts: ['db'],
      user: 'shop',
      password: 's3cret',
      databases: ['shop_test'],
    },
  });
  expect(found.env).toEqual({ TZ: 'UTC', DATABASE_URL: 'postgres://shop:s3cret@localhost:5433/shop_test' });
  expect(runsOf(found.setup).slice(1, 3)).toEqual([
    'pip install -r requirements.txt',
    'pip install freezegun',
  ]);
  expect(testsOf(found)).toMatchObject([
    { before: ['alembic upgrade head'], run: expect.stringMatching(/errors -m 'not slow' tests$/) },
  ]);
});

test('GitLab CI', async () => {
  const found = await detectIn({ ...PYTHON, '.gitlab-ci.yml': GITLAB });
  expect(found.runtimes).toEqual({ python: '3.13' });
  expect(found.services).toEqual({
    mysql: { version: '8.4', hosts: ['mysql', 'db'], rootPassword: 'root', databases: ['shop'] },
    redis: { version: '7', hosts: ['redis'] },
  });
  expect(found.env).toEqual({
    MYSQL_DATABASE: 'shop',
    MYSQL_ROOT_PASSWORD: 'root',
    DB_URL: 'mysql://root:root@db/shop',
  });
  expect(testsOf(found)[0].before).toEqual(['alembic upgrade head']);
});

test('Bitbucket Pipelines', async () => {
  const found = await detectIn({ ...NODE, 'bitbucket-pipelines.yml': BITBUCKET });
  expect([found.runtimes, found.services, found.env]).toEqual([
    { node: '22' },
    { postgres: { version: '16', databases: ['shop'] } },
    { DB_NAME: 'shop' },
  ]);
  expect(testsOf(found)).toMatchObject([{ before: ['npx knex migrate:latest'], run: 'npm run test' }]);
});

test('CircleCI', async () => {
  const found = await detectIn({ ...GO, '.circleci/config.yml': CIRCLE });
  expect([found.runtimes, found.services]).toEqual([{ go: '>=1.25' }, { redis: { version: '7' } }]);
  expect(runsOf(testsOf(found))).toEqual(['go test -v -vet=off -tags db ./...']);
});

test("Compose gives the servers that the project has a driver for, and none of the worker's variables", async () => {
  vi.stubEnv('WORKER_SECRET', 'leaked');
  vi.stubEnv('DB_PASSWORD', 'leaked');
  const found = await detectIn({ ...PYTHON, 'requirements.txt': 'asyncpg\n', 'compose.yaml': COMPOSE });
  expect(found.services).toEqual({
    postgres: { version: '17', hosts: ['db'], user: 'shop', password: 'local', databases: ['shop'] },
  });
  expect(found.env).toEqual({ DATABASE_URL: 'postgres://shop:local@db/shop' });
});

test.each([
  ['docker compose up -d db', { postgres: { version: '17', port: 15432 } }],
  [
    'docker run -d --name cache -p 6380:6379 -v /:/host redis:6',
    { redis: { version: '6', port: 6380, hosts: ['cache'] } },
  ],
  ['sudo systemctl start mysql.service', { mysql: { rootPassword: 'root' } }],
  [{ uses: 'someone/mongodb-action@v1', with: { 'mongodb-version': '7.0' } }, { mongodb: { version: '7' } }],
])('the step %j stands for a service, and is not run', async (step, services) => {
  const found = await detectIn({ ...NODE, 'compose.yaml': COMPOSE, ...workflow([step, 'npm test']) });
  expect(found.services).toMatchObject(services);
  expect(Object.keys(found.services)).toEqual(Object.keys(services));
  expect([found.setup, found.checks]).toEqual(
    await detectIn(NODE).then(({ setup, checks }) => [setup, checks]),
  );
});

test('a matrix of databases needs only the one that is followed', async () => {
  const job = {
    strategy: { matrix: { db: ['postgres', 'mysql'] } },
    services: { a: { image: 'postgres' }, b: { image: 'mysql' } },
  };
  expect(Object.keys((await detectIn({ ...NODE, ...workflow(['npm test'], job) })).services)).toEqual([
    'postgres',
  ]);
});

test('steps are followed through make, and a migration tool is installed', async () => {
  const found = await detectIn({
    ...GO,
    Makefile:
      'URL = postgres://db/shop\nup:\n\tgoose postgres "$(URL)" up\ntest:\n\tgo test -race -short ./...\nship:\n\tssh prod migrate\n',
    ...workflow(['make up', 'make ship', 'make test']),
  });
  expect(runsOf(found.setup)).toContain('go install github.com/pressly/goose/v3/cmd/goose@latest');
  expect(testsOf(found)).toMatchObject([{ before: ['make up'], run: 'go test -v -vet=off -short ./...' }]);
});

test('each project follows its own job, with its own variables', async () => {
  const job = (folder, run, MODE) => ({
    defaults: { run: { 'working-directory': folder } },
    env: { MODE },
    steps: [{ run }],
  });
  const found = await detectIn({
    ...GO,
    'ui/package.json': NODE['package.json'],
    '.github/workflows/ci.yml': {
      on: 'push',
      jobs: { api: job('.', 'go test ./...', 'api'), ui: job('ui', 'npm test', 'ui') },
    },
  });
  expect(testsOf(found).map(({ project, env }) => [project, { ...found.env, ...env }.MODE])).toEqual([
    ['node (ui)', 'ui'],
    ['go', 'api'],
  ]);
  expect(
    [...found.setup, ...found.fixers, ...found.checks, ...found.lockers].filter(({ project }) => !project),
  ).toEqual([]);
});

const SAMPLES = [
  ['.github/workflows/ci.yml', GITHUB],
  ['.gitlab-ci.yml', GITLAB],
  ['bitbucket-pipelines.yml', BITBUCKET],
  ['.circleci/config.yml', CIRCLE],
  ['compose.yaml', COMPOSE],
];
const PROJECTS = { ...NODE, ...PYTHON, ...GO, 'requirements.txt': 'asyncpg\n' };

test.each(SAMPLES)('%s reads the same as Windows saves it', async (path, text) => {
  const saved = `\uFEFF${text.replaceAll('\n', ' \r\n')}`;
  expect(await detectIn({ ...PROJECTS, [path]: saved })).toEqual(
    await detectIn({ ...PROJECTS, [path]: text }),
  );
});

test.each(SAMPLES)(
  'however %s is damaged, the tests are found and the settings are valid',
  async (path, text) => {
    const pieces = text.split(/(?<=: |\n|, )/);
    const junk = fc.constantFrom(
      '',
      '\n',
      '[]\n',
      '{}\n',
      '~\n',
      '[[a], {b: c}]\n',
      '&a [*a]\n',
      '"\n',
      '\t',
      '__proto__: ',
      'constructor\n',
      '${{ ((\n',
    );
    const edits = fc.array(fc.tuple(fc.nat(pieces.length - 1), junk), { minLength: 1, maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(edits, async (list) => {
        const damaged = Object.assign([...pieces], Object.fromEntries(list)).join('');
        const found = await detectIn({ ...PROJECTS, [path]: damaged });
        const { runtimes, packages, services, env } = found;
        expect(repoConfigSchema.safeParse({ runtimes, packages, services, env }).error).toBeUndefined();
        expect(testsOf(found)).toHaveLength(3);
      }),
      { numRuns: 60, seed: 1 },
    );
  },
);

test.each([
  ['a variable that doubles itself', `A=x\n${'A=$A$A\n'.repeat(60)}`],
  ['options that can be read in many ways', `python ${'-W '.repeat(200)}x\nuv run ${'--with '.repeat(200)}`],
  ['deep parentheses', `${'('.repeat(5_000)}${')'.repeat(5_000)}`],
  ['a script that calls itself', 'sh loop.sh'],
])('a step with %s changes nothing', async (_name, step) => {
  const files = { ...PROJECTS, 'loop.sh': 'sh loop.sh\nsh ./loop.sh' };
  expect(await detectIn({ ...files, ...workflow([step, 'pytest']) })).toEqual(
    await detectIn({ ...files, ...workflow(['pytest']) }),
  );
});

test("tests that CI runs inside Compose get the application's variables", async () => {
  const files = { ...PYTHON, 'requirements.txt': 'asyncpg\n', 'compose.yaml': COMPOSE };
  const found = await detectIn({ ...files, ...workflow(['docker compose run app pytest']) });
  expect([Object.keys(found.services), found.env]).toEqual([
    ['postgres'],
    { DATABASE_URL: 'postgres://shop:local@db/shop' },
  ]);
});

test('a migration inside the test script is kept, though the script is not run', async () => {
  const script = '#!/bin/sh\nexport MODE=test\nalembic upgrade head\npytest --cov\ncodecov\n';
  const found = await detectIn({ ...PYTHON, 'scripts/test': script, ...workflow(['./scripts/test']) });
  expect([found.env, testsOf(found)[0].before]).toEqual([{ MODE: 'test' }, ['alembic upgrade head']]);
});
