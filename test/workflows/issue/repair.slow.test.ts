import { expect, test } from 'vitest';
import { editBlock } from '../../../examples/scripted-model.ts';
import { ANSWERS, changeGreeting, GREETER } from '../../support/greeter.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();

/** Its check reports one error for each x in the greeting, and leaves a build product behind. */
const CHECKED = {
  ...GREETER,
  '.hula.yml': 'checks:\n  - name: spelling\n    run: sh check.sh\n',
  'check.sh': "touch product.o; ! grep return src/greet.js | grep -o x | sed 's/^/error: stray /' | grep .\n",
};

function attempting(first, ...repairs) {
  const greetings = [first, ...repairs];
  const script = {
    code: changeGreeting('Helo', first),
    repair: repairs.map((to, index) => changeGreeting(greetings[index], to)),
  };
  return system.start({ review: ['code'], repo: Repo.create(CHECKED), script });
}

test('a failing check is repaired from its output, and its build products stay out of the change', async () => {
  const task = await attempting('Hellox', 'Hello');
  const { code } = await task.atRest();

  expect(code).toMatchObject({ stopReason: 'passed', chosenAttempt: 2, files: [{ path: 'src/greet.js' }] });
  expect(task.prompts('repair')[0]).toMatch(/'Hellox '.*Failing checks.*error: stray x/s);
  expect((await system.request('GET', `/blobs/${code.attempts[0].checks[1].log}`)).body).toBe(
    'error: stray x\n',
  );
});

test('a repair that makes things worse stops the loop, the best attempt is shown, and another can be chosen', async () => {
  const task = await attempting('Hxx', 'Hx', 'Hxxx');
  expect((await task.atRest()).code).toMatchObject({
    stopReason: 'stalled',
    chosenAttempt: 2,
    attempts: { length: 3 },
  });
  expect(await task.get('/diff')).toContain("'Hx '");

  await task.decide('edit', { candidate: 3 });
  expect(await task.get('/diff')).toContain("'Hxxx '");
});

test('a repair that fails in the same way stops the loop', async () => {
  const task = await attempting('Hx', 'Hix');
  expect((await task.atRest()).code).toMatchObject({ stopReason: 'stalled', chosenAttempt: 1 });
  expect(task.prompts('repair')).toHaveLength(1);
});

test('repairs that keep improving stop when the attempts run out', async () => {
  const task = await attempting('Hxxxxx', 'Hxxxx', 'Hxxx', 'Hxx', 'Hx');
  expect((await task.atRest()).code).toMatchObject({ stopReason: 'exhausted', chosenAttempt: 4 });
});

test.each([
  ['gives up', 'The check is wrong, not the change.', 1],
  ['cannot make an edit that applies', changeGreeting('Nope', 'Hello'), 3],
])('a model that %s still leaves the code to be reviewed', async (_name, repair, calls) => {
  const task = await system.start({
    review: ['code'],
    repo: Repo.create(CHECKED),
    script: { code: changeGreeting('Helo', 'Hx'), repair },
  });
  expect(await task.atRest()).toMatchObject({ status: 'review', code: { stopReason: 'stalled' } });
  expect(task.prompts('repair')).toHaveLength(calls);
});

test('a syntax error is repaired', async () => {
  const script = { code: changeGreeting('Helo', "Hel'lo"), repair: changeGreeting("Hel'lo", 'Hello') };
  const task = await system.start({ review: ['code'], script });
  expect((await task.atRest()).code).toMatchObject({ stopReason: 'passed', chosenAttempt: 2 });
  expect(task.prompts('repair')[0]).toContain('src/greet.js:2:');
});

test("checks and the agents' guide come from the base, never from the change", async () => {
  const code =
    changeGreeting('Helo', 'Hx') + editBlock('.hula.yml', '    run: sh check.sh', '    run: "true"');
  const repo = Repo.create({ ...CHECKED, 'AGENTS.md': 'Use tabs.' });
  const task = await system.start({ review: ['code'], repo, script: { code, repair: 'No.' } });

  expect((await task.atRest()).code).toMatchObject({
    outsidePlan: ['.hula.yml'],
    checks: [{}, { status: 'failed' }],
  });
  for (const prompt of task.prompts()) expect(prompt).toContain('Use tabs.');
});

test('hula.yml supplies checks for a repository that has none, and a broken .hula.yml is named', async () => {
  const repo = Repo.create(GREETER);
  system.configure({ repositories: [{ repo: repo.path, checks: [{ name: 'ours', run: 'true' }] }] });
  const supplied = await system.start({ review: ['code'], repo });
  const broken = await system.start({
    review: ['code'],
    repo: Repo.create({ ...GREETER, '.hula.yml': '# Ours\nchekcs: []\n' }),
  });

  expect((await supplied.atRest()).checks[1]).toMatchObject({ name: 'ours', status: 'passed' });
  expect((await broken.atRest()).code).toMatchObject({
    stopReason: 'incomplete',
    checks: [{}, { status: 'skipped', summary: '.hula.yml, line 2: chekcs: is not a known field' }],
  });
});

test('a budget that runs out between repairs pays for nothing twice', async () => {
  const script = { code: changeGreeting('Helo', 'Hx'), repair: changeGreeting('Hx', 'Hello') };
  const task = await system.start({
    review: ['code'],
    repo: Repo.create(CHECKED),
    script,
    budget: { calls: 3 },
  });
  expect((await task.atRest()).blocked.code).toBe('budget');
  expect((await task.decide('resume')).blocked.code).toBe('budget');

  expect(await task.decide('resume', { budget: { calls: 4 } })).toMatchObject({
    code: { stopReason: 'passed' },
    usage: { calls: 4 },
  });
  expect((await task.timeline()).match(/Running the checks/g)).toHaveLength(2);
});

test('edits that do not apply are asked for again, with the nearest real lines', async () => {
  const task = await system.start({
    review: ['code'],
    script: { code: [changeGreeting('Hallo', 'Hello'), ANSWERS.code] },
  });
  expect((await task.atRest()).status).toBe('review');
  expect(task.prompts('code')[1]).toMatch(/none of its edits was applied.*nearest real lines.*'Helo '/s);
});

test('the model may ask to see a file, when it plans and when it codes', async () => {
  const asking = 'SHOW: src/farewell.js\nSHOW: src/nope.js 1-5';
  const task = await system.start({
    review: ['code'],
    script: { plan: [asking, ANSWERS.plan], code: [asking, ANSWERS.code] },
  });
  expect((await task.atRest()).stage).toBe('code');
  for (const [first, second] of [task.prompts('plan'), task.prompts('code')]) {
    expect(first).not.toContain("'Bye'");
    expect(second).toMatch(/'Bye'.*do not exist: src\/nope\.js/s);
  }
});
