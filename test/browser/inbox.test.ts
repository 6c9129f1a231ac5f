import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { listen } from '../../lib/system/ports.ts';
import { button, inspect, region, see, useBrowser } from '../support/browser.ts';
import { GREETER, neverAnswer } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { TOKEN, useSystem } from '../support/system.ts';

const system = useSystem();
const visit = useBrowser(system);

test('with no model, the first run says so; a bad address is named, and the text is kept', async ({
  onTestFinished,
}) => {
  const { env } = system;
  system.env = { ...env, OPENAI_BASE_URL: undefined };
  onTestFinished(() => {
    system.env = env;
  });

  const page = await visit('/new');
  await see(page.getByText('No model is configured.')).toBeVisible();
  await see(button(page, 'Use the sample issue')).toBeVisible();
  await page.getByRole('combobox', { name: 'Repository' }).fill('team/app');
  await page.getByLabel('Title').fill('Checkout fails');
  await button(page, 'Start the task').click();
  await see(page.locator('form').getByRole('alert')).toContainText('Repository: must be an absolute path');
  await inspect(page, 'new-task-no-model');

  await page.reload();
  await see(page.getByLabel('Title')).toHaveValue('Checkout fails');
});

test('the inbox puts what waits for me first, and searches, filters and pages', async () => {
  const repo = Repo.create(GREETER);
  const start = (title, more) => system.start({ repo, issue: { title }, ...more });
  await (await start('Dates before 1970 are shown as NaN')).atRest();
  const second = await start('Retry the upload when the token expires', {
    review: ['plan', 'code'],
    reviewers: ['admin'],
  });
  const rest = [
    second,
    await start('Export drops the last row', { reviewers: ['payments-team'] }),
    await start('Search ignores accents', { base: 'nope' }),
    await start('Round prices half up', { review: [] }),
  ];
  await start('Add a health route', { script: { files: neverAnswer } });
  for (const task of rest) await task.atRest();

  const page = await visit('/');
  const titlesIn = (name) => region(page, name).locator('strong');
  await see(page.getByRole('heading', { level: 2 })).toHaveText([
    'Waiting for you2',
    'Blocked1',
    'Working1',
    'Waiting for others1',
    'Done1',
  ]);
  await see(titlesIn('Waiting for you')).toHaveText([/^Dates/, /^Retry/]);
  await see(region(page, 'Working')).toContainText('Looking for the files that matter');
  await see(region(page, 'Blocked')).toContainText('named nope');
  await inspect(page, 'inbox');

  await second.send('cancel');
  await see(titlesIn('Done')).toHaveCount(2);
  for (let index = 0; index < 9; index++)
    await (await start(`Old ${index}`, { base: 'nope' })).send('cancel');
  await page.getByLabel('Status').selectOption('done');
  await see(titlesIn('Done')).toHaveCount(10);
  await button(page, 'Show more').click();
  await see(titlesIn('Done')).toHaveCount(11);

  await page.setViewportSize({ width: 900, height: 400 });
  const last = titlesIn('Done').last();
  await last.scrollIntoViewIfNeeded();
  await page.reload();
  await see(titlesIn('Done')).toHaveCount(11);
  await see(last).toBeInViewport();
  for (const _visit of ['first', 'second']) {
    await last.click();
    await see(page.getByRole('navigation', { name: 'Stages' })).toBeVisible();
    expect(await page.evaluate(() => window.scrollY)).toBe(0);
    await page.goBack();
    await see(titlesIn('Done')).toHaveCount(11);
    await see(last).toBeInViewport();
  }

  await page.getByRole('searchbox').fill('up PRICES');
  await see(page.locator('main strong')).toHaveText(['Round prices half up']);
  await page.getByLabel('Stage').selectOption('plan');
  await see(page.getByText('No task matches')).toBeVisible();

  await page.getByRole('link', { name: 'New task' }).click();
  await page.getByRole('combobox', { name: 'Repository' }).click();
  await page.getByRole('option', { name: repo.path }).click();
  await page.getByLabel('Title').fill('The farewell is curt');
  await see(page.getByRole('list', { name: 'Suggested files' })).toContainText('src/farewell.js');
});

test('signing in and out', async () => {
  const page = await visit('/tasks/nope', { token: 'wrong' });
  await see(page.getByRole('alert')).toHaveText('The token in that link is wrong, or has expired.');
  await inspect(page, 'sign-in');

  await page.getByLabel('Token').fill(TOKEN);
  await button(page, 'Sign in').click();
  await see(page.getByText('There is no such task')).toBeVisible();
  await inspect(page, 'missing');
  expect(await page.evaluate(() => document.cookie + JSON.stringify(localStorage))).toBe('{}');

  await button(page, /^Theme/).click();
  await button(page, /^Theme/).click();
  await button(page, /^Sign out/).click();
  await see(page.getByRole('heading', { name: 'Sign in' })).toBeVisible();
  await see(page.locator('html')).toHaveCSS('color-scheme', 'dark');
});

test("a form on another port of this host cannot use the reviewer's cookie", async ({ onTestFinished }) => {
  const task = await system.start();
  await task.atRest();
  const form = `<form method="post" action="${system.api.url}/api/v1/tasks/${task.id}/cancel"><button>Go</button></form>`;
  const other = createServer((_request, response) =>
    response.setHeader('content-type', 'text/html').end(form),
  );
  const port = await listen(other, 0, '127.0.0.1');
  onTestFinished(() => other.close());

  const page = await (await visit('/')).context().newPage();
  await page.goto(`http://127.0.0.1:${port}`);
  const answer = page.waitForResponse('**/cancel');
  await button(page, 'Go').click();
  expect([(await answer).status(), (await task.get()).status]).toEqual([403, 'review']);
});

test('a viewer reads a task, and is offered no decision', async () => {
  const { token } = await system.addUser('onlooker', 'viewer');
  const task = await system.start({ review: ['code'] });
  await task.atRest();
  task.repo.commit({ 'later.txt': 'Later' });
  await task.send('wake');
  await task.until({ base: { behind: 1 } });

  const page = await visit(`/tasks/${task.id}`, { token });
  await see(page.getByText("return 'Hello '").first()).toBeVisible();
  await inspect(page, 'viewer');
  await see(button(page, /Approve|Request changes|Cancel|Move the base/)).toHaveCount(0);
  await see(page.getByRole('link', { name: 'New task' })).toHaveCount(0);
  await see(page.getByText('As a viewer, you can read it and not decide.')).toBeVisible();

  await page.getByRole('link', { name: 'Inbox' }).click();
  await see(page.getByText('You are a viewer, so nothing waits for you.')).toBeVisible();
  await see(region(page, 'Waiting for others')).toBeVisible();
  await see(region(page, 'Waiting for you').or(page.getByRole('checkbox'))).toHaveCount(0);
});
