import { join } from 'node:path';
import { expect, test } from 'vitest';
import { button, inspect, region, see, useBrowser } from '../support/browser.ts';
import { scratchFolder } from '../support/files.ts';
import { APPLICATION, answerForGroup, LIBRARY, RECEIPT_ISSUE } from '../support/library.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem();
const visit = useBrowser(system);

test('a group is started, its plan is edited and approved, and a stopped part is dropped', async () => {
  system.answer = (request) => answerForGroup(request);
  const folder = scratchFolder();
  const shop = Repo.create(APPLICATION).bareCopy(join(folder, 'shop')).path;
  const money = Repo.create(LIBRARY).bareCopy(join(folder, 'money')).path;

  const page = await visit('/new');
  await page.getByRole('combobox', { name: 'Repository', exact: true }).fill(shop);
  await button(page, 'Change another one too').click();
  await page.getByRole('combobox', { name: 'Another repository (1)' }).fill(money);
  await page.getByLabel('Title').fill(RECEIPT_ISSUE.title);
  await button(page, 'Start the task').click();

  await see(region(page, 'Interface')).toContainText('inEuros(cents: number)');
  await see(region(page, 'Decision')).toContainText('Approving starts a task for each part');
  await inspect(page, 'group-plan');
  await page.getByLabel('How long part 2 waits').selectOption('merge');
  await button(page, 'Save as a new revision').click();
  await button(page, 'Approve revision 2').click();
  await page.getByRole('link', { name: 'Open the group' }).click();
  await see(region(page, 'Parts')).toContainText(
    /Add inEuros.*Review the files.*Starts when part 1 is merged/s,
  );

  const [group] = (await system.request('GET', '/groups')).body.groups;
  await system.task(group.parts[0].task).decide('cancel');
  await see(button(page, 'Start again')).toBeVisible();
  await inspect(page, 'group-stopped');
  await page.getByRole('link', { name: 'Inbox' }).click();
  await region(page, 'Groups')
    .getByRole('link', { name: /A part needs a decision/ })
    .click();
  await button(page.getByRole('listitem', { name: 'Part 1' }), 'Drop').click();
  await button(page, 'Drop it').click();
  await see(region(page, 'Parts')).toContainText(/Dropped.*Use inEuros.*Review the files/s);

  await button(page, 'Cancel group').click();
  await button(page, 'Cancel the group').click();
  await see(region(page, 'History')).toContainText('The group is cancelled.');
  expect((await system.request('GET', '/groups?open=true')).body.groups).toEqual([]);
});
