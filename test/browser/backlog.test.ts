import { expect, test } from 'vitest';
import { button, inspect, region, see, useBrowser } from '../support/browser.ts';
import { GREETER } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem();
const visit = useBrowser(system);

test('a reviewer works through a backlog by priority, with one decision for each plan, and tidies the rest at once', async () => {
  const repo = Repo.create(GREETER);
  system.configure({
    limits: { tasksInProgress: 3 },
    policy: { independentGates: ['files', 'plan'] },
    repositories: [{ repo: repo.path, filesWithPlan: true }],
  });
  const { token } = await system.addUser('rita');
  const tasks = [];
  for (const [index, priority] of ['low', 'normal', 'urgent', 'normal', 'high'].entries())
    tasks.push(
      await system.start({ repo, priority, issue: { key: `APP-${index}`, title: `Fault ${index}` } }),
    );
  for (const task of tasks.slice(0, 3)) await task.atRest();

  const requester = await visit('/');
  await see(region(requester, 'Waiting for others')).toContainText(
    'you started it, so someone else approves its files and plan',
  );
  await requester.getByRole('link', { name: 'New task' }).click();
  await requester.getByRole('combobox', { name: 'Repository' }).fill(repo.path);
  await see(requester.getByLabel('In one sitting')).toBeChecked();

  const page = await visit('/', { token });
  const rowsIn = (name) => region(page, name).getByRole('link');
  await see(rowsIn('Waiting for you')).toHaveText([
    /Urgent.*APP-2.*Review the files and plan/,
    /^APP-1/,
    /Low.*APP-0/,
  ]);
  await see(rowsIn('Queued')).toHaveText([/APP-4.*Queued, number 1/, /APP-3.*Queued, number 2/]);

  const title = page.getByRole('heading', { level: 1 });
  await see(button(page, 'Start reviewing')).toBeVisible();
  for (const number of [2, 1, 0, 2]) {
    await page.keyboard.press('n');
    await see(title).toContainText(`Fault ${number}`);
  }
  await see(region(page, 'Files to approve')).toContainText('Holds the greeting.');
  await see(button(page, 'Approve the files and the plan')).toBeVisible();
  await inspect(page, 'files-with-plan');
  await page.keyboard.press('Control+Enter');
  await see(button(page, 'Approve revision 3')).toBeVisible();
  await page.keyboard.press('Control+Enter');

  await button(page, 'Assign').click();
  await page.getByLabel(/^Reviewers,/).fill('rita bob');
  await button(page, 'Save').click();
  await see(page.getByRole('alert')).toContainText('Reviewers: "rita bob" is not one name');
  await page.getByLabel(/^Reviewers,/).fill('rita');
  await page.getByLabel('Priority', { exact: true }).selectOption('high');
  await button(page, 'Save').click();
  await tasks[2].until({ stage: 'code', status: 'review', priority: 'high', reviewers: ['rita'] });
  expect((await tasks[2].events('approved')).map(({ actor, data }) => `${actor} ${data.stage}`)).toEqual([
    'rita files',
    'rita plan',
  ]);

  await page.getByRole('link', { name: 'Inbox' }).click();
  await page.getByLabel('Select Fault 3').check();
  await button(page, 'Assign…').click();
  await page.getByRole('dialog').getByLabel('Priority').selectOption('urgent');
  await button(page, 'Assign 1 task').click();
  await see(rowsIn('Queued')).toHaveText([/APP-3/, /APP-4/]);

  await page.getByLabel('Select all shown under Queued').check();
  await button(page, 'Resume…').click();
  await button(page, 'Resume 2 tasks').click();
  const bar = region(page, 'Selected tasks');
  await see(bar).toContainText(/Resumed 0 of 2 tasks.*Fault 3: The task is not blocked.*2 selected/);
  await see(bar.getByRole('button', { name: /Approve/ })).toHaveCount(0);
  await inspect(page, 'backlog');
  await button(page, 'Cancel…').click();
  await page.getByLabel('Reason').fill('Not this quarter');
  await inspect(page, 'bulk-cancel');
  await button(page, 'Cancel 2 tasks').click();
  await see(rowsIn('Done')).toHaveCount(2);
});
