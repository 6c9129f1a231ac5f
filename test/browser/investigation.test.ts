import { expect, test } from 'vitest';
import { calling, shell } from '../support/agent.ts';
import { button, inspect, region, see, useBrowser } from '../support/browser.ts';
import { GREETER } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem();
const visit = useBrowser(system);

const PLAN = {
  summary: 'Spell the greeting right.',
  cause: {
    text: 'The literal lacks an `l`.',
    lines: [
      { path: 'src/words.js', line: 1_800, endLine: 1_801 },
      { path: 'src/greet.js', line: 2 },
    ],
    reproduction: 'grep -n Helo src/greet.js',
  },
  steps: [{ path: 'src/*.js', containing: 'Helo', action: 'modify', change: 'Write Hello.' }],
  criteria: ['`greet` says Hello.'],
  assumptions: ['The farewell stays.'],
  notes: 'There are no tests.',
};

test('a question is answered, a cause leads to its lines, and an answer ends the task', async () => {
  const words = Array.from({ length: 2_000 }, (_, index) => `export const word${index + 1} = 'Helo';\n`);
  const task = await system.start({
    strategy: 'agent',
    review: ['plan'],
    repo: Repo.create({ ...GREETER, 'src/words.js': words.join('') }),
    script: {
      plan: [
        calling(shell(PLAN.cause.reproduction), ['ask', { question: 'May I go on?' }]),
        calling([
          'ask',
          { question: 'Is `Helo` a brand?\nIt is in two files.', options: ['A typo', 'A brand'] },
        ]),
        calling(['submit', PLAN]),
      ],
    },
  });
  await task.atRest();

  const page = await visit('/');
  await see(page.getByRole('heading', { level: 2 })).toHaveText(['Waiting for you1']);
  await page.getByRole('link', { name: /Answer a question/ }).click();
  await page.getByLabel('Your answer').fill('Fix both.');
  await task.decide('resume', { feedback: 'Yes.' });
  await see(region(page, 'Question')).toContainText(/a brand\?.*from before this question/s);
  await page.reload();
  await see(page.getByLabel('Your answer')).toHaveValue('Fix both.');
  await inspect(page, 'question');
  await button(page, 'A typo').click();

  await see(region(page, 'Cause')).toContainText(/word1800.*the model's claim.*2: {2}return 'Helo '/s);
  expect(task.prompts('plan').at(-1)).toContain('A typo\n\nFix both.');
  await page.getByRole('link', { name: 'src/words.js:1800-1801' }).click();
  const marked = page.locator('.diff-code-selected');
  await see(marked).toHaveText([/word1800/, /word1801/]);
  await see(marked.first()).toBeInViewport();
  await page.goBack();
  await see(marked).toHaveCount(0);
  await page.goForward();
  await see(marked.first()).toBeInViewport();
  await page.goto(`${system.api.url}/tasks/${task.id}?revision=2&file=src/greet.js&line=2`);
  await see(marked).toHaveText([/return 'Helo '/]);
  await inspect(page, 'cited-lines');
  await button(page, 'Close').click();

  await page.getByText('2 files containing "Helo"').click();
  await inspect(page, 'investigated-plan');
  const { plan } = await task.get();
  await page.getByLabel('Only files containing').fill('word1');
  await button(page, 'Add to the assumptions').click();
  await page.getByRole('textbox', { name: 'Assumption 2' }).fill('No brand.');
  await button(page, 'Add to the acceptance criteria').click();
  await button(page, 'Save as a new revision').click();
  await see(page.getByText('1 file containing "word1"')).toBeVisible();
  expect((await task.get()).plan).toEqual({
    ...plan,
    steps: [{ ...plan.steps[0], containing: 'word1', files: ['src/words.js'] }],
    assumptions: ['The farewell stays.', 'No brand.'],
  });

  await button(page, 'Answer instead, with no change').click();
  await page
    .getByRole('textbox', { name: 'Answer' })
    .fill('It is a **brand** in src/**/*.ts and lib/**/*.js\u202e.\n\n[x]: y "unseen"');
  await button(page, 'Save as a new revision').click();
  await see(region(page, 'Decision')).toContainText('Approving ends the task with this answer');
  await inspect(page, 'answer');
  await button(page, 'Approve the answer').click();
  await see(page.getByRole('heading', { name: 'Answered, with no change' })).toBeVisible();
  await see(region(page, 'Answer')).toHaveText(
    /^It is a brand in src\/\*\*\/\*.ts and lib\/\*\*\/\*.js⟨U\+202E⟩.\s*\[x\]: y "unseen"$/,
  );
});
