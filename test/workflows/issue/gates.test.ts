import { describe, expect, test } from 'vitest';
import { editBlock } from '../../../examples/scripted-model.ts';
import { ANSWERS, changeGreeting, FIXED, GREETER, neverAnswer, PLAN } from '../../support/greeter.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();

test('a task waits at three gates, and then pushes the very tree that was approved', async () => {
  const task = await system.start({ issue: { key: 'APP-1' }, reviewers: ['lead'] });
  const files = await task.atRest();
  expect(files).toMatchObject({
    stage: 'files',
    status: 'review',
    revision: 1,
    requester: 'admin',
    reviewers: ['lead'],
  });
  expect(files.files).toEqual([{ path: 'src/greet.js', reason: 'Holds the greeting.' }]);
  expect(task.prompts()).toHaveLength(1);

  expect(await task.decide('approve')).toMatchObject({
    stage: 'plan',
    status: 'review',
    revision: 2,
    plan: PLAN,
  });
  const { code, checks } = await task.decide('approve');
  expect(checks).toMatchObject([{ name: 'syntax', status: 'passed' }]);
  expect(code).toMatchObject({ stopReason: 'passed', outsidePlan: [], untouched: [] });
  expect(task.repo.branches()).toEqual(['main']);

  const done = await task.decide('approve');
  expect(done).toMatchObject({
    status: 'done',
    outcome: 'branched',
    branch: 'hula/APP-1-fix-the-greeting',
    usage: { calls: 3 },
  });
  expect(task.repo.git('log', '-1', '--format=%T %P', done.branch)).toBe(`${code.tree} ${files.base.commit}`);
  expect(task.repo.git('show', `${done.branch}:src/greet.js`)).toBe(FIXED.trim());
  expect(task.repo.git('log', '-1', '--format=%B', done.branch)).toBe(
    `APP-1: Fix the greeting\n\n${PLAN.summary}\n\nApproved-by: admin\nHula-Task: ${task.id}\nHula-Revision: 3`,
  );
  expect(await task.workflow.result()).toMatchObject({ outcome: 'branched' });
});

test('a straight run stays under 200 events and 100 KB, with a huge issue and a huge diff', async () => {
  const paths = Array.from({ length: 44 }, (_, index) => `docs/page-${index}.md`);
  const steps = paths.map((path) => ({ path, action: 'create', change: 'Write the page. '.repeat(100) }));
  const code = paths
    .map((path) => editBlock(path, '', `A line of the page ${path}\n`.repeat(1_200)))
    .join('');
  const marker = 'a huge issue ';
  system.scripts.set(marker, { plan: JSON.stringify({ summary: 'Pages. '.repeat(500), steps }), code });
  const task = await system.start({ issue: { description: marker.repeat(7_000) } });
  for (const _gate of ['files', 'plan', 'code']) await task.decide('approve');
  await task.workflow.result();

  expect((await task.get('/diff')).length).toBeGreaterThan(1_500_000);
  const { historyLength, historySize } = await task.workflow.describe();
  expect(historyLength).toBeLessThan(200);
  expect(historySize).toBeLessThan(100_000);
});

test("Temporal's UI is told what awaits review, how to answer, and where the task stands", async () => {
  const task = await system.start({ review: ['plan'] });
  await task.atRest();

  const { currentDetails } = await task.workflow.query('__temporal_workflow_metadata');
  expect(currentDetails).toMatch(
    /Review the plan \(revision 2\).*Spell Hello.*--name approve.*\{"revision":2\}.*\/tasks\//s,
  );
  await expect
    .poll(async () => (await task.workflow.describe()).searchAttributes)
    .toMatchObject({ HulaStage: ['plan'], HulaStatus: ['review'], HulaRepository: [task.repo.path] });
});

test('gates that a task was started without are approved by policy, if the operator allows', async () => {
  const task = await system.start({ review: [] });
  const { branch } = await task.atRest();
  expect((await task.timeline()).match(/approved by policy/g)).toHaveLength(3);
  expect(task.repo.git('log', '-1', '--format=%B', branch)).toContain('Approved-by: policy');

  system.configure({ policy: { requiredGates: ['code'] } });
  const refused = await system.request('POST', '/tasks', {
    repo: '/r',
    issue: { title: 'T' },
    review: ['plan'],
  });
  system.configure({});
  expect(refused).toMatchObject({ status: 400, body: { code: 'gate-required' } });
});

test('the code can be approved and not published', async () => {
  const task = await system.start({ review: ['code'] });
  expect(await task.decide('approve', { publish: 'none' })).toMatchObject({
    outcome: 'unpublished',
    branch: null,
  });
  expect(task.repo.branches()).toEqual(['main']);
});

describe('revising', () => {
  test('questions and a split are shown, and the answers reach the next plan and the code', async () => {
    const thin = {
      summary: 'Unclear.',
      steps: [],
      questions: ['Which language?'],
      split: [{ title: 'Part one' }],
    };
    const task = await system.start({
      review: ['plan'],
      script: { plan: [JSON.stringify(thin), ANSWERS.plan] },
    });
    expect((await task.atRest()).plan).toMatchObject(thin);
    expect((await task.decide('approve')).blocked.code).toBe('plan-unusable');

    expect(await task.decide('revise', { stage: 'plan', feedback: 'English.' })).toMatchObject({
      revision: 3,
      plan: PLAN,
    });
    await task.decide('approve');
    expect(task.prompts('plan')[1]).toMatch(/previous plan.*Which language.*New feedback.*English/s);
    expect(task.prompts('code')[0]).toMatch(/Earlier feedback.*English/s);
  });

  test('feedback on code amends it, with the open comments', async () => {
    const task = await system.start({
      review: ['code'],
      script: { code: [ANSWERS.code, changeGreeting('Hello', 'Hello,')] },
    });
    const comments = [
      { path: 'src/greet.js', line: 2, text: 'Needs a comma.' },
      { path: 'src/greet.js', line: 1, text: 'Settled.', resolved: true },
    ];
    expect((await task.decide('revise', { comments })).revision).toBe(4);

    expect(await task.get('/diff')).toMatch(/-.*'Helo '.*\n\+.*'Hello, '/);
    expect(await task.get('/diff?revision=3')).toContain("'Hello '");
    expect(task.prompts('code')[1]).toContain('on src/greet.js, line 2: Needs a comma.');
    expect(task.prompts('code')[1]).not.toContain('Settled.');
  });

  test('going back from code to files keeps the later work readable, and shows it to the model', async () => {
    const task = await system.start();
    await task.decide('approve');
    await task.decide('approve');

    const back = await task.decide('revise', { stage: 'files', feedback: 'Look at the farewell too.' });
    expect(back).toMatchObject({ stage: 'files', status: 'review', revision: 4, plan: null, code: null });
    expect((await task.get('/revisions')).revisions.map(({ superseded }) => superseded)).toEqual([
      true,
      true,
      true,
      false,
    ]);
    expect(await task.get('/revisions/2')).toMatchObject({ kind: 'plan', plan: PLAN });
    expect((await task.send('approve', { revision: 3 })).body.code).toBe('stale');

    await task.decide('approve');
    await task.decide('approve');
    expect(task.prompts('files')[1]).toMatch(/The list so far.*Look at the farewell too/s);
    expect(task.prompts('code')[1]).toMatch(/An earlier change.*\+ {2}return 'Hello '/s);
  });

  test('interrupts a model call that is under way', async () => {
    let isHungUp = false;
    const hang = (response) => response.on('close', () => (isHungUp = true));
    const task = await system.start({ review: ['plan'], script: { plan: [hang, ANSWERS.plan] } });
    await expect.poll(() => task.prompts('plan')).toHaveLength(1);

    expect((await task.send('revise', { revision: 1, feedback: 'Keep it small.' })).status).toBe(200);
    expect(await task.atRest()).toMatchObject({ stage: 'plan', revision: 2 });
    expect(task.prompts('plan')[1]).toContain('Keep it small.');
    await expect.poll(() => isHungUp).toBe(true);
  });
});

test('cancelling ends a task that is working, and a second attempt gets a new id', async () => {
  const task = await system.start({ script: { files: neverAnswer } });
  const again = () => system.request('POST', '/tasks', { repo: task.repo.path, issue: task.issue });
  expect(await again()).toMatchObject({ status: 200, body: { id: task.id } });

  expect((await task.send('cancel', { reason: 'Not needed' })).body).toMatchObject({
    status: 'done',
    outcome: 'cancelled',
  });
  expect(await task.send('resume')).toMatchObject({ status: 409, body: { code: 'closed' } });
  expect(await again()).toMatchObject({ status: 201, body: { id: `${task.id}-2` } });
});

test('timers remind, and then expire the task without approving it', async () => {
  const task = await system.start({ timers: { remindAfter: '200ms', expireAfter: '1500ms' } });
  await task.until({ outcome: 'expired' });
  expect((await task.events('reminder'))[0].text).toContain('Still waiting for review of the files');
  expect(await task.events('approved')).toEqual([]);
});

test('the base stays pinned, and gates show how far it has fallen behind', async () => {
  const task = await system.start({ repo: Repo.create(GREETER, 'trunk'), timers: { remindAfter: null } });
  const { base } = await task.atRest();
  expect(base).toMatchObject({ branch: 'trunk', behind: 0 });

  task.repo.commit({ 'src/greet.js': 'rewritten\n' });
  expect((await task.decide('approve')).base).toEqual({ ...base, behind: 1 });
  expect(task.prompts('plan')[0]).toContain('Helo ');

  task.repo.commit({});
  await task.send('wake');
  await task.until({ status: 'review', base: { behind: 2 } });
});
