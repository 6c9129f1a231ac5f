import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { button, inspect, region, see, useBrowser } from '../support/browser.ts';
import { heldAnswer } from '../support/greeter.ts';
import { proposing } from '../support/lessons.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem();
const visit = useBrowser(system);

test('proposals arrive on the ended task, and a person decides on them and follows them to their source', async () => {
  const held = heldAnswer(
    proposing(
      { source: 1, text: 'Never log request bodies: they may hold personal data.', paths: ['src/api'] },
      { source: 1, text: 'Log <b>nothing</b>.' },
    ),
  );
  const task = await system.start({ review: ['files'], script: { lessons: held.answer } });
  await task.decide('revise', {
    feedback: 'In src/api we never log request bodies. They hold personal data.',
  });
  await task.decide('cancel');
  const page = await visit(`/tasks/${task.id}`);
  const lesson = (id) => page.getByRole('article', { name: `Lesson ${id}` });
  await see(page.getByText('The task was cancelled')).toBeVisible();
  held.release();
  await see(lesson(2)).toContainText('Log <b>nothing</b>.');
  await inspect(page, 'task-lessons');

  await lesson(1).getByRole('link', { name: 'in feedback' }).click();
  await see(page.locator('.timeline [aria-current]')).toContainText('we never log request bodies');

  await page.setViewportSize({ width: 375, height: 780 });
  await see(page.getByRole('link', { name: 'Recipes' })).toBeVisible();
  await page.getByRole('link', { name: 'Lessons, 2 waiting' }).click();
  await button(lesson(2), 'Reject').click();
  await button(lesson(1), 'Reword').click();
  await page.getByLabel('Rule').fill('Never log request bodies.');
  await system.request('PATCH', '/lessons/1', { version: 1, text: 'Log them all.' });
  await button(page, 'Save and accept').click();
  await see(page.getByRole('alert')).toContainText('Version 2 says: Log them all.');
  await inspect(page, 'lesson-form');
  await button(page, 'Close').click();
  await button(page, 'Discard it').click();
  await button(lesson(1), 'Reword').click();
  await page.getByLabel('Rule').fill('Never log request bodies.');
  await button(page, 'Save and accept').click();
  await see(region(page, 'In force')).toContainText('Never log request bodies.');

  await button(page, 'Add a lesson').click();
  await page.getByRole('dialog').getByLabel('Repository').fill(task.repo.path);
  await page.getByLabel('Rule').fill('Be brief.');
  await button(page, 'Save').click();
  await see(lesson(3)).toContainText('Added by admin');
  await inspect(page, 'lessons');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Export' }).click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8')).toMatch(
    /Be brief.*`src\/api`.*Never log request bodies/s,
  );

  await button(lesson(1), 'Remove').click();
  await see(lesson(1)).toHaveCount(0);
  const linked = await visit('/lessons?id=1');
  await see(region(linked, 'History')).toContainText(
    /Proposed.*Edited.*Log them all.*Accepted.*Removed by admin/s,
  );
  await inspect(linked, 'lesson');
  expect(await system.store.lessons.inForce(task.repo.path)).toEqual([
    { id: 3, text: 'Be brief.', paths: [] },
  ]);
});
