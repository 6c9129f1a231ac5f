import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { warningsAt } from '../../contracts/events.ts';
import { calling, greet, resultsIn, SPELLING_TEST, shell, submit, TESTED } from '../support/agent.ts';
import { ANSWERS, FIXED, httpError, neverAnswer } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem();
const start = (script, request = {}) =>
  system.start({ strategy: 'swe-agent', review: ['code'], files: ['src/greet.js'], script, ...request });
const VIEW = calling(['view', { path: 'src/greet.js' }]);

test('the agent writes a test, sees it fail, fixes the code, and repairs a check in the same conversation', async () => {
  const code = [
    calling(['create', { path: 'test/spelling.sh', content: SPELLING_TEST }], shell('sh run-tests.sh')),
    calling(
      greet('Helo', 'Hello, Oi'),
      shell('echo made > by-shell.txt; mkdir __pycache__; touch __pycache__/a.pyc'),
    ),
    calling(submit('Spelt it right.')),
  ];
  const repair = [calling(greet('Hello, Oi', 'Hello'), submit('Was rude.'))];
  const task = await start({ code, repair }, { repo: Repo.create(TESTED) });

  const review = await task.atRest();
  expect(review.code).toMatchObject({
    strategy: 'swe-agent',
    stopReason: 'passed',
    notes: 'Spelt it right.\n\nRepair: Was rude.',
    files: [{ path: 'by-shell.txt' }, { path: 'src/greet.js' }, { path: 'test/spelling.sh' }],
    reproduction: { reproduced: true, tests: ['test/spelling.sh'] },
  });
  expect(await system.blob(review.code.reproduction.before)).toContain('not ok 1 - test/spelling.sh');
  expect(task.prompts('code')[0]).toContain('Spell Hello with two l');
  expect(task.prompts('repair')[0]).toMatch(
    /not ok 1 - test\/spelling.sh.*fails some checks.*test\/polite.sh/s,
  );
  expect(await task.timeline()).toContain('Ran `sh run-tests.sh`');
  expect(readdirSync(join(system.home, 'checkouts'))).toEqual([]);

  expect((await task.decide('edit', { checks: ['syntax'] })).code.reproduction).toEqual(
    review.code.reproduction,
  );
  const { branch } = await task.decide('approve');
  expect(`${task.repo.bytes('show', `${branch}:src/greet.js`)}`).toBe(FIXED);
});

test('the model and the reviewer are told of ignored source, and the model can keep it', async () => {
  const code = [
    calling(shell('mkdir src/lib; for name in added created lost; do echo 1 > src/lib/$name.js; done')),
    calling(shell('git add -f src/lib/added.js'), ['create', { path: 'src/lib/created.js', content: '2' }]),
    calling(shell('cat src/lib/created.js src/lib/lost.js')),
    calling(submit()),
  ];
  const task = await start({ code }, { repo: Repo.create({ ...TESTED, '.gitignore': 'lib/\n' }) });

  const { code: change, revision } = await task.atRest();
  const results = resultsIn(task.requests('code').at(-1));
  expect(results[0]).toMatch(/git add -f.*added\.js; src\/lib\/created\.js; src\/lib\/lost\.js/);
  expect(results.at(-1)).toMatch(/code 0\.\n2\n1$/);
  expect(warningsAt(await task.events(), revision)).toEqual([
    expect.stringMatching(/change: src\/lib\/lost\.js$/),
  ]);
  expect(change.files.map(({ path }) => path)).toEqual(['src/lib/added.js', 'src/lib/created.js']);
  const { branch } = await task.decide('approve');
  expect(task.repo.git('show', `${branch}:src/lib/added.js`)).toBe('1');
});

test('over the Responses API, reasoning goes back as it came, and a broken call does not', async () => {
  system.configure({ models: { reasoner: { api: 'responses' } } });
  const broken = calling(['edit', '{"path": "src/greet.js", "old_text": "Hel']);
  const task = await start(
    { code: [VIEW, broken, calling(greet('Helo', 'Hello'), submit())] },
    { model: 'reasoner' },
  );
  expect((await task.atRest()).code.reproduction.summary).toMatch(/^No test fails before/);

  const { body } = task.requests('code')[2];
  expect(body).toMatchObject({ store: false, include: ['reasoning.encrypted_content'] });
  expect(body.input.slice(2)).toMatchObject([
    { type: 'reasoning', encrypted_content: 'sealed' },
    { type: 'function_call', name: 'view', call_id: 'call_2_0' },
    {
      type: 'function_call_output',
      call_id: 'call_2_0',
      output: expect.stringContaining("2\t  return 'Helo '"),
    },
    { role: 'user', content: expect.stringContaining('not a JSON object') },
  ]);
});

test.each([
  [
    'whose server refuses tools',
    [httpError(400, { message: 'tiny:1b does not support tools' }), ANSWERS.code],
  ],
  ['that just writes', ['Let me think.', 'Still thinking.', ANSWERS.code]],
])('for a model %s, the hula strategy takes over', async (_name, code) => {
  const task = await start({ code });
  expect((await task.atRest()).code).toMatchObject({ strategy: 'hula', stopReason: 'passed' });
  expect(await task.timeline()).toContain('The hula strategy takes over');
  expect(task.requests('code').map(({ body }) => 'tools' in body)).toEqual(
    code.map((answer) => answer !== ANSWERS.code),
  );
});

test('an agent that goes in circles is warned, and then stopped', async () => {
  const task = await start({ code: [VIEW] });
  expect((await task.atRest()).blocked).toMatchObject({
    code: 'agent-stuck',
    reason: expect.stringContaining('went in circles'),
  });
  expect(task.prompts('code').map((prompt) => prompt.includes('Do something else'))).toEqual([
    false,
    false,
    false,
    true,
    true,
  ]);
});

test('a block in the middle loses no step, and an agent whose steps run out hands in what it has', async () => {
  system.configure({ strategies: { 'swe-agent': { steps: 3 } } });
  const task = await start(
    { code: [calling(greet('Helo', 'Hello')), calling(shell('cat src/greet.js')), VIEW] },
    { budget: { calls: 2 } },
  );
  expect((await task.atRest()).blocked.code).toBe('budget');

  const { code, usage } = await task.decide('resume', { budget: { calls: 10 } });
  expect(code.notes).toBe('The agent was stopped before it had finished: it used all of its 3 steps.');
  expect(usage.calls).toBe(4);
  expect(resultsIn(task.requests('code')[2])[1]).toContain("'Hello '");
  system.configure({});
});

test('feedback that interrupts the agent builds on its files', async () => {
  const task = await start({
    code: [calling(greet('Helo', 'Hello')), neverAnswer, calling(greet('Hello', 'Hi'), submit())],
  });
  await expect.poll(() => task.requests('code').length).toBe(2);
  expect((await task.send('revise', { revision: 2, feedback: 'Shorter.' })).status).toBe(200);

  await task.until({ status: 'review' });
  expect(task.prompts('code')[2]).toMatch(/The change so far.*\+ {2}return 'Hello '.*Shorter\./s);
  expect(await task.get('/diff')).toContain("+  return 'Hi '");
});

test('a script that the base merely lacks, or a runner that passes a test over, shows no fault', async () => {
  const repo = Repo.create({ ...TESTED, 'test/spelling.sh': SPELLING_TEST });
  const code = [
    calling(
      shell('echo true > show.sh; echo true > run-tests.sh'),
      greet('Helo', 'Hallo'),
      submit('Done.', { test_command: 'sh show.sh' }),
    ),
  ];
  expect((await (await start({ code }, { repo })).atRest()).code).toMatchObject({
    stopReason: 'passed',
    reproduction: { reproduced: false },
  });
});

const BEHIND_AN_OLD_FAULT = {
  ...TESTED,
  '.hula.yml': 'checks: [{ name: test, run: "sh run-tests.sh && true" }]\n',
  'test/old.sh': 'exit 1\n',
};
const fixWithTest = (offer) => [
  calling(
    ['create', { path: 'test/spelling.sh', content: SPELLING_TEST }],
    greet('Helo', 'Hello'),
    submit('Done.', offer),
  ),
];

test("the model's test is run again on a person's own patch", async () => {
  const code = fixWithTest({ test_command: 'sh test/spelling.sh' });
  const task = await start({ code }, { repo: Repo.create(BEHIND_AN_OLD_FAULT) });
  await task.atRest();
  const patch = await task.get('/diff');
  const proofOf = async (word) =>
    (await task.decide('edit', { patch: patch.replace("+  return 'Hello", `+  return '${word}`) })).code
      .reproduction;

  expect(await proofOf('Hello there')).toMatchObject({ reproduced: true, command: 'sh test/spelling.sh' });
  expect(await proofOf('Hallo')).toMatchObject({ reproduced: false });
});

test('tests that may have stopped early are not said to give the same result without the change', async () => {
  const task = await start({ code: fixWithTest() }, { repo: Repo.create(BEHIND_AN_OLD_FAULT) });
  expect((await task.atRest()).code.reproduction.summary).toContain('may not have run to their end');
});

test("a model that takes over without tools builds on the agent's files", async () => {
  system.configure({ models: { plain: { tools: false } } });
  const task = await start(
    { code: [calling(['create', { path: 'extra.txt', content: 'kept' }]), ANSWERS.code] },
    { budget: { calls: 2 } },
  );
  expect((await task.decide('resume', { model: 'plain', budget: { calls: 3 } })).code).toMatchObject({
    strategy: 'hula',
    files: [{ path: 'extra.txt' }, { path: 'src/greet.js' }],
  });
});
