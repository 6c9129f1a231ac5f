import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { editBlock } from '../../examples/scripted-model.ts';
import { SPELLING_TEST, TESTED } from '../support/agent.ts';
import { button, inspect, region, see, step, useBrowser } from '../support/browser.ts';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import { ANSWERS, changeGreeting, FIXED, GREETER, PLAN } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem(() => ({ FORGE_TOKEN }));
const visit = useBrowser(system);
const open = (task) => visit(`/tasks/${task.id}`);

test('when a colleague decides first, the page says so, stays, and keeps the drafts for the next revision', async () => {
  const code = [ANSWERS.code, changeGreeting('Hello', 'Hi'), changeGreeting('Hi', 'Yo')];
  const task = await system.start({ review: ['code'], script: { code } });
  const [slow, quick] = [await open(task), await open(task)];
  await button(slow, 'Comment on line 1').click();
  await slow.getByLabel('Your comment').fill('Name it better.');
  await slow.getByLabel('Feedback').fill('Half a thought');

  await quick.getByLabel('Feedback').fill('Shorter.');
  await button(quick, 'Request changes').click();
  await see(button(quick, 'Approve revision 4')).toBeVisible();
  await see(quick.getByText('decided first')).toHaveCount(0);

  await see(slow.getByText(/admin decided first.*Shorter/)).toBeVisible();
  await see(slow.getByText('Revision 4 has arrived')).toBeVisible();
  await see(slow).toHaveURL(/revision=3/);
  await see(slow.getByLabel('Feedback')).toHaveValue('Half a thought');
  await see(button(slow, /^Approve/)).toHaveCount(0);
  await inspect(slow, 'collision');

  await slow.getByRole('link', { name: 'Go to the latest' }).first().click();
  await slow.reload();
  await see(slow.getByRole('article')).toHaveText(/Line 1 of revision 3.*Name it better/);
  await button(slow, 'Request changes').click();
  await see(button(slow, 'Approve revision 5')).toBeVisible();
  expect(task.prompts('code')[2]).toMatch(/Half a thought.*line 1: Name it better/s);
});

test('a decision from a stale page is refused, and loses nothing', async () => {
  const task = await system.start();
  await task.atRest();
  const page = await open(task);
  await page.getByLabel('Feedback').fill('Mine');
  await page.route('**/events*', () => {});
  await task.decide('revise');

  await button(page, 'Approve revision 1').click();
  await see(page.getByRole('alert')).toHaveText('Revision 1 is stale: the latest is 2.');
  await see(page.getByLabel('Feedback')).toHaveValue('Mine');
});

test('progress continues through a restart of the API, and a decision waits for a worker', async () => {
  const task = await system.start({ review: ['files', 'plan'] });
  const page = await open(task);
  await see(button(page, 'Approve revision 1')).toBeVisible();

  await system.api.stop();
  await see(page.getByText('Reconnecting…')).toBeVisible();
  await inspect(page, 'offline');
  await system.worker.stop();
  await system.startApi();
  await see(page.getByText('Reconnecting…')).toHaveCount(0);

  await see(region(page, 'Preview')).toContainText('Helo');

  await button(page, 'Approve revision 1').click();
  await see(page.getByText('Your decision is saved')).toBeVisible();
  await system.startWorker();
  await see(button(page, 'Approve revision 2')).toBeVisible();
});

test('a plan is reworded, extended and reordered in place, and its questions are answered', async () => {
  const asking = {
    ...PLAN,
    questions: ['Which **language**?'],
    split: [{ title: 'Greeting' }, { title: 'Farewell' }],
  };
  const task = await system.start({
    review: ['plan'],
    script: { plan: [JSON.stringify(asking), ANSWERS.plan] },
  });
  const page = await open(task);

  await button(page, 'Edit: What changes in src/greet.js').click();
  await page.getByRole('textbox', { name: 'What changes in src/greet.js' }).fill('Fix it.');
  await page.getByRole('combobox', { name: 'Add a step' }).fill('test/greet.test.js');
  await page.getByRole('option', { name: 'Create test/greet.test.js' }).click();
  await page.getByRole('textbox', { name: 'What changes in test/greet.test.js' }).fill('Test it.');
  await button(page, 'Move test/greet.test.js up').click();
  await page.getByRole('textbox', { name: /^Answer/ }).fill('English');
  await inspect(page, 'plan-edited');

  await page.getByLabel('Action for test/greet.test.js').selectOption('delete');
  await button(page, 'Save as a new revision').click();
  await see(page.getByRole('alert')).toContainText('test/greet.test.js');
  await page.getByLabel('Action for test/greet.test.js').selectOption('create');
  await button(page, 'Save as a new revision').click();
  await see(button(page, 'Approve revision 3')).toBeVisible();
  expect((await task.get()).plan.steps).toEqual([
    { path: 'test/greet.test.js', action: 'create', change: 'Test it.' },
    { path: 'src/greet.js', action: 'modify', change: 'Fix it.' },
  ]);

  await button(page, 'Request changes').click();
  await see(button(page, 'Approve revision 4')).toBeVisible();
  expect(task.prompts('plan')[1]).toContain('Q: Which **language**?\nA: English');

  await step(page, 'Timeline').click();
  const entry = page.getByRole('listitem').filter({ hasText: 'asked for the plan again' });
  await see(entry.locator('blockquote')).toContainText('A: English');
  expect((await entry.innerText()).match(/English/g)).toHaveLength(1);
});

test("unsaved edits block approval and stay visible, and replacing a colleague's revision is labelled", async () => {
  const plan = ['One?', 'Two?', 'Three?'].map((question) =>
    JSON.stringify({ ...PLAN, questions: [question] }),
  );
  const task = await system.start({ review: ['plan'], script: { plan } });
  await task.decide('revise');
  const page = await open(task);
  await button(page, 'Edit: Approach').click();
  await page.getByRole('textbox', { name: 'Approach' }).fill('Mine.');
  await page.getByLabel('Answer: Two?').fill('Yes');
  await page.getByLabel('Compare with').selectOption('2');
  await see(button(page, 'Save as a new revision')).toBeVisible();

  await task.decide('revise');
  await see(button(page, 'Replace the newer revision with mine')).toBeEnabled();
  await page.getByRole('link', { name: 'Go to the latest' }).click();
  await see(region(page, 'Decision')).toContainText('You have unsaved edits on revision 3');
  await see(page.getByLabel('Answer: Two?')).toHaveValue('Yes');
  await page.getByLabel('Answer: Two?').clear();
  await see(page.getByLabel('Answer: Two?')).toHaveCount(0);

  await page.getByRole('link', { name: 'New task' }).click();
  await page.getByRole('combobox', { name: 'Repository' }).fill(task.repo.path);
  await page.getByLabel('Title').fill(task.issue.title);
  await page.getByLabel('Description').fill(task.issue.description);
  await button(page, 'Start the task').click();
  await see(page.getByText('Nothing was started')).toBeVisible();
});

test('a patch is downloaded, changed and uploaded, and becomes a pull request', async ({
  onTestFinished,
}) => {
  const forge = await startFake('github');
  onTestFinished(() => forge.stop());
  system.configure({ connections: [{ type: 'github', url: forge.url, tokenEnv: 'FORGE_TOKEN' }] });
  const local = Repo.create(GREETER);
  const task = await system.start({ review: ['code'], repo: forge.host(local, 'team/app').url });
  const page = await open(task);

  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Download patch' }).click();
  expect(readFileSync(await (await download).path(), 'utf8')).toBe(await task.get('/diff'));

  await button(page, 'hula checkout').click();
  await see(page.getByRole('dialog')).toContainText(`hula checkout ${task.id}`);
  await inspect(page, 'take-over');
  await page.keyboard.press('Escape');

  async function upload(buffer) {
    const chooser = page.waitForEvent('filechooser');
    await button(page, 'Upload patch').click();
    await (await chooser).setFiles({ name: 'mine.patch', mimeType: 'text/x-diff', buffer });
  }
  await upload(Buffer.from('Not a patch'));
  await see(page.getByRole('alert')).toContainText('The patch:');
  await upload(local.patchFor({ 'src/greet.js': FIXED, 'README.md': '# Mine\n' }));
  await see(region(page, 'README.md')).toContainText('Outside the plan');
  await button(page, 'Split').click();
  await see(page.getByLabel('Approving')).toHaveValue('pull-request');
  await inspect(page, 'code-split');

  await button(page, 'Approve revision 4').click();
  const link = await page.getByRole('link', { name: 'Open pull request 1' }).getAttribute('href');
  expect(link).toBe(`${forge.url}/team/app/pulls/${forge.pulls[0].number}`);
  await inspect(page, 'pull-request');
});

test('a block shows its cause and resumes; the issue is amended, the base moved, and the task cancelled', async () => {
  const task = await system.start({ review: ['plan'], budget: { calls: 1 } });
  const page = await open(task);
  await see(region(page, 'Blocked')).toContainText((await task.atRest()).blocked.reason);
  await inspect(page, 'blocked');
  await page.getByLabel('Model calls').fill('9');
  const commit = task.repo.commit({ 'README.md': '# Moved\n' });
  await button(page, 'Resume').click();

  await see(page.getByText('1 commit behind')).toBeVisible();
  await button(page, 'Move the base').click();
  await button(page.getByRole('dialog'), 'Move the base').click();
  await see(button(page, 'Approve revision 4')).toBeVisible();

  await step(page, 'Issue').click();
  await button(page, 'Amend').click();
  await page.getByLabel('Title').fill('Greet warmly');
  await page.getByLabel('Start again from').selectOption('plan');
  await inspect(page, 'issue-amended');
  await button(page, 'Amend the issue').click();
  await see(button(page, 'Approve revision 6')).toBeVisible();

  await button(page, 'Cancel task').click();
  await page.getByLabel('Reason').fill('Not needed');
  await inspect(page, 'cancel');
  await button(page, 'Cancel the task').click();
  await see(page.getByText('Cancelled: Not needed')).toBeVisible();
  expect(await task.get()).toMatchObject({ title: 'Greet warmly', base: { commit }, outcome: 'cancelled' });
});

test('a reviewer sees the findings, the reproduction test and other candidates, picks one, and chooses checks', async () => {
  system.configure({ strategies: { agentless: { candidates: 3 } } });
  const script = {
    reproduce: `${editBlock('repro.sh', '', SPELLING_TEST.trim())}RUN: sh repro.sh`,
    code: [ANSWERS.code, ANSWERS.code, changeGreeting('Helo', 'Oi')],
  };
  const task = await system.start({
    strategy: 'agentless',
    review: ['code'],
    files: ['src/greet.js'],
    repo: Repo.create(TESTED),
    script,
  });
  const page = await open(task);
  const checks = region(page, 'Checks');
  await see(checks).toContainText('A test fails before this change and passes after it.');
  await button(page, 'The test').click();
  await see(checks).toContainText('+grep -q Hello');
  await inspect(page, 'candidates');

  await button(page, /Candidate \d 1 vote/).click();
  await see(page.getByRole('list', { name: 'Findings of test' })).toHaveText('test/polite.sh');
  await inspect(page, 'runner-up');
  await button(page, 'Use this candidate').click();
  await see(button(page, 'Approve revision 4')).toBeVisible();
  await see(checks).toContainText('No test fails before this change');

  await button(page, 'Choose…').click();
  await page.getByRole('checkbox', { name: 'test' }).uncheck();
  await inspect(page, 'choose-checks');
  await button(page, 'Run these').click();
  await see(button(page, 'Approve revision 5')).toBeVisible();
  expect(await task.workflow.query('state')).toMatchObject({ checks: ['syntax'] });

  await button(page, 'Run again').click();
  await see(button(page, 'Approve revision 6')).toBeVisible();
  await see(checks).toContainText('A person turned it off. It failed when it last ran on this change.');
  await button(page, 'Choose…').click();
  await see(page.getByRole('checkbox', { name: 'test' })).not.toBeChecked();
});

test('a reviewer sees counts, the tests that fail on the base too, and what a check lacks', async () => {
  const old = ['greets <b>quickly</b>', 'a', 'b', 'c', 'd', 'e'].map(
    (name, index) => `not ok ${index + 2} - ${name}`,
  );
  const repo = Repo.create({
    ...GREETER,
    'unit.tap': ['1..7', 'ok 1 - greets', ...old].join('\n'),
    'queue.tap': '1..1\nnot ok 1 - queues\n  Error: connect ECONNREFUSED 127.0.0.1:6379',
    '.hula.yml': JSON.stringify({
      checks: ['unit', 'queue'].map((name) => ({ name: `${name} tests`, run: `cat ${name}.tap; exit 1` })),
    }),
  });
  const page = await open(await system.start({ review: ['code'], repo }));
  const checks = region(page, 'Checks');
  await see(checks).toContainText('Tests: 1 passed, 6 failed.');
  await see(checks.locator('code', { hasText: 'services: [redis]' })).toBeVisible();
  const listed = page
    .getByRole('list', { name: 'What unit tests finds on the base too' })
    .getByRole('listitem');
  await see(listed).toHaveText(['greets <b>quickly</b>', 'a', 'b', 'c', 'd']);
  await inspect(page, 'verdict');
  await button(page, 'All 6 findings of unit tests on the base').click();
  await see(listed).toHaveCount(6);
});

test('a task starts from a link, loads the edited issue, and has its pull request raised later', async () => {
  const forge = await startFake('github');
  onTestFinished(() => forge.stop());
  system.configure({ connections: [{ ...forge.connection, pollEvery: '500ms' }] });
  forge.host(Repo.create(GREETER), 'team/app');
  const issue = forge.addIssue('team/app', { body: 'greet says Helo.' });

  const page = await visit('/new');
  await button(page, 'Link to it').click();
  await page.getByLabel('Link or key').fill(`${forge.url}/team/app/issues/${issue.number}`);
  await page.getByRole('checkbox', { name: 'Plan' }).uncheck();
  await button(page, 'Start the task').click();
  await see(button(page, 'Approve revision 1')).toBeVisible();

  forge.touch(issue, { body: 'greet says Helo, which is wrong.' });
  await button(page, 'Read the new text').click();
  await see(page.getByRole('dialog')).toContainText('which is wrong');
  await inspect(page, 'changed-issue');
  await button(page, /^Use it/).click();
  await button(page, 'Approve revision 3').click();
  await page.getByLabel('Approving').selectOption('branch');
  await button(page, 'Approve revision 5').click();

  await button(page, 'Open its pull request').click();
  await see(page.getByRole('link', { name: /^Open pull request/ })).toBeVisible();
  expect(forge.pulls).toMatchObject([{ body: expect.stringContaining(`Closes team/app#${issue.number}`) }]);
});

test('a reviewer changes the model at a gate', async () => {
  system.configure({ models: { stronger: {} } });
  const task = await system.start();
  await task.atRest();
  const page = await open(task);

  await button(page, 'Change the model').click();
  await page.getByRole('dialog').getByLabel('Model').selectOption('stronger');
  await inspect(page, 'change-model');
  await button(page.getByRole('dialog'), 'Change the model').click();
  await task.until({ model: 'stronger', status: 'review' });
  await button(page, 'Approve revision 1').click();
  await task.until({ stage: 'plan', status: 'review' });
  expect(task.requests('plan')[0].body.model).toBe('stronger');
});
