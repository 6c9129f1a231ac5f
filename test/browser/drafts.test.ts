import { expect, test } from 'vitest';
import { button, inspect, region, see, step, useBrowser } from '../support/browser.ts';
import { ANSWERS, changeGreeting, GREETER, heldAnswer } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { TOKEN, useSystem } from '../support/system.ts';

const system = useSystem();
const visit = useBrowser(system);

async function openTab(page, address = page.url()) {
  const tab = await page.context().newPage();
  await tab.goto(address);
  return tab;
}

/** Holds back the page's next command of this name, until the returned function is called. */
async function holdCommand(page, name) {
  const held = heldAnswer();
  await page.route(`**/${name}`, (route) => held.answer.then(() => route.continue()), { times: 1 });
  return held.release;
}

test('drafts belong to a user and a tab, and nobody acts under the wrong name', async () => {
  const { token } = await system.addUser('rita', 'reviewer');
  const task = await system.start({ review: ['plan', 'code'] });
  await task.atRest();
  const page = await visit(`/tasks/${task.id}`);
  const signIn = (given) => openTab(page, `${system.api.url}/tasks/${task.id}?token=${given}`);

  // As the released page stored them.
  await page.evaluate((id) => {
    localStorage.setItem(`hula:1:${id}:feedback:plan`, '"From before"');
    localStorage.setItem(
      'hula:1:new-task:attachments',
      '[{"name":"old.log","blob":null,"type":"text/plain"}]',
    );
  }, task.id);
  await page.reload();
  await see(page.getByLabel('Feedback')).toHaveValue('');
  await button(page, 'They are mine').click();
  await see(page.getByLabel('Feedback')).toHaveValue('From before');
  await page.getByRole('link', { name: 'New task' }).click();
  await see(page.getByText('old.log')).toBeVisible();
  await page.getByLabel('Title').fill('Private');
  await page.goBack();
  await page.getByLabel('Feedback').fill('Half a thou');

  const rita = await signIn(token);
  await see(rita.getByLabel('Feedback')).toHaveValue('');
  await rita.getByRole('link', { name: 'New task' }).click();
  await see(rita.getByLabel('Title')).toHaveValue('');
  await see(rita.getByText(/old\.log|earlier version/)).toHaveCount(0);
  await button(page, 'Approve revision 2').click();
  await see(page.getByRole('heading', { name: 'This browser is now signed in as rita.' })).toBeVisible();
  expect(await task.get()).toMatchObject({ stage: 'plan', status: 'review' });
  await inspect(page, 'other-user');

  const second = await signIn(TOKEN);
  await button(second, 'Approve revision 2').click();
  await see(second.getByRole('dialog')).toContainText('Half a thou');
  await inspect(second, 'other-tab');
  await button(second, 'Leave it out').click();
  await see(button(second, 'Approve revision 3')).toBeVisible();
  expect((await task.events('approved')).at(-1)).toMatchObject({ actor: 'admin', data: { feedback: '' } });
  await page.reload();
  await see(page.getByLabel('Feedback')).toHaveValue('Half a thou');
});

test('only what was sent is cleared, also when the reply is lost', async () => {
  const code = [
    ANSWERS.code,
    changeGreeting('Hello', 'Hi'),
    changeGreeting('Hi', 'Yo'),
    changeGreeting('Yo', 'Oi'),
  ];
  const task = await system.start({ review: ['plan', 'code'], script: { code } });
  const page = await visit(`/tasks/${task.id}`);
  const approach = page.getByRole('textbox', { name: 'Approach' });

  await button(page, 'Edit: Approach').click();
  await approach.fill('');
  await button(page, 'Save as a new revision').click();
  await see(page.getByRole('alert')).toHaveText('Approach: must not be empty');
  await approach.fill('One.');
  await see(page.getByRole('alert')).toHaveCount(0);
  let release = await holdCommand(page, 'edit');
  await button(page, 'Save as a new revision').click();
  await approach.fill('One. Two.');
  release();
  await see(page).toHaveURL(/revision=3/);
  await see(page.getByRole('definition').first()).toHaveText('One. Two.');
  await button(page, 'Discard edits').dblclick();
  await button(page, 'Approve revision 3').dblclick();

  await page.getByLabel('Feedback').and(page.getByPlaceholder('Feedback on the code')).fill('Shorter.');
  release = await holdCommand(page, 'revise');
  await button(page, 'Request changes').click();
  await page.getByLabel('Feedback').fill('Shorter. And kinder.');
  await button(page, 'Comment on line 1').click();
  await page.getByLabel('Your comment').fill('Written meanwhile.');
  release();
  await see(button(page, 'Approve revision 5')).toBeVisible();
  await see(page.getByLabel('Feedback')).toHaveValue('And kinder.');
  await see(page.getByRole('article', { name: 'Draft comment' })).toContainText('Written meanwhile.');
  expect(await task.events('refused')).toEqual([]);

  await page.route('**/revise', (route) => route.fetch().then(() => route.abort()));
  await button(page, 'Request changes').click();
  await see(button(page, 'Approve revision 6')).toBeVisible();
  await see(page.getByRole('article', { name: 'Comment', exact: true })).toHaveCount(1);
  await see(page.getByRole('article', { name: 'Draft comment' })).toHaveCount(0);
  await see(page.getByRole('alert')).toHaveCount(0);

  // This time the page learns nothing until it is reloaded.
  await page.route('**/events*', (route) => route.abort());
  await page.getByLabel('Feedback').fill('Once more.');
  await button(page, 'Request changes').click();
  await see(page.getByRole('alert')).toContainText('not responding');
  await see(page.getByLabel('Feedback')).toHaveValue('Once more.');
  await task.until({ revision: 7, status: 'review' });
  await page.goto('about:blank');
  await page.unrouteAll();
  await page.goto(`${system.api.url}/tasks/${task.id}`);
  await see(page.getByLabel('Feedback')).toHaveValue('');
  expect(await task.events('revised')).toHaveLength(3);
});

test("what is being written outlasts a colleague's actions, and replaces theirs only after a warning", async () => {
  const code = heldAnswer(ANSWERS.code);
  const task = await system.start({
    review: ['plan', 'code'],
    budget: { calls: 1 },
    script: { code: code.answer },
  });
  const page = await visit(`/tasks/${task.id}`);

  await page.getByLabel('Model calls').fill('1');
  await button(page, 'Resume').click();
  await see(page.getByLabel('Model calls').and(page.locator(':invalid'))).toBeFocused();
  await see(page.getByText('1 of 1 call')).toBeVisible();
  const change = page.getByRole('textbox', { name: 'What changes in src/greet.js' });
  await change.fill('By hand');
  await task.decide('resume', { budget: { calls: 20 } });
  await see(page.getByRole('link', { name: 'Review revision 2' })).toBeVisible();
  await page.keyboard.type(', still.');
  await see(change).toHaveValue('By hand, still.');
  await inspect(page, 'by-hand');

  await task.send('approve', { revision: 2 });
  await see(page.getByText('can be saved when the task next waits')).toBeVisible();
  await button(page, 'Discard edits').click();
  await page.getByPlaceholder('A hint for the code').fill('Mind the');
  code.release();
  await see(page.getByRole('link', { name: 'Review revision 3' })).toBeVisible();
  await page.keyboard.type(' spaces.');
  await page.getByRole('link', { name: 'Review revision 3' }).click();
  await see(page.getByLabel('Feedback')).toHaveValue('Mind the spaces.');

  await step(page, 'Plan').click();
  await button(page, 'Edit: Approach').click();
  await page.getByRole('textbox', { name: 'Approach' }).fill('Mine.');
  await button(page, 'Save as a new revision').click();
  await see(page.getByRole('dialog')).toContainText('admin has approved the plan.');
  await button(page, 'Save and go back').click();
  await see(page).toHaveURL(/revision=4/);
  await button(page, 'Regenerate').click();
  await see(page.getByRole('dialog')).toContainText('admin made that version of the plan.');
  await button(page, 'Go back').click();

  await step(page, 'Issue').click();
  await button(page, 'Amend').click();
  await page.getByLabel('Title').fill('Greet warmly');
  await task.decide('edit', { issue: { title: 'Their title', description: 'Their text.' }, stage: 'plan' });
  await see(page.getByLabel('Description')).toHaveValue('Their text.');
  await see(page.getByText('The title has been amended since you began')).toContainText('Their title');
  await page.getByLabel('Start again from').selectOption('plan');
  await button(page, 'Replace the newer title with mine').click();
  await see(button(page, 'Approve revision 8')).toBeVisible();
  expect((await task.get()).issue).toMatchObject({ title: 'Greet warmly', description: 'Their text.' });
  await page.goto(`${system.api.url}/tasks/${task.id}?revision=5`);
  await see(region(page, 'Issue')).toContainText('Their title');
  await see(page.getByText('The issue has been amended since')).toBeVisible();

  await button(page, 'Cancel task').click();
  await page.getByLabel('Reason').fill('Not needed');
  await page.keyboard.press('Escape');
  await button(page, 'Go back').click();
  await see(page.getByLabel('Reason')).toHaveValue('Not needed');
});

test('a mistake in the form starts nothing and loses nothing', async () => {
  const twins = [Repo.create(GREETER), Repo.create(GREETER)];
  await (await system.start({ repo: '/no/such/place' })).atRest();
  for (const repo of twins) await system.start({ repo });
  const page = await visit('/inbox');
  await see(page.getByLabel('Repository').getByRole('option').nth(1)).toBeAttached();
  await see(page.getByLabel('Repository')).not.toContainText('place');
  await page.getByRole('link', { name: 'New task' }).click();
  const repository = page.getByRole('combobox', { name: 'Repository' });
  const count = async () => (await system.request('GET', '/tasks')).body.tasks.length;
  const before = await count();

  await repository.fill('/no/such/app');
  await page.getByLabel('Title').fill('Mine');
  await button(page, 'Start the task').click();
  const alert = page.locator('form').getByRole('alert');
  await see(alert).toHaveText('There is no git repository at /no/such/app. Check the address.');
  await repository.fill(twins[1].path);
  await see(alert).toHaveCount(0);
  for (const key of ['End', 'Tab']) await page.keyboard.press(key);
  await see(repository).toHaveValue(twins[1].path);
  await page.getByLabel('Base').fill('mian');
  await button(page, 'Start the task').click();
  await see(alert).toContainText('named mian');
  await see(button(page, 'Start anyway')).toBeVisible();

  const options = page.getByText('Strategy, model, reviewers and budget');
  await options.click();
  await see(page.getByLabel('Strategy')).not.toContainText('external');
  await page.getByLabel('Model calls').fill('-1');
  await options.click();
  await button(page, 'Start the task').click();
  await see(page.getByLabel('Model calls')).toBeFocused();

  await button(page, 'Use the sample issue').click();
  await button(page, 'Go back').click();
  await see(page.getByLabel('Title')).toHaveValue('Mine');
  expect(await count()).toBe(before);

  await page.route('**/session', (route) => route.abort());
  await button(page, /^Sign out/).click();
  await see(page.getByText('You are still signed in.')).toBeVisible();
});
