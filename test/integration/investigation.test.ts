import { expect, test } from 'vitest';
import { warningsAt } from '../../contracts/events.ts';
import { calling, greet, resultsIn, shell, submit, TESTED } from '../support/agent.ts';
import { ANSWERS, GREETER, httpError } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem(() => ({ PATH: '/usr/bin:/bin' }));
const start = (script, request = {}) =>
  system.start({ strategy: 'agent', review: ['code'], script, ...request });

test('one step covers a pattern of files, and a file that the code misses is named', async () => {
  const users = Object.fromEntries(
    Array.from({ length: 34 }, (_, index) => [`lib/use${index}.js`, 'oldName();\n']),
  );
  const steps = [{ path: '**/*.js', containing: 'oldName', action: 'modify', change: 'Rename it.' }];
  const script = {
    plan: calling(['submit', { summary: 'Rename.', steps }]),
    code: calling(
      shell('for f in lib/use?*[0-9].js lib/use[1-9].js; do echo "newName();" > $f; done'),
      submit(),
    ),
  };
  const { plan, code } = await (
    await start(script, { repo: Repo.create({ ...GREETER, ...users }) })
  ).atRest();

  expect(plan.steps[0].files).toEqual(Object.keys(users).sort());
  expect(code).toMatchObject({ outsidePlan: [], untouched: ['lib/use0.js'] });
});

test('feedback in the middle of a reply goes into the same conversation, and so does the answer to the coder', async () => {
  const code = [
    calling(greet('Helo', 'Hello'), shell('sleep 100'), shell('echo never > never.txt')),
    calling(['ask', { question: 'How short?' }]),
    calling(greet('Hello', 'Hi'), submit()),
  ];
  const task = await start({ code });
  await expect.poll(() => task.timeline()).toContain('1 file changed');
  // The edit is stored once the next call is under way.
  await expect.poll(() => task.agentActivities()).toHaveLength(4);
  expect((await task.send('revise', { revision: 2, feedback: 'Shorter.' })).status).toBe(200);

  await task.until({ blocked: { code: 'question' } });
  expect(resultsIn(task.requests('code')[1]).slice(1)).toEqual(
    Array(2).fill(expect.stringContaining('interrupted')),
  );
  expect(task.prompts('code')[1]).toMatch(/interrupted.*Shorter\./s);

  expect((await task.decide('resume')).code.files).toMatchObject([{ path: 'src/greet.js' }]);
  expect(task.prompts('code')[2]).toMatch(/Shorter\..*How short\?\n.*Decide it yourself/s);
});

test('feedback that is too long for a turn reaches the model whole', async () => {
  system.configure({ models: { small: { contextTokens: 20_000 } } });
  const feedback = `${'Mind the gap. '.repeat(1_400)}The end.`;
  const task = await start({}, { model: 'small', review: ['files', 'plan'] });
  await task.decide('approve', { feedback });
  expect(task.prompts('plan')[0]).toContain(feedback);
});

test.each([
  ['is set up with no tools', { tools: false }, []],
  ['is refused tools', {}, [httpError(400, { message: 'tiny:1b does not support tools' })]],
  ['just writes', {}, ['Let me think.', 'Still thinking.']],
])('a model that %s still gets a result', async (_name, profile, first) => {
  system.configure({ models: { plain: profile } });
  const script = {
    files: [...first, ANSWERS.files],
    plan: [...first, ANSWERS.plan],
    code: [...first, ANSWERS.code],
  };
  const task = await start(script, { model: 'plain' });
  expect((await task.atRest()).code).toMatchObject({ strategy: 'hula', stopReason: 'passed' });
});

test('an investigation that goes in circles gives way to the shortlist', async () => {
  const view = calling(['view', { path: 'src/greet.js' }]);
  const task = await start({ files: [...Array(5).fill(view), ANSWERS.files] }, { review: ['files'] });
  expect((await task.atRest()).files).toMatchObject([{ path: 'src/greet.js' }]);
  expect(await task.timeline()).toContain('the investigation was stopped, since it went in circles');
});

test('on a worker with no sandbox the agent works with the other tools, and the reviewer is told', async () => {
  const repo = Repo.create(TESTED);
  // Its program is not on this PATH.
  system.configure({ repositories: [{ repo: repo.path, sandbox: 'sandbox-runtime' }] });
  const task = await start({ code: calling(greet('Helo', 'Hello'), submit()) }, { repo });
  const { code, revision } = await task.atRest();

  expect(code).toMatchObject({ strategy: 'agent', files: [{ path: 'src/greet.js' }] });
  expect(task.requests().flatMap(({ body }) => body.tools.map((tool) => tool.function.name))).not.toContain(
    'shell',
  );
  expect(warningsAt(await task.events(), revision)).toEqual([expect.stringContaining('works with no shell')]);
});

test('in an evaluation the agent cannot ask, and is told to state its assumption', async () => {
  system.configure({ strategy: 'agent' });
  const issue = { title: 'Greet the trial', description: 'greet says Helo.' };
  const instances = [{ id: 'a', repo: Repo.create(GREETER).path, base: 'main', issue }];
  const { id } = (await system.request('POST', '/evaluations', { name: 'a', instances })).body;
  const first = () => system.requests.find(({ prompt }) => prompt.includes(issue.title));
  await expect.poll(first).toBeDefined();
  await system.request('POST', `/evaluations/${id}/cancel`);

  const tools = first().body.tools.map((tool) => tool.function.name);
  expect(tools).toContain('submit');
  expect(tools).not.toContain('ask');
  expect(first().prompt).toContain('state your assumption');
});
