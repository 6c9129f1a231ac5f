import { afterEach, expect, test } from 'vitest';
import { readInsights } from '../../../lib/evaluation/insights/figures.ts';
import { calling } from '../../support/agent.ts';
import { ANSWERS, GREETER } from '../../support/greeter.ts';
import { hula } from '../../support/processes.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem(() => ({ HULA_WORKER_SLOTS: '5' }));
const run = (args, env, options) => hula(args, { ...system.env, ...env }, options);
const bulk = async (name, tasks, more) =>
  (await system.request('POST', `/bulk/${name}`, { tasks: tasks.map(({ id }) => id), ...more })).body;

afterEach(async () => {
  const open = await system.store.tasks.listOpen();
  if (open.length > 0) await bulk('cancel', open);
  system.configure({});
});

test('a cap queues the rest, which start by priority when there is room, with a new worker too', async () => {
  const repo = Repo.create(GREETER);
  system.configure({ limits: { tasksInProgress: 1 } });
  const first = await system.start({ repo });
  const [low, normal, late] = [
    await system.start({ repo, priority: 'low' }),
    await system.start({ repo }),
    await system.start({ repo, issue: { key: 'APP-7' } }),
  ];
  await first.atRest();
  expect((await run(['assign', late.id, '--priority', 'urgent'])).stdout).toMatch(/ taken$/);
  expect((await run(['list', '--queued'])).stdout).toMatch(
    new RegExp(
      `${late.id} +queued: number 1 +urgent +APP-7 .*${normal.id}.*${low.id} +queued: number 3 +low`,
      's',
    ),
  );

  await low.send('wake');
  await expect.poll(async () => (await low.workflow.describe()).raw.pendingWorkflowTask).toBeFalsy();
  expect((await low.workflow.describe()).raw.pendingActivities).toEqual([]);
  expect(await low.get()).toMatchObject({ status: 'working', activity: 'Queued', base: null });

  await system.worker.stop();
  await first.workflow.terminate();
  await system.startWorker();
  await late.until({ status: 'review', queuePosition: null, activity: null });
  expect(await late.timeline()).toMatch(/Queued until.*Set the priority to urgent.*Leaving the queue/s);
  expect([(await normal.get()).queuePosition, (await low.get()).queuePosition]).toEqual([1, 2]);

  system.configure({});
  for (const task of [normal, low]) await task.until({ status: 'review' });
});

test('the most urgent call gets the model next, although more wait than the worker has slots', async () => {
  const repo = Repo.create(GREETER);
  system.configure({ limits: { modelCalls: 1 } });
  let resolve;
  const promise = new Promise((given) => {
    resolve = given;
  });
  const holder = await system.start({ repo, script: { files: promise } });
  await expect.poll(() => holder.requests()).toHaveLength(1);
  const isWaiting = (task) => task.until({ activity: 'Waiting for its turn with the model' });

  const others = await Promise.all([1, 2, 3, 4, 5].map(() => system.start({ repo, priority: 'low' })));
  for (const task of others) await isWaiting(task);
  const urgent = await system.start({ repo, priority: 'urgent' });
  await isWaiting(urgent);
  await others[4].send('assign', { priority: 'high' });
  expect((await holder.get()).activity).toBe('Looking for the files that matter');

  const before = system.requests.length;
  resolve(ANSWERS.files);
  for (const task of others) await task.until({ status: 'review' });
  expect(system.requests.slice(before, before + 2).map(({ taskId }) => taskId)).toEqual([
    urgent.id,
    others[4].id,
  ]);
});

test('one decision stands for the files and the plan, if it names both and the policy allows its sender', async () => {
  const [rita, viewer] = [await system.addUser('rita'), await system.addUser('vic', 'viewer')];
  const repo = Repo.create(GREETER);
  system.configure({
    policy: { requiredGates: ['plan'], independentGates: ['files'] },
    repositories: [{ repo: repo.path, filesWithPlan: true, reviewers: ['vic', 'admin', 'rita'] }],
  });
  const task = await system.start({ repo });
  const other = await system.start({ repo, priority: 'urgent' });
  expect(await task.atRest()).toMatchObject({
    stage: 'plan',
    revision: 2,
    pendingFiles: 1,
    reviewers: ['admin', 'rita'],
  });
  expect(await task.events('approved')).toEqual([]);
  expect((await task.workflow.query('__temporal_workflow_metadata')).currentDetails).toMatch(
    /Holds the greeting.*"filesRevision":1/s,
  );

  const turnsOf = async (as, turn) => (await as('GET', `/tasks?turn=${turn}`)).body.tasks.length;
  const admin = system.request.bind(system);
  await other.atRest();
  expect([
    await turnsOf(admin, 'mine'),
    await turnsOf(viewer, 'mine'),
    await turnsOf(viewer, 'others'),
    await turnsOf(rita, 'mine'),
  ]).toEqual([0, 0, 2, 2]);
  expect((await task.send('approve', { revision: 2, filesRevision: 1 })).body.detail).toContain(
    'other than the requester must approve the files and plan',
  );
  const approve = (body) => rita('POST', `/tasks/${task.id}/approve`, body);
  expect((await approve({ revision: 2 })).body.detail).toContain('"filesRevision": 1');

  const files = ['src/greet.js', 'src/farewell.js'];
  expect(await task.decide('edit', { files })).toMatchObject({ stage: 'plan', revision: 4, pendingFiles: 3 });
  expect((await approve({ revision: 4, filesRevision: 1 })).status).toBe(409);

  const { stdout } = await run(['review', '--all'], { HULA_TOKEN: rita.token }, { input: 'n\na\nq\n' });
  expect(stdout).toMatch(
    new RegExp(
      `${other.id}.*${task.id} \\(review: files and plan.*farewell.*these files too.*modify src/greet`,
      's',
    ),
  );
  await task.until({ stage: 'code', status: 'review', pendingFiles: null });
  expect(
    (await task.events('approved')).map(({ actor, verified, data }) => [
      actor,
      verified,
      data.stage,
      data.revision,
    ]),
  ).toEqual([
    ['rita', true, 'files', 3],
    ['rita', true, 'plan', 4],
  ]);
  const { gates } = (await readInsights(system.store, { repo: repo.path })).total;
  expect([gates.files, gates.plan]).toMatchObject([
    { approved: 1, edited: 1, unchanged: 0 },
    { approved: 1 },
  ]);

  for (const [reviewers, cause] of [
    [['rita bob'], 'is not one name'],
    [['vic'], 'is a viewer'],
    [['Admin'], 'names only the requester'],
  ]) {
    const started = await admin('POST', '/tasks', {
      repo: repo.path,
      issue: { title: 'Another' },
      reviewers,
    });
    expect([started.status, started.body.detail]).toEqual([400, expect.stringContaining(cause)]);
    expect((await other.send('assign', { reviewers })).body.detail).toContain(cause);
  }
  await admin('PATCH', '/users/rita', { role: 'viewer' });
  expect((await other.get()).unableReviewers).toEqual(['rita']);
  expect((await other.send('assign', { reviewers: ['payments'] })).body).toMatchObject({
    reviewers: ['payments'],
    unableReviewers: ['payments'],
  });
});

test('a command to many tasks has an outcome for each, and approves nothing', async () => {
  const repo = Repo.create(GREETER);
  const spent = await system.start({ repo, review: ['plan', 'code'], budget: { calls: 1 } });
  const asking = await system.start({
    repo,
    strategy: 'agent',
    script: { files: calling(['ask', { question: 'Which?' }]) },
  });
  const waiting = await system.start({ repo });
  const tasks = [spent, asking, waiting];
  for (const task of tasks) await task.atRest();

  const resumed = await bulk('resume', [...tasks, { id: 'nope' }], { doubleBudget: true });
  expect(resumed.outcomes).toMatchObject([
    { task: spent.id, result: 'taken' },
    { result: 'refused', reason: expect.stringContaining('has a question') },
    { result: 'refused', reason: 'The task is not blocked.' },
    { result: 'refused', code: 'task-not-found' },
  ]);
  expect(await spent.atRest()).toMatchObject({ stage: 'plan', status: 'review', budget: { calls: 2 } });
  expect((await bulk('resume', [spent], { id: resumed.id, doubleBudget: true })).outcomes).toEqual(
    resumed.outcomes.slice(0, 1),
  );
  expect((await bulk('approve', tasks, { revision: 1 })).detail).toContain('decided on its own task');
  expect((await bulk('assign', tasks)).detail).toBe('priority or reviewers is needed');

  await system.addUser('ann');
  expect((await bulk('assign', [spent], { reviewers: ['ann', 'bbo'] })).outcomes).toMatchObject([
    { result: 'taken', reason: 'No user is called bbo.' },
  ]);
  await bulk('assign', tasks, { reviewers: ['admin'], priority: 'high' });
  expect(await waiting.get()).toMatchObject({
    status: 'review',
    revision: 1,
    reviewers: ['admin'],
    priority: 'high',
  });
  expect(await waiting.events('reminder')).toMatchObject([{ data: { reviewers: ['admin'] } }]);

  await waiting.send('cancel');
  const { stdout, exitCode } = await run([
    'bulk',
    'cancel',
    ...tasks.map(({ id }) => id),
    '--reason',
    'Not now',
  ]);
  expect([exitCode, stdout]).toEqual([
    1,
    expect.stringMatching(/taken\n.*taken\n.*refused +The task has ended/),
  ]);
  expect(await asking.timeline()).toContain('Cancelled: Not now');
});
