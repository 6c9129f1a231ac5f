import { expect, test } from 'vitest';
import { runCommandChecks } from '../../lib/checks/commands.ts';
import { updateLockfiles } from '../../lib/environment/setup/lockfiles.ts';
import { openContext, treeWith } from '../support/checks.ts';
import { testSettings } from '../support/files.ts';
import { Repo } from '../support/repo.ts';

const INSTALLS = { timeout: 600_000 };
const settings = testSettings({ HULA_SANDBOX: 'bubblewrap' });

async function resultOf(context, tree, name) {
  const checks = context.environment.checks.filter((check) => check.name === name);
  return (await runCommandChecks(context, tree, checks)).runs[0];
}

const CMAKE =
  'cmake_minimum_required(VERSION 3.10)\nproject(a C)\nenable_testing()\nadd_executable(a a.c)\nadd_test(NAME a COMMAND a)\n';
const program = (code) => ({ 'a.c': `int main(void) { return ${code}; }\n` });
const unittest = (number) => ({
  'tests.py': `import unittest\nclass A(unittest.TestCase):\n    def test_a(self): self.assertEqual(0, ${number})\n`,
});

test.each([
  ['ctest', { 'CMakeLists.txt': CMAKE }, program],
  ['make check', { Makefile: 'check: a\n\t./a\n' }, program],
  ['unittest', {}, unittest],
])('%s passes, and fails when the code is wrong', INSTALLS, async (name, files, source) => {
  const context = await openContext(settings, Repo.create({ ...files, ...source(0) }));
  const statusWith = async (number) =>
    (await resultOf(context, await treeWith(context, source(number)), name)).status;
  expect([await statusWith(0), await statusWith(1)]).toEqual(['passed', 'failed']);
});

test(
  'npm: a manifest that disagrees with its lockfile fails, until the lockfile is updated',
  INSTALLS,
  async () => {
    const repo = Repo.create({
      'package.json': '{ "name": "a", "scripts": {} }',
      'package-lock.json': '{ "name": "a", "lockfileVersion": 3, "packages": { "": { "name": "a" } } }',
    });
    const context = await openContext(settings, repo);
    const edited = await treeWith(context, {
      'package.json': '{ "name": "a", "dependencies": { "ms": "2.1.3" } }',
    });
    const { tree } = await updateLockfiles(context, edited);
    const statuses = [];
    for (const one of [await treeWith(context, {}), edited, tree])
      statuses.push((await resultOf(context, one, 'lockfile')).status);
    expect(statuses).toEqual(['passed', 'failed', 'passed']);
  },
);
