import { expect, test } from 'vitest';
import { answerSampleIssue } from '../../examples/sample-script.ts';
import { editBlock } from '../../examples/scripted-model.ts';
import { button, inspect, region, see, step, useBrowser } from '../support/browser.ts';
import { heldAnswer } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem(() => ({ HULA_TEMPORAL_UI_URL: 'http://127.0.0.1:8233' }));
const visit = useBrowser(system);

const RETURN = '  return Math.min(discount.cents, amount);';
const EXPLAINED = `ANSWER 1: Added a comment above it.\nExplained the cap.\n${editBlock('src/discounts.js', RETURN, `  // A gift is not paid out.\n${RETURN}`)}`;

test('the sample goes from a new task to a branch, by way of a step back and a line comment', async () => {
  system.configure({ models: { scripted: { price: { input: 2, output: 8 } } } });
  const repair = heldAnswer();
  system.answer = async (request) => {
    system.requests.push(request);
    if (request.step === 'repair') await repair.answer;
    return request.prompt.includes('- Comment 1,') ? EXPLAINED : answerSampleIssue(request);
  };

  const page = await visit('/');
  await see(page).toHaveURL(`${system.api.url}/`);
  await see(page.getByText('No tasks yet')).toBeVisible();
  await inspect(page, 'inbox-empty');

  await page.getByRole('link', { name: 'Start the first task' }).click();
  await see(page.getByText('The model scripted is configured')).toBeVisible();
  await page.getByLabel('Title').fill('Checkout is broken');
  await see(page.getByLabel('Missing')).toHaveCount(3);
  await button(page, 'Use the sample issue').click();
  await button(page, 'Replace it').click();
  await see(page.getByRole('list', { name: 'Suggested files' })).toContainText('src/discounts.js');
  await see(page.getByLabel('Missing')).toHaveCount(0);
  await page.getByText('Strategy, model, reviewers and budget').click();
  await page.getByLabel('Model calls').fill('20');
  await inspect(page, 'new-task');
  await button(page, 'Start the task').click();

  // The files: a preview, one removed, and one added by a few of its letters.
  await see(region(page, 'Preview')).toContainText('discountFor');
  await see(page).toHaveURL(/revision=1/);
  await inspect(page, 'files');
  await button(page, 'Remove src/cart.js').dblclick();
  await page.getByRole('combobox', { name: 'Add a file' }).fill('sfmt');
  await page.keyboard.press('Enter');
  await see(region(page, 'Preview')).toContainText('src/format.js');
  await see(button(page, /^Approve/)).toHaveCount(0);
  await button(page, 'Save as a new revision').click();
  await see(button(page, 'Approve revision 2')).toBeVisible();
  await see(region(page, 'Decision')).toBeFocused();
  await button(page, 'Approve revision 2').click();

  await see(page.getByText('The discount is at most what the cart is worth')).toBeVisible();
  await see(page.getByRole('definition').last()).toHaveText('src/discounts.jstest/cart.test.jssrc/format.js');
  await button(page, 'Approve revision 3').click();

  // The code has no test, so back to the plan.
  await see(region(page, 'src/discounts.js')).toContainText('Math.min');
  await step(page, 'Plan').click();
  await see(page.getByText('Approved by admin')).toBeVisible();
  await page.getByLabel('Feedback').fill('Add a test.');
  await button(page, 'Go back and redo the plan').click();
  await see(page.getByRole('list', { name: 'Steps' }).getByRole('listitem')).toHaveCount(2);
  await inspect(page, 'plan');
  await page.getByLabel('Compare with').selectOption('3');
  await see(region(page, 'Comparison').locator('.diff-code-insert')).toContainText(
    'modify test/cart.test.js',
  );
  await inspect(page, 'plan-comparison');
  await button(page, 'Approve revision 5').click();

  await see(page.getByText('Repairing what the checks found…')).toBeVisible();
  await see(page.getByRole('list', { name: 'Progress of the plan' }).getByText('Written')).toHaveCount(2);
  await inspect(page, 'working');
  repair.release();

  await see(page.getByRole('list', { name: 'Results' })).toHaveText(/node --test.*passed/);
  await button(page, /Attempt 1/).click();
  await see(page.getByRole('list', { name: 'Findings of test' })).toContainText('a gift never takes');
  await button(page, 'Log of test').click();
  await see(region(page, 'Output of test')).toContainText('a gift never takes the total below zero');
  await see(region(page, 'src/discounts.js')).toContainText('Math.max');
  await see(button(page, /^Approve/)).toHaveCount(0);
  await see(page.getByRole('link', { name: 'Download patch' })).toHaveAttribute(
    'download',
    /-6-attempt-1\.patch$/,
  );
  await inspect(page, 'attempt');
  await button(page, /Attempt 2/).click();

  const discounts = region(page, 'src/discounts.js');
  const tests = region(page, 'test/cart.test.js');
  await tests.getByLabel('Viewed').check();
  await see(tests.getByRole('table')).toHaveCount(0);
  await discounts.getByLabel('Viewed').check();
  await button(discounts, 'Lines of src/discounts.js').click();
  await button(discounts, 'Comment on line 10').click();
  await page.getByLabel('Your comment').fill('Say why this is capped.');
  await button(page, 'Done').click();
  await see(page).toHaveURL(/revision=6.*file=src%2Fdiscounts.js&line=10/);
  await button(page, 'Request changes').click();

  // The comment has followed its line, and only the file that changed has lost its mark.
  await see(button(page, 'Approve revision 7')).toBeVisible();
  await see(discounts.locator('.diff-line:has(+ .diff-widget)')).toHaveText(/^11.*Math\.min/);
  await see(discounts.getByRole('article')).toHaveText(/Say why this is capped.*Added a comment above it/);
  await see(discounts.getByLabel('Viewed')).not.toBeChecked();
  await see(tests.getByLabel('Viewed')).toBeChecked();
  await tests.getByLabel('Viewed').uncheck();
  await button(page, 'Show what changed since you saw revision 6').click();
  await see(page.locator('.diff-code-insert')).toHaveText(['  // A gift is not paid out.']);
  await page.getByLabel('Compare with').selectOption('');
  await inspect(page, 'code');

  await page.getByLabel('Revision', { exact: true }).press('ArrowDown');
  await see(page.getByText('Revision 6 is superseded, and cannot be approved')).toBeVisible();
  await see(page.getByLabel('Revision', { exact: true })).toBeFocused();
  await see(button(page, /^Approve/)).toHaveCount(0);
  await page.getByRole('link', { name: 'Go to the latest' }).click();
  await button(page, 'Resolve').click();
  await button(page, 'Approve revision 7').click();

  await see(page.getByText('The change is on a branch')).toBeVisible();
  await inspect(page, 'published');
  const handle = system.task(new URL(page.url()).pathname.split('/').at(-1));
  await handle.workflow.result();
  const task = await handle.get();
  expect(new Repo(task.repo).git('show', `${task.branch}:src/discounts.js`)).toContain(
    'A gift is not paid out',
  );
  expect([task.budget.calls, (await handle.get('/comments')).comments[0].resolved]).toEqual([20, true]);
  await see(
    page.getByText(
      new RegExp(`of 20 calls · ${task.usage.tokens.toLocaleString('en-US')} of .* tokens .* cost 0\\.0`),
    ),
  ).toBeVisible();
  await see(page.getByRole('link', { name: 'Temporal' })).toHaveAttribute('href', task.temporalUrl);

  await step(page, 'Timeline').click();
  await inspect(page, 'timeline');
  await button(page, 'Prompt').first().click();
  await see(region(page, 'prompt')).toHaveText(system.requests[0].prompt);
  await inspect(page, 'prompt');
  await page.keyboard.press('Escape');
  // The last call is the one for lessons.
  await button(page, 'Reply').nth(-2).click();
  await see(region(page, 'reply')).toHaveText(EXPLAINED);
});
