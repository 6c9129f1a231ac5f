import { expect, test } from 'vitest';
import { button, inspect, see, useBrowser } from '../support/browser.ts';
import { useSystem } from '../support/system.ts';
import { RECIPE } from '../support/unusual-repo.ts';

const system = useSystem();
const visit = useBrowser(system);

test('the inbox leads to a recipe that waits, and an admin approves and removes it', async () => {
  const tests = { passed: 2, failed: 0, skipped: 0 };
  const check = {
    name: 'tests',
    status: 'passed',
    summary: '',
    command: 'make test',
    log: null,
    findings: [],
  };
  await system.store.recipes.propose('key', {
    ...{ repo: '/srv/app', keys: RECIPE, inputs: '', task: null, model: 'scripted' },
    ...{ problem: 'No command that runs the tests was found.', explanation: 'They need a generated file.' },
    verification: { commit: 'a'.repeat(40), checks: [{ ...check, tests, isTest: true }], dropped: [] },
  });

  const page = await visit('/');
  await see(page.getByText('A recipe that makes the tests of app run')).toBeVisible();
  await page.getByRole('link', { name: 'See the recipe' }).click();
  await see(page.getByRole('main')).toContainText(/sh tools\/generate\.sh.*2 passed.*a generated file/s);
  await inspect(page, 'recipe');
  await button(page, 'Approve').click();
  await see(page.getByText('In use')).toBeVisible();
  expect(await system.store.recipes.approvedFor('/srv/app')).toEqual(RECIPE);

  await button(page, 'Remove').click();
  await button(page, 'Remove it').click();
  await see(page.getByText('No recipes')).toBeVisible();
});
