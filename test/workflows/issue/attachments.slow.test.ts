import { join } from 'node:path';
import { expect, test } from 'vitest';
import { warningsAt } from '../../../contracts/events.ts';
import { calling, greet, resultsIn, shell, submit, TESTED } from '../../support/agent.ts';
import { scratchFolder } from '../../support/files.ts';
import { ANSWERS, GREETER } from '../../support/greeter.ts';
import { PNG, picture } from '../../support/images.ts';
import { hula } from '../../support/processes.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem(() => ({ HULA_SANDBOX: 'bubblewrap' }));
const file = (name, content) => ({ name, data: Buffer.from(content).toString('base64') });
const imagesIn = ({ body }) =>
  [...JSON.stringify(body).matchAll(/data:image\/png;base64,([^"]+)/g)].map(([, data]) =>
    Buffer.from(data, 'base64'),
  );
const LOG = Array.from({ length: 40_000 }, (_, line) =>
  line === 21_000 ? 'WARN the needle' : `INFO line ${line}`,
).join('\n');
const ZIP = Buffer.from('PK\x03\x04\0\0data');

async function warningsOf(task) {
  const { revision } = await task.atRest();
  return warningsAt(await task.events(), revision);
}

test('the agent sees screenshots, searches a long log, and reads files in its shell; the gates name the rest', async () => {
  const script = {
    files: [
      calling(
        ['search', { text: 'WARN', path: 'attachment:server.log' }],
        ['view', { path: 'attachment:server.log', line: 21_002, last_line: 21_002 }],
        ['view', { path: 'attachment:nope' }],
        shell('cd $HULA_ATTACHMENTS; wc -c < dump.zip; echo more >> server.log'),
      ),
      ANSWERS.files,
    ],
    code: [calling(['ask', { question: 'Which?' }]), calling(greet('Helo', 'Hello'), submit())],
  };
  const attachments = [
    file('image.png', PNG),
    file('server.log', LOG),
    file('other.log', `${LOG}!`),
    file('dump.zip', ZIP),
  ];
  const task = await system.start({
    strategy: 'agent',
    repo: Repo.create(TESTED),
    issue: { attachments },
    script,
  });
  const unread = 'The model was not given dump.zip: it is neither text nor a PNG, JPEG, GIF or WebP image.';
  const unopened = 'The agent saw only excerpts of other.log, and did not search the rest.';

  expect(await warningsOf(task)).toEqual([unopened, unread]);
  const [first, second] = task.requests('files');
  expect(imagesIn(first)).toEqual([PNG]);
  expect(first.prompt).toMatch(/attachment:server\.log.*INFO line 0\n.*INFO line 39999/s);
  expect(first.prompt).not.toContain('needle');
  expect(resultsIn(second)).toEqual([
    expect.stringContaining('21001: WARN the needle'),
    expect.stringContaining('INFO line 21001'),
    expect.stringContaining('There are: attachment:image.png, attachment:server.log'),
    expect.stringMatching(/\b10\n.*Read-only/s),
  ]);

  await task.decide('approve', { attachments: [file('image.png', picture('a'))] });
  const [planning] = task.requests('plan');
  expect(planning.body.messages.slice(0, 2)).toEqual(first.body.messages);
  expect(imagesIn(planning)).toEqual([PNG, picture('a')]);
  expect(planning.prompt).toContain('On the files: (Attached: image-2.png)');
  expect(await warningsOf(task)).toContain(unread);

  await task.decide('approve');
  await task.decide('resume', { attachments: [file('this.png', picture('b'))] });
  expect(task.requests('code').map(imagesIn)).toEqual([
    [PNG, picture('a')],
    [PNG, picture('a'), picture('b')],
  ]);
  expect(task.prompts('code')[1]).toContain('Answer: (Attached: this.png)');

  const history = await task.historyText();
  expect(history).toContain('this.png');
  expect(history).not.toContain(PNG.toString('base64').slice(0, 60));
});

test('a strategy with no tools gets the images and the ends of a log, and says what was cut', async () => {
  const task = await system.start({
    issue: { attachments: [file('a.png', PNG), file('server.log', LOG), file('b.txt', 'Short words.')] },
  });
  expect(await warningsOf(task)).toContainEqual(
    expect.stringContaining('only excerpts of server.log (40,000 lines'),
  );
  await task.decide('approve');
  await task.decide('approve');
  for (const request of task.requests()) {
    expect(imagesIn(request), request.step).toEqual([PNG]);
    expect(request.prompt).toMatch(/INFO line 39999.*Short words\./s);
  }

  // A screenshot alone is feedback, so the code is amended and not written anew.
  await task.decide('revise', { attachments: [file('a.png', picture('b'))] });
  expect(task.prompts('code')[1]).toContain('# The change so far');
  expect((await task.decide('edit', { issue: { title: 'Another' } })).issue.attachments).toHaveLength(3);
  expect((await task.decide('edit', { issue: { attachments: [] } })).issue.attachments).toBeUndefined();
  expect((await task.get('/attachments')).attachments).toMatchObject([{ name: 'a-2.png' }]);
});

test('a model that cannot see is named at the gate', async () => {
  system.configure({ models: { blind: { images: false } } });
  const task = await system.start({ model: 'blind', issue: { attachments: [file('a.png', PNG)] } });
  expect(await warningsOf(task)).toEqual([
    expect.stringContaining('was not shown the image a.png: it cannot see images'),
  ]);
  expect(imagesIn(task.requests()[0])).toEqual([]);
});

test('an outside agent finds the files in its sandbox', async () => {
  const run =
    'grep -q "HULA_ATTACHMENTS/a b.txt" "$HULA_PROMPT_FILE" && cp "$HULA_ATTACHMENTS/a b.txt" src/greet.js';
  system.configure({ strategies: { external: { run } } });
  const task = await system.start({
    strategy: 'external',
    review: ['code'],
    issue: { attachments: [file('a b.txt', '// Attached.\n')] },
  });
  expect(await system.blob((await task.atRest()).code.patch)).toContain('+// Attached.');
});

test('a direct signal takes an upload, and is refused with a file in it', async () => {
  const task = await system.start();
  await task.atRest();
  await task.workflow.signal('revise', { revision: 1, attachments: [file('a.png', PNG)] });
  await expect.poll(() => task.timeline()).toContain('must be the answer of POST /attachments');

  const { body } = await system.request('POST', '/attachments?name=a.txt', 'Uploaded words.');
  await task.workflow.signal('revise', {
    revision: 1,
    attachments: [body, { ...body, name: 'lost.txt', blob: 'f'.repeat(64) }],
  });
  await task.until({ revision: 2, status: 'review' });
  expect(task.prompts('files')[1]).toContain('Uploaded words.');
  expect(await warningsOf(task)).toEqual([expect.stringContaining('not given lost.txt')]);
  await system.store.uploads.prune(new Date(Date.now() + 60_000));
  expect(await system.blob(body.blob)).toBe('Uploaded words.');
});

test('the CLI attaches, lists, saves and detaches', async () => {
  const cwd = scratchFolder({ 'shot.png': PNG, 'dump.zip': ZIP, 'app.log': 'It broke.' });
  const run = (...args) => hula(args, system.env, { cwd });
  const start = ['start', 'Fix it', '--repo', Repo.create(GREETER).path, '--json', '--attach', 'shot.png'];
  expect((await run(...start, 'missing.log')).stderr).toContain('missing.log: cannot be read');

  const started = await run(...start, '--attach', join(cwd, 'dump.zip'));
  expect(started.stderr).toContain('dump.zip is attached, but the model will not be given it');
  const { id } = JSON.parse(started.stdout);
  expect((await run('revise', id, 'See the log.', '-a', 'app.log')).stdout).toContain(
    'The model was not given dump.zip',
  );
  expect(system.task(id).prompts('files')[1]).toContain('It broke.');

  await run('edit', id, '--detach', 'dump.zip');
  expect((await run('attachments', id)).stdout).toMatch(
    /\nshot\.png +138 B +the issue +yes\napp\.log +9 B +feedback +yes$/,
  );
  expect((await run('attachments', id, 'app.log')).stdout).toBe('It broke.');
});

test("the error in the middle of a log is shown, and leads the search to its stack trace's file", async () => {
  const error =
    'ERROR request 7 failed\nTypeError: x is not a function\n    at part (/srv/app/src/farewell.js:1:14)';
  const log = [LOG, error, error.replace('7', '8'), LOG].join('\n');
  const task = await system.start({
    issue: { title: 'It crashed', description: 'See the log.', attachments: [file('server.log', log)] },
  });
  await task.atRest();
  const [prompt] = task.prompts('files');
  expect(prompt).toContain(`[… at line 40001 …]\n${error}\n[… and at the end …]`);
  expect(/src\/\w+\.js/.exec(prompt.split('# Candidate')[1])[0]).toBe('src/farewell.js');
});
