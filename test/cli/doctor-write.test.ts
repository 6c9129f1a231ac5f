import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeConfig } from '../../cli/doctor/write.ts';
import { openContext } from '../support/checks.ts';
import { testSettings } from '../support/files.ts';
import { Repo } from '../support/repo.ts';

const settings = testSettings();
const environmentOf = async (repo) => (await openContext(settings, repo)).environment;

const FILES = {
  'go.mod': 'module shop\ngo 1.24\nrequire example.com/a v1.0.0\n',
  'main.go': '',
  'ui/package.json': JSON.stringify({ scripts: { test: 'jest' }, devDependencies: { prettier: '3' } }),
  'ui/.prettierrc': '',
  'tools/pyproject.toml': '[project]\nrequires-python = "==3.10.*"\ndependencies = ["psycopg2"]\n[tool.ruff]',
  'tools/test_a.py': '',
  '.devcontainer.json': '{ "image": "example.com/dev:1" }',
  '.gitlab-ci.yml': `
    api:
      services: ["postgres:16"]
      variables: { POSTGRES_PASSWORD: "007", MODE: "no" }
      script: [go run ./cmd/migrate, go test ./...]
    ui:
      variables: { MODE: "a: b" }
      script: [cd ui, npm test]`,
};

test('the saved file gives the environment that was detected, without the CI file', async () => {
  const repo = Repo.create(FILES);
  const detected = await environmentOf(repo);
  expect(detected).toMatchObject({
    runtimes: { python: '3.10' },
    services: { postgres: { password: '007' } },
  });
  await writeConfig(repo.path, detected);
  repo.commit({ '.gitlab-ci.yml': '' });

  const withTestFlags = detected.checks.map((check) => ({ isTest: false, ...check }));
  expect(await environmentOf(repo)).toEqual({ ...detected, checks: withTestFlags });
});

test('a file that is there is left as it is', async () => {
  const repo = Repo.create({ ...FILES, '.hula.yml': 'checks: []\n' });
  await expect(writeConfig(repo.path, await environmentOf(repo))).rejects.toThrow('already exists');
  expect(readFileSync(join(repo.path, '.hula.yml'), 'utf8')).toBe('checks: []\n');
});

test.each(['../other', '/etc'])('a command cannot run in %s', async (folder) => {
  const repo = Repo.create({ '.hula.yml': JSON.stringify({ checks: [{ name: 'a', run: 'ls', folder }] }) });
  await expect(environmentOf(repo)).rejects.toThrow(/\.hula\.yml, line 1: .*folder/);
});
