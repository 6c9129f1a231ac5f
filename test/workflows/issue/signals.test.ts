import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createTask } from '../../../lib/tasks/start.ts';
import { writeFiles } from '../../support/files.ts';
import { ANSWERS, GREETER, heldAnswer } from '../../support/greeter.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();

function startDirectly(args, workflowId = `direct-${randomUUID()}`) {
  return system.temporal.workflow.start('issueWorkflow', {
    workflowId,
    args,
    taskQueue: system.env.HULA_TASK_QUEUE,
  });
}

function signalBytes(task, signalName, encoding, data) {
  return system.temporal.workflowService.signalWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: task.id },
    signalName,
    input: { payloads: [{ metadata: { encoding: Buffer.from(encoding) }, data: Buffer.from(data) }] },
  });
}

async function withoutWorker(work) {
  await system.worker.stop();
  try {
    return await work();
  } finally {
    await system.startWorker();
  }
}

describe('starting the workflow directly', () => {
  test('makes the row, and its senders are unverified, in the commit too', async () => {
    const repo = Repo.create(GREETER);
    const { workflowId } = await startDirectly([
      { repo: repo.path, issue: { title: 'Fix it' }, review: ['code'] },
    ]);
    const task = system.task(workflowId);
    await task.until({ status: 'review', requester: 'unknown (unverified)' });

    await task.workflow.signal('approve', { revision: 3, actor: 'admin', id: 'made-up' });
    const { branch } = await task.until({ outcome: 'branched' });
    expect((await task.events('approved')).at(-1)).toMatchObject({ actor: 'admin', verified: false });
    expect(repo.git('log', '-1', '--format=%B', branch)).toContain('Approved-by: admin (unverified)');

    await task.workflow.result();
    const reused = await startDirectly([{ repo: repo.path, issue: { title: 'Other' } }], workflowId);
    await expect(reused.result()).rejects.toMatchObject({
      cause: { message: expect.stringContaining('never reused') },
    });
    expect((await task.get()).outcome).toBe('branched');
  });

  test.each([
    [[], 'input: is required'],
    [['text'], 'input: must be an object'],
    [[{ repo: 'ext::sh', issue: { title: 'T' } }], 'input.repo: must be'],
  ])('with %j fails at once, and says why', async (args, message) => {
    await expect((await startDirectly(args)).result()).rejects.toMatchObject({
      cause: { message: expect.stringContaining(message) },
    });
  });

  test("under an id with a dot is refused, and is not taken for another task's child", async () => {
    const id = `v${randomUUID()}`;
    const workflow = await startDirectly(
      [{ repo: Repo.create(GREETER).path, issue: { title: 'T' } }],
      `${id}.2`,
    );
    await expect(workflow.result()).rejects.toMatchObject({
      cause: { message: expect.stringContaining('workflowId: must be') },
    });
    expect(await system.store.tasks.find(id)).toBeUndefined();
  });

  test('for an issue that has an open task names that task', async () => {
    const task = await system.start();
    const second = await startDirectly([{ repo: task.repo.path, issue: task.issue }]);
    await expect(second.result()).rejects.toMatchObject({
      cause: { message: expect.stringContaining(task.id) },
    });
  });
});

test('malformed signals are refused and noted, and do no harm', async () => {
  const task = await system.start();
  await task.atRest();

  await signalBytes(task, 'approve', 'json/plain', '{"revision": 1');
  await signalBytes(task, 'cancel', 'binary/unheard-of', 'x');
  await signalBytes(task, 'cancel', 'binary/plain', '');
  for (const payload of [
    undefined,
    1,
    [1],
    { revision: '1' },
    { revision: 1, id: {} },
    { revision: 1, extra: true },
  ]) {
    await task.workflow.signal('approve', payload);
  }
  await task.workflow.signal('aprove', { revision: 1 });

  const state = await task.workflow.query('state');
  expect(state).toMatchObject({ stage: 'files', status: 'review' });
  expect(state.fates.map(({ result, refusal }) => `${result} ${refusal.code}`)).toEqual(
    Array(10).fill('refused invalid'),
  );
  await expect.poll(() => task.events('refused')).toHaveLength(10);
  expect((await task.decide('approve')).stage).toBe('plan');
});

test('of two decisions at once one is taken, and a repeat of it is harmless', async () => {
  const task = await system.start();
  await task.atRest();
  const answers = await Promise.all(['a', 'b'].map((id) => task.send('approve', { id, revision: 1 })));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);

  const id = answers[0].status === 200 ? 'a' : 'b';
  await task.atRest();
  await task.workflow.signal('approve', { id, revision: 2 });
  expect((await task.send('approve', { id, revision: 1 })).status).toBe(200);
  expect((await task.send('approve', { id, revision: 2 })).body.code).toBe('id-reused');
  expect(await task.workflow.query('state')).toMatchObject({ stage: 'plan', status: 'review' });
  expect(await task.events('approved')).toMatchObject([{ actor: 'admin', verified: true }]);
});

test('with no worker the API answers, commands are stored, and an early one is not kept for a later gate', async () => {
  const waiting = await system.start();
  await waiting.atRest();

  const fresh = await withoutWorker(async () => {
    const task = await system.start();
    expect(await task.get()).toMatchObject({ status: 'working', revision: 0 });
    const send = (to, revision) =>
      system.request('POST', `/tasks/${to.id}/approve`, { revision, id: 'mine' });
    const answers = await Promise.all([send(task, 1), send(waiting, 1), send(waiting, 1)]);
    expect(answers.map(({ status }) => status)).toEqual([202, 202, 202]);
    const { events } = await waiting.workflow.fetchHistory();
    expect(events.filter((event) => event.workflowExecutionSignaledEventAttributes)).toHaveLength(1);
    await waiting.workflow.signal('approve', { revision: 2 });
    return task;
  });

  await fresh.until({ stage: 'files', status: 'review' });
  await waiting.until({ stage: 'plan', status: 'review' });
  for (const task of [fresh, waiting])
    expect(await task.events('refused')).toMatchObject([{ data: { code: 'early' } }]);
});

test('a command for a gate that a lost workflow task had shown is taken, with its feedback', async () => {
  const held = heldAnswer(ANSWERS.files);
  const task = await system.start({ script: { files: { from: () => held.answer } } });
  await expect.poll(() => task.requests()).toHaveLength(1);

  // What a worker leaves behind that dies between its write and its answer to Temporal.
  const { progress, version } = await system.store.tasks.get(task.id);
  await system.store.tasks.project(task.id, version + 1, { ...progress, status: 'review', revision: 1 }, []);
  await task.workflow.signal('approve', { revision: 1, feedback: 'Keep it short.' });
  await task.workflow.signal('approve', { revision: 2 });
  await expect.poll(() => task.events('refused')).not.toEqual([]);
  held.release();

  await task.until({ stage: 'plan', status: 'review' });
  expect(task.prompts('plan')[0]).toContain('Keep it short.');
  expect(await task.events('refused')).toMatchObject([
    { text: expect.stringContaining('Revision 2 does not') },
  ]);
});

test('so is one for a gate that a second lost task has overwritten, and its outcome is recorded', async () => {
  const held = heldAnswer(ANSWERS.files);
  const task = await system.start({ script: { files: { from: () => held.answer } } });
  await expect.poll(() => task.requests()).toHaveLength(1);

  const { progress, version } = await system.store.tasks.get(task.id);
  const { runId } = await task.workflow.describe();
  const data = { stage: 'files', revision: 1 };
  await system.store.tasks.project(task.id, version + 1, progress, [
    { key: `${runId}:review-requested:1`, type: 'review-requested', text: 'Waiting', data },
    { key: `${runId}:refused:1`, type: 'refused', text: 'Of a lost try', data: {} },
  ]);
  await task.workflow.signal('approve', { id: 'fits', revision: 1 });
  await task.workflow.signal('approve', { id: 'early', revision: 2 });
  const outcomeOf = async (id) => (await system.store.timeline.findByCommand(task.id, id))?.type;
  await expect.poll(() => outcomeOf('early')).toBe('refused');
  held.release();
  await expect.poll(() => outcomeOf('fits')).toBe('approved');
});

test.each(['files', 'plan', 'code'])(
  'of several approvals that wait for the gate of the %s, one is taken',
  async (stage) => {
    const held = heldAnswer(ANSWERS[stage]);
    const task = await system.start({ review: [stage], script: { [stage]: { from: () => held.answer } } });
    await expect.poll(() => task.requests(stage)).toHaveLength(1);

    const { progress, version } = await system.store.tasks.get(task.id);
    const revision = progress.revision + 1;
    await system.store.tasks.project(task.id, version + 1, { ...progress, status: 'review', revision }, []);
    for (const id of ['first', 'second', 'third']) await task.workflow.signal('approve', { revision, id });
    await task.workflow.signal('approve', { revision: revision + 1, id: 'early' });
    const outcomeOf = async (id) => (await system.store.timeline.findByCommand(task.id, id))?.type;
    await expect.poll(() => outcomeOf('early')).toBe('refused');
    held.release();

    const outcomes = async () => (await Promise.all(['first', 'second', 'third'].map(outcomeOf))).sort();
    await expect.poll(async () => (await outcomes()).every(Boolean)).toBe(true);
    expect(await outcomes()).toEqual(['approved', 'refused', 'refused']);
    expect(await task.until({ status: 'done' })).toMatchObject({ outcome: 'branched' });
  },
);

test('a revise of the revision before that gate is stale, although the workflow has yet to leave it', async () => {
  const held = heldAnswer(ANSWERS.plan);
  const task = await system.start({ review: ['plan'], script: { plan: { from: () => held.answer } } });
  await expect.poll(() => task.requests('plan')).toHaveLength(1);

  const { progress, version } = await system.store.tasks.get(task.id);
  await system.store.tasks.project(task.id, version + 1, { ...progress, status: 'review', revision: 2 }, []);
  await task.workflow.signal('revise', { id: 'late', revision: 1 });
  await expect
    .poll(() => system.store.timeline.findByCommand(task.id, 'late'))
    .toMatchObject({ type: 'refused', data: { code: 'stale' } });
  held.release();

  expect(await task.until({ stage: 'plan', status: 'review' })).toMatchObject({ revision: 2 });
  expect(task.requests('plan')).toHaveLength(1);
});

test('a task that opens while the settings are broken blocks with the line, and can be cancelled', async () => {
  const request = { repo: Repo.create(GREETER).path, issue: { title: 'Opened late', description: '' } };
  const settings = system.readSettings();
  writeFiles(system.home, { 'hula.yml': 'tires: 3\n' });
  onTestFinished(() => system.configure({}));
  const { id } = (await createTask(system.store, settings, request, { requester: 'admin', isVerified: true }))
    .task;

  const task = system.task(id);
  await task.until({ blocked: { code: 'settings', reason: expect.stringContaining('line 1: tires') } });
  expect((await task.decide('cancel')).outcome).toBe('cancelled');
});

test('a worker with an empty disk publishes the approved tree', async () => {
  const task = await system.start({ review: ['code'] });
  const { code } = await task.atRest();
  await withoutWorker(() => rmSync(join(system.home, 'mirrors'), { recursive: true }));
  const { branch } = await task.decide('approve');
  expect(task.repo.git('rev-parse', `${branch}^{tree}`)).toBe(code.tree);
});

test('a task whose API died before starting its workflow is started all the same', async () => {
  const request = { repo: Repo.create(GREETER).path, issue: { title: 'Left behind', description: '' } };
  const { task } = await createTask(system.store, system.readSettings(), request, {
    requester: 'admin',
    isVerified: true,
  });
  expect((await system.task(task.id).atRest()).status).toBe('review');
});

test('a flood of large signals makes the task continue as new, with its gate and the outcomes of its commands', async () => {
  const task = await system.start();
  await task.atRest();
  const firstRun = (await task.workflow.describe()).runId;
  await task.workflow.signal('approve', { id: 'early', revision: 2 });

  for (let sent = 0; sent < 30; sent++) {
    await task.workflow.signal('revise', { revision: 1, feedback: 'x'.repeat(1_900_000) });
    await expect.poll(() => task.events('refused')).toHaveLength(sent + 2);
  }
  expect((await task.workflow.describe()).runId).not.toBe(firstRun);

  await task.decide('approve');
  await task.workflow.signal('approve', { id: 'early', revision: 2 });
  expect(await task.workflow.query('state')).toMatchObject({ stage: 'plan', status: 'review' });
});

test.each(['terminate', 'cancel'])('%s from Temporal ends the task as cancelled', async (action) => {
  const task = await system.start();
  await task.atRest();
  await task.workflow[action]();
  await task.until({ status: 'done', outcome: 'cancelled' });
  expect((await task.send('approve', { revision: 1 })).body.code).toBe('closed');
});

test('after a reset, an old approval does not fit the new content', async () => {
  const task = await system.start({ review: ['plan', 'code'] });
  await task.decide('approve');

  const { events } = await task.workflow.fetchHistory();
  const planning = events.find(
    (event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'generatePlan',
  );
  await system.temporal.workflowService.resetWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: task.id },
    workflowTaskFinishEventId: planning.activityTaskScheduledEventAttributes.workflowTaskCompletedEventId,
    requestId: randomUUID(),
  });

  // The files were saved in the workflow task that the reset undid, so they are saved again, as revision 4.
  await task.until({ stage: 'plan', status: 'review', revision: 5, code: null });
  expect(await task.events('refused')).toMatchObject([{ data: { command: 'approve' } }]);
  expect((await task.decide('approve')).revision).toBe(6);
});
