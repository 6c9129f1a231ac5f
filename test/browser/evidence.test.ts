import { expect, test } from 'vitest';
import { describeImage } from '../../lib/attachments/images.ts';
import { calling, greet, resultsIn, submit } from '../support/agent.ts';
import { button, inspect, region, see, useBrowser } from '../support/browser.ts';
import { PLAN } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';
import { HOME_PAGE, WEB_APP } from '../support/web-app.ts';

const system = useSystem(() => ({ HULA_SANDBOX: 'bubblewrap' }));
const visit = useBrowser(system);

test('the agent looks at its page, HULA takes it before and after, and the gate leads with the evidence', async () => {
  const broken = { command: 'echo No such script; exit 1', url: 'http://localhost:3001/' };
  const failing = {
    command: `node -e "require('http').createServer((_, answer) => answer.writeHead(503).end()).listen(3002)"`,
    url: "http://localhost:3002/it's?a=%20",
  };
  const finding = { path: 'src/greet.js', line: 2, text: 'A name is put into the page as <b>HTML</b>.' };
  const script = {
    plan: JSON.stringify({
      ...PLAN,
      criteria: ['It says Hello.', 'Names are escaped.', 'It looks friendly.'],
    }),
    code: [
      calling(
        greet('Helo', 'Hello'),
        ['screenshot', HOME_PAGE],
        ['screenshot', { ...HOME_PAGE, url: 'http://example.com/' }],
      ),
      calling(submit('Spelt Hello with two l.', { screenshots: [HOME_PAGE, broken, failing] })),
    ],
    review: calling([
      'submit',
      {
        criteria: [
          { criterion: 1, status: 'shown', command: 'grep Hello src/greet.js' },
          { criterion: 2, status: 'not-met', note: 'Nothing escapes them.' },
          { criterion: 3, status: 'not-verified', note: 'That is a matter of taste.' },
        ],
        findings: [finding],
      },
    ]),
    repair: calling(submit('That is outside the issue.')),
    ask: 'The issue asks for **Hello**.',
  };
  const task = await system.start({
    strategy: 'agent',
    review: ['code'],
    modelReview: true,
    repo: Repo.create(WEB_APP),
    script,
  });
  const { code } = await task.atLast();

  const looked = task.requests('code')[1];
  expect(JSON.stringify(looked.body)).toContain('data:image/png;base64,');
  expect(resultsIn(looked).at(-1)).toContain('must be an address on localhost');
  expect(code.files).toMatchObject([{ path: 'src/greet.js' }]);
  const [taken, failed, refused] = code.evidence.screenshots;
  expect(refused).toMatchObject({ after: null, problem: expect.stringContaining('status 503') });
  expect(taken.before).not.toBe(taken.after);
  for (const blob of [taken.before, taken.after])
    expect(describeImage(await system.store.blobs.get(blob))).toMatchObject({
      type: 'image/png',
      width: 1280,
    });
  expect(failed).toMatchObject({
    after: null,
    problem: expect.stringMatching(/ended before anything listened.*No such script/),
  });

  const page = await visit(`/tasks/${task.id}`);
  const summary = region(page, 'Summary');
  await see(summary).toContainText(
    /Spelt Hello.*Look first.*as <b>HTML<\/b>.*It says Hello\. Shown.*Not met, says the model/s,
  );
  await see(summary.getByRole('img', { name: /before the change/ })).toHaveJSProperty('naturalWidth', 1280);
  await inspect(page, 'evidence-bad');
  await button(page, 'How this was tried: It says Hello.').click();
  await see(summary).toContainText("return 'Hello '");
  await button(page, 'src/greet.js:2').click();
  await see(
    region(page, 'src/greet.js').getByRole('note').filter({ hasText: 'The reviewing model says' }),
  ).toBeInViewport();

  await button(region(page, 'src/greet.js'), 'Comment on line 2').click();
  await page.getByLabel('Your comment').fill('Why two l?');
  await button(page, 'Ask instead').click();
  await see(region(page, 'src/greet.js').getByRole('article')).toHaveText(
    /Why two l\?.*The model answers.*asks for Hello/,
  );
  await page.getByLabel('Feedback').fill('Is that all?');
  await button(page, 'Ask').click();
  await see(region(page, 'Questions and answers')).toContainText(/Is that all\?.*asks for Hello/);
  await see(page.getByLabel('Feedback')).toHaveValue('');
  await see(button(page, 'Approve revision 3')).toBeEnabled();
  await inspect(page, 'evidence-asked');
});
