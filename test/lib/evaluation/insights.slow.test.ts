import { afterEach, expect, test, vi } from 'vitest';
import { insightsSchema } from '../../../contracts/insights.ts';
import { changeGreeting } from '../../support/greeter.ts';
import { useSystem } from '../../support/system.ts';
import { addEndedTask, addTask } from '../../support/timelines.ts';

const system = useSystem();
afterEach(() => vi.useRealTimers());

const add = (...more) => addEndedTask(system.store, system.readSettings(), ...more);
const addAt = (state, request) => addTask(system.store, system.readSettings(), state, request);
const read = async (filter) =>
  insightsSchema
    .strict()
    .parse((await system.request('GET', `/insights?${new URLSearchParams(filter)}`)).body);
const percents = ({ funnel }) =>
  Object.values(funnel).map(({ settledRate: rate }) => (rate === null ? null : Math.round(rate * 100)));

test('what an earlier format counted is counted again, without a repository that was never read', async () => {
  await read();
  const id = await addAt({ steps: 1, base: null, outcome: 'cancelled' }, { repo: '/typo' });
  const { tasks, tallies } = system.store;
  const old = { day: '2026-01-01', repo: '/typo', model: 'm', strategy: 'hula', counts: { tasks: 1 } };
  await tallies.save(id, (await tasks.get(id)).updatedAt, old);
  expect((await read()).choices.repo).toContain('/typo');

  await tallies.adoptFormat(99);
  const { choices, groups } = await read();
  expect([...choices.repo, ...groups.map(({ name }) => name)]).not.toContain('/typo');
  await tallies.adoptFormat(99);
  expect(await tallies.listDue(1)).toEqual([]);
});

test("the paper's counts give the paper's rates, whatever evaluations and policy add", async () => {
  const reached = [663, 527, 433, 376, 95, 56];
  for (let task = 0; task < 663; task++) await add(reached.filter((count) => task < count).length);
  await add(6, { review: [] });
  await add(6, {}, { id: 'eval_a-1', evaluation: 'eval_a' });

  const { total, paper } = await read({ repo: '/funnel' });
  expect([total.tasks, ...Object.values(total.funnel).map(({ count }) => count)]).toEqual(reached);
  expect(percents(total)).toEqual([79, 82, 87, 25, 59]);
  for (const { rate, settledRate } of Object.values(total.funnel)) expect(rate).toBe(settledRate);
  expect(Object.values(paper)).toEqual([0.79, 0.82, 0.87, 0.25, 0.59]);
  expect(total.stops.map(({ stage, state, tasks }) => `${stage} ${state} ${tasks}`)).toEqual([
    'files cancelled 136',
    'plan cancelled 94',
    'code cancelled 338',
    'pull-request merged 56',
    'pull-request closed 39',
  ]);

  await add(6, { repo: '/code-gate-only', review: ['code'] });
  expect(percents((await read({ repo: '/code-gate-only' })).total)).toEqual([100, null, 100, 100, 100]);
});

test('figures are grouped and filtered by period, model and strategy, and time is split by who is waited for', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const repo = 'https://example.com/team/app.git';
  vi.setSystemTime('2026-03-01T23:00:00Z');
  await add(6, { repo, model: '=cmd', strategy: 'bm25' });
  vi.setSystemTime('2026-03-02T01:00:00Z');
  const id = await add(2, { repo, model: 'b' });
  for (const [index, [type, minutes, data]] of [
    ['step', 0, { isQueued: true }],
    ['step', 9, { isQueued: false }],
    ['review-requested', 0],
    ['resumed', 0],
    ['review-requested', 2],
    ['blocked', 30],
    ['done', 5],
  ].entries()) {
    vi.setSystemTime(Date.now() + minutes * 60_000);
    await system.store.timeline.append(id, { key: `later:${index}`, type, text: type, data });
  }
  vi.useRealTimers();

  const names = async (filter) =>
    (await read({ repo: 'git@example.com:team/app', ...filter })).groups.map(
      ({ name, tasks }) => `${name} ${tasks}`,
    );
  expect(await names({ by: 'week' })).toEqual(['2026-02-23 1', '2026-03-02 1']);
  expect(await names({ by: 'month' })).toEqual(['2026-03 2']);
  expect(await names({ by: 'model', from: '2026-03-02' })).toEqual(['b 1']);
  expect(await names({ by: 'strategy', to: '2026-03-01' })).toEqual(['bm25 1']);
  expect((await read({ model: 'b' })).total.minutes).toEqual({
    working: 2,
    review: 30,
    blocked: 5,
    pullRequest: 0,
  });
  expect((await system.request('GET', '/insights.csv?by=model&strategy=bm25')).body).toMatch(
    /^\ufeffmodel,tasks,funnel.*\n"'=cmd",1,1,1,1,/,
  );
  expect((await system.request('GET', '/insights?from=March')).body.detail).toContain('from: must be a date');
});

test('only a task that has failed a step counts against it, and each step accounts for all that came to it', async () => {
  const repo = '/backlog';
  const approvedCode = [['approved', { stage: 'code', revision: 3 }]];
  const ownCode = [
    ['edited', { field: 'patch' }],
    ['revision', { kind: 'code', revision: 3 }],
    ['review-requested', { stage: 'code', revision: 3 }],
  ];
  for (const state of [
    { steps: 1 },
    { steps: 1 },
    { steps: 2 },
    { steps: 2, outcome: 'cancelled' },
    { steps: 3, outcome: 'answered' },
    { steps: 3, more: ownCode },
    { steps: 4, more: approvedCode, outcome: 'branched' },
    { steps: 4, more: approvedCode, outcome: 'unpublished' },
    { steps: 5, outcome: 'branched' },
  ])
    await addAt(state, { repo });
  await add(6, { repo, review: ['code'] });

  const { total } = await read({ repo });
  const headings = Object.values(total.funnel).map(({ of, rate, settledRate, ...rest }) =>
    Object.fromEntries(Object.entries(rest).filter(([, tasks]) => tasks > 0)),
  );
  expect(headings).toEqual([
    { count: 8, open: 2 },
    { count: 5, dropped: 1, open: 1, skipped: 1 },
    { count: 4, byHand: 1, exempt: 1 },
    { count: 2, open: 1, exempt: 2 },
    { count: 1, open: 1 },
  ]);
  expect(percents(total)).toEqual([100, 83, 80, 100, 100]);
  expect(total.gates).toMatchObject({
    files: { approved: 7, dropped: 0, open: 2 },
    plan: { approved: 5, dropped: 1, open: 1 },
  });
  // Of the waits at the files, the plan and the code, 8, 7 and 4 have ended.
  expect(total.periods).toMatchObject({ review: 19, blocked: 0 });
});

test('a question is no block, and an answer is no failure to write code', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const repo = '/answers';
  const id = await addAt({ steps: 2, outcome: 'answered' }, { repo });
  for (const [index, [type, data]] of [
    ['blocked', { code: 'question' }],
    ['approved', { stage: 'plan', revision: 2 }],
    ['done', { outcome: 'answered' }],
  ].entries()) {
    vi.setSystemTime(Date.now() + 60_000);
    await system.store.timeline.append(id, { key: `later:${index}`, type, text: type, data });
  }
  vi.useRealTimers();

  const { total } = await read({ repo });
  expect(percents(total)).toEqual([100, 100, null, null, null]);
  expect(total.minutes).toMatchObject({ review: 1, blocked: 0 });
});

test("a real task's changes and survey are counted once, as it goes along", async () => {
  const task = await system.start({
    script: { code: [changeGreeting('Helo', 'Hello'), changeGreeting('Hello', 'Hi')] },
  });
  const figures = async () => (await read({ repo: task.repo.path })).total;
  const survey = (body) => system.request('POST', `/tasks/${task.id}/survey`, body);
  await task.decide('edit', { files: ['src/greet.js', 'src/farewell.js'] });
  expect(await figures()).toMatchObject({ tasks: 1, stops: [{ stage: 'files', state: 'review' }] });
  expect((await survey({})).status).toBe(409);

  await task.decide('approve');
  await task.decide('approve');
  await task.decide('revise', { feedback: 'Shorter.' });
  await task.decide('approve', { publish: 'none' });
  expect((await survey({})).body.status).toBe('dismissed');
  await survey({ ratings: { codeSolves: 1 } });
  await survey({ ratings: { codeSolves: 4 }, answers: { benefits: '=HYPERLINK("x")' } });
  expect((await survey({})).body.status).toBe('answered');
  expect((await survey({ ratings: { codeSolves: 6 } })).status).toBe(400);

  expect(await figures()).toMatchObject({
    tasks: 1,
    stops: [{ stage: 'publish', state: 'unpublished', tasks: 1 }],
    gates: {
      files: { edited: 1, revised: 0, unchanged: 0, difference: 0.5 },
      plan: { unchanged: 1, difference: 0 },
      code: { revised: 1, difference: expect.closeTo(2 / 3) },
    },
    responses: 1,
    ratings: { codeSolves: [0, 0, 0, 1, 0] },
  });
  expect((await system.request('GET', '/surveys.csv')).body).toContain(
    `scripted,hula,,,,,,4,,,"'=HYPERLINK(""x"")",,`,
  );
});
