import { expect, test } from 'vitest';
import { button, inspect, region, see, useBrowser } from '../support/browser.ts';
import { useSystem } from '../support/system.ts';
import { addEndedTask, addTask } from '../support/timelines.ts';

const system = useSystem();
const visit = useBrowser(system);

test('a survey after a task feeds Insights, which is filtered, grouped and exported', async () => {
  const page = await visit('/insights?from=2100-01-01');
  await see(page.getByText('No tasks to count')).toBeVisible();
  await see(page.getByText('Dates are in UTC, where today is')).toBeVisible();
  await addTask(system.store, system.readSettings(), { steps: 2 }, { model: 'scripted' });
  for (const steps of [1, 2, 3, 4, 4, 5, 6, 6])
    await addEndedTask(system.store, system.readSettings(), steps, {
      repo: 'https://example.com/team/app',
      model: 'other',
    });

  const task = await system.start({ review: ['code'] });
  await task.decide('approve');
  await page.goto(`${system.api.url}/tasks/${task.id}`);
  await button(page, 'Answer').click();
  await page.getByRole('group', { name: 'The code solves the issue.' }).getByLabel('Strongly agree').check();
  await page.getByLabel('What got in your way?').fill('<img src=x onerror=alert(1)>');
  await inspect(page, 'survey');
  await button(page, 'Send').click();
  await see(page.getByText('Thank you')).toBeVisible();

  await page.getByRole('link', { name: 'Insights' }).click();
  await see(region(page, 'From 10 tasks to 2 merges')).toContainText(
    'Plan approved86%6 of 7 · paper 82%1 ended here1 still open1 went on, not counted',
  );
  await see(page.getByRole('row', { name: /solves the issue/ })).toHaveText(/00001$/);
  await page.getByText('What got in your way?').click();
  await see(page.getByText('<img src=x')).toBeVisible();
  await button(page, 'Model').click();
  await see(region(page, 'Rates by model').getByRole('rowheader')).toHaveText(['other', 'scripted']);
  await inspect(page, 'insights');

  await page.getByRole('combobox', { name: 'Model' }).selectOption('other');
  await see(region(page, 'From 8 tasks to 2 merges')).toBeVisible();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByText('Figures as CSV').click(),
  ]);
  expect((await (await download.createReadStream()).toArray()).join('')).toMatch(/\nother,8,[^\n]*\n$/);
});

test('a survey that is dismissed is not shown again', async () => {
  const task = await system.start({ review: ['code'] });
  await task.decide('cancel');
  const page = await visit(`/tasks/${task.id}`);
  await button(page, 'Answer').click();
  await page.getByLabel('What got in your way?').fill('Nothing');
  await button(page, 'Dismiss').click();
  await button(page, 'Drop them').click();
  await see(page.getByRole('form', { name: 'Survey' })).toHaveCount(0);
  expect(await task.get('/survey')).toEqual({ status: 'dismissed' });
});
