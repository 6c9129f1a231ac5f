import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readInsights } from '../../lib/evaluation/insights/figures.ts';
import { openStore } from '../../lib/store/store.ts';
import { WorkClock } from '../../lib/system/work-clock.ts';
import { createTask } from '../../lib/tasks/start.ts';
import { SOURCE } from './lessons.ts';
import { addEndedTask } from './timelines.ts';

const ADMIN = { accounts: ['admin'], mayDecide: true };

/** What the store promises, on whichever database the settings name. */
export function testStore(makeSettings) {
  let settings;
  let store;
  beforeAll(async () => {
    settings = await makeSettings();
    store = await openStore(settings);
  });
  afterAll(() => store.close());

  const create = (issue = {}, repo = '/repo', more = {}) =>
    createTask(
      store,
      settings,
      { repo, issue: { title: randomUUID(), description: '', ...issue }, ...more },
      { requester: 'admin', isVerified: true },
    );
  const event = (key) => ({ key, type: 'note', text: `${key}\0`, data: { text: '\0 😀' } });

  test('a repository is listed once, whichever of its addresses its tasks have', async () => {
    for (const repo of ['https://example.com/a/twice.git', 'https://example.com/a/twice'])
      await create({}, repo);
    expect((await store.tasks.recentRepositories()).filter((repo) => repo.includes('twice'))).toHaveLength(1);
  });

  test('blobs keep every byte', async () => {
    const bytes = Buffer.from([0, 255, 13, 10]);
    expect(await store.blobs.put(bytes)).toBe(await store.blobs.put(bytes));
    expect(await store.blobs.get(await store.blobs.put(bytes))).toEqual(bytes);
    expect(await store.blobs.get(await store.blobs.put(''))).toHaveLength(0);
  });

  test('a repository has one approved recipe at most, under any of its addresses', async () => {
    const propose = (key, repo = 'https://example.com/team/app.git') =>
      store.recipes.propose(key, { repo, keys: { setup: [key] }, inputs: '', explanation: '\0' });
    const [first, again, second] = [await propose('a'), await propose('a'), await propose('b')];
    const other = await propose('a', '/other');
    expect(again).toEqual(first);
    const approved = () => store.recipes.approvedFor('git@example.com:team/app');
    expect(await approved()).toBeUndefined();

    await Promise.all([first, second, other].map(({ id }) => store.recipes.decide(id, 'approved', 'admin')));
    const statuses = (await store.recipes.list({ repo: first.repo })).map(({ status }) => status);
    expect(statuses.sort()).toEqual(['approved', 'replaced']);
    await store.recipes.decide(second.id, 'approved', 'admin');
    expect(await approved()).toEqual({ setup: ['b'] });
    await store.recipes.remove(second.id);
    expect(await approved()).toBeUndefined();
    expect(await store.recipes.decide(second.id, 'approved', 'admin')).toBeUndefined();
    expect(await store.recipes.approvedFor('/other')).toEqual({ setup: ['a'] });
  });

  test('one task is open for an issue, and an id is never used again', async () => {
    const issue = { title: 'Crème brûlée & <b>', key: 'SHOP-7' };
    const starts = await Promise.all([
      create(issue),
      create({ key: 'shop-7', title: issue.title }, '/repo/'),
      create(issue),
    ]);
    const { id, progress } = starts[0].task;
    expect(id).toMatch(/^shop-7-creme-brulee-b-[0-9a-f]{6}$/);
    expect(starts.map(({ task }) => task.id)).toEqual([id, id, id]);
    expect(starts.filter(({ isNew }) => isNew)).toHaveLength(1);

    await store.tasks.project(id, 1, { ...progress, status: 'done', outcome: 'cancelled' }, []);
    expect((await create(issue)).task.id).toBe(`${id}-2`);
  });

  test('events have no gap and no double, and an old state never replaces a new one', async () => {
    const { id, progress } = (await create()).task;
    await Promise.all(['a', 'b', 'a', 'c'].map((key) => store.timeline.append(id, event(key))));
    await store.tasks.project(id, 1.7e12 + 1, { ...progress, stage: 'code' }, [event('d')]);
    await store.tasks.project(id, 1.7e12, { ...progress, stage: 'plan' }, [event('d'), event('e')]);

    const events = await store.timeline.list(id);
    expect(events.map((entry) => entry.id)).toEqual([1, 2, 3, 4, 5, 6]);
    expect(events.at(-1).data).toEqual({ text: '\0 😀' });
    expect((await store.tasks.get(id)).progress.stage).toBe('code');
  });

  test('a gate that is recorded again after its approval does not open again', async () => {
    const { id, progress } = (await create()).task;
    const record = async (version, status, type, key) => {
      await store.tasks.project(id, version, { ...progress, status }, [{ key, type, text: key }]);
      return (await store.tasks.get(id)).progress.status;
    };
    expect([
      await record(1, 'review', 'review-requested', 'gate 1'),
      await record(2, 'working', 'approved', 'approval'),
      await record(3, 'review', 'review-requested', 'gate 1'),
      await record(4, 'review', 'review-requested', 'gate 2'),
      await record(5, 'done', 'done', 'end'),
    ]).toEqual(['review', 'working', 'working', 'review', 'done']);
  });

  test('revision numbers go up, and a retry gets its own again', async () => {
    const { id } = (await create()).task;
    const contentBlob = await store.blobs.putJson([]);
    const add = (key) =>
      store.revisions.add(id, { key, kind: 'files', author: 'hula', summary: '', contentBlob });
    const [first, second, again] = await Promise.all([add('a'), add('b'), add('a')]);
    expect([first, second].sort()).toEqual([1, 2]);
    expect(again).toBe(first);
  });

  test('usage adds up', async () => {
    const { id } = (await create()).task;
    expect(await store.ledger.usageOf(id)).toEqual({ calls: 0, tokens: 0, cost: null, minutes: 0 });

    const call = { key: 'k', step: 'plan', model: 'm', promptBlob: 'p' };
    for (const cost of [0.1, 0.2])
      await store.ledger.openCall(id, call, { inputTokens: 10, outputTokens: 5, cost });
    await store.ledger.addWork(id, 30_000.5);
    expect(await store.ledger.usageOf(id)).toEqual({ calls: 2, tokens: 30, cost: 0.3, minutes: 0.5 });
  });

  test('the cost of a merge takes in the tasks that were not merged, however many read it at once', async () => {
    for (const steps of [3, 6, 6]) {
      const id = await addEndedTask(store, settings, steps, { repo: '/priced' });
      await store.ledger.openCall(
        id,
        { key: 'k', step: 'plan', model: 'm', promptBlob: 'p' },
        { inputTokens: 10, outputTokens: 0, cost: 0.1 },
      );
      await store.surveys.save(id, 'admin', { ratings: {}, answers: { benefits: 'Speed' } });
    }
    const reads = await Promise.all(
      [1, 2, 3].map(() => readInsights(store, { repo: '/priced', by: 'model' })),
    );
    for (const { groups, answers } of reads) {
      expect(groups).toMatchObject([{ name: 'm', tasks: 3, perMerge: { cost: 0.15, tokens: 15 } }]);
      expect(answers).toHaveLength(3);
    }
  });

  test("an ended task's transcript is pruned, but for what a revision or another task needs", async () => {
    const [ended, open] = [await addEndedTask(store, settings, 1), (await create()).task.id];
    const texts = ['own', 'shared', 'kept before', 'kept after'];
    await store.blobs.put('kept before');
    const hashes = await Promise.all(texts.map((text) => store.blobs.asTranscript(ended).put(text)));
    await store.blobs.asTranscript(open).put('shared');
    await store.blobs.put('kept after');
    const left = async () =>
      (await Promise.all(hashes.map((hash) => store.blobs.find(hash)))).filter(Boolean).map(String);

    await store.blobs.pruneTranscripts(new Date(Date.now() - 60_000));
    expect(await left()).toEqual(texts);
    await store.blobs.pruneTranscripts(new Date(Date.now() + 60_000));
    expect(await left()).toEqual(texts.slice(1));
  });

  test('no more work holds a slot at once than there are slots', async () => {
    let [running, most] = [0, 0];
    const work = async () => {
      most = Math.max(most, ++running);
      await expect.poll(() => most).toBeGreaterThan(1);
      await store.ping();
      running--;
    };
    await Promise.all(
      Array.from({ length: 6 }, async () => {
        const release = await new WorkClock().waitFor(() => store.modelSlots.take(2), {
          subject: 'a slot',
          patienceMs: 0,
        });
        await work().finally(release);
      }),
    );
    expect(most).toBe(2);
  });

  test('tasks that wait are listed by whose turn it is, the longest wait first', async () => {
    const waiting = [
      ['code', ['Admin'], 3],
      ['plan', [], 1],
      ['plan', ['administrators'], 2],
      ['pull-request', [], 4],
    ];
    const ids = [];
    for (const [stage, reviewers, waitingSince] of waiting) {
      const { id, progress } = (await create({}, '/turns', { reviewers })).task;
      await store.tasks.project(id, 1, { ...progress, stage, status: 'review', waitingSince }, []);
      ids.push(id);
    }

    const page = (turn, more) => store.tasks.list({ turn, order: 'longest-wait', limit: 1, ...more }, ADMIN);
    const first = await page('mine');
    const second = await page('mine', { cursor: first.nextCursor });
    expect([first.tasks[0].id, second.tasks[0].id, second.nextCursor]).toEqual([ids[1], ids[0], null]);
    expect((await page('others', { limit: 9 })).tasks.map(({ id }) => id)).toEqual([ids[2], ids[3]]);
    expect((await store.tasks.recentRepositories())[0]).toBe('/turns');
  });

  test('a question waits for its reviewers, and is not counted as a block', async () => {
    const add = async (code, reviewers) => {
      const { id, progress } = (await create({}, '/questions', { reviewers })).task;
      const blocked = { advice: '', reason: '{"code":"question"}', code };
      await store.tasks.project(id, 1, { ...progress, stage: 'code', status: 'blocked', blocked }, []);
      return id;
    };
    const [mine, others, stuck] = [
      await add('question', []),
      await add('question', ['x']),
      await add('budget', []),
    ];
    const ids = async (filter) =>
      (await store.tasks.list({ repo: '/questions', limit: 9, ...filter }, ADMIN)).tasks.map(({ id }) => id);

    expect(await ids({ turn: 'mine' })).toEqual([mine]);
    expect(await ids({ turn: 'others', question: 'true' })).toEqual([others]);
    expect(await ids({ status: 'blocked', question: 'false' })).toEqual([stuck]);
    expect(await store.tasks.countOpen()).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ state: 'question', stage: 'code', tasks: 2 }),
        expect.objectContaining({ state: 'blocked', stage: 'code', tasks: 1 }),
      ]),
    );
  });

  test.each(['longest-wait', 'priority'])('by %s, gates and questions page as one list', async (order) => {
    const [repo, ids] = [`/${order}`, []];
    const question = { status: 'blocked', blocked: { advice: '', reason: 'Which?', code: 'question' } };
    for (const waitingSince of [5, 4, 3, 2, 1]) {
      const { id, progress } = (await create({}, repo)).task;
      const waiting = waitingSince % 2 ? { status: 'review' } : question;
      await store.tasks.project(id, 1, { ...progress, stage: 'plan', waitingSince, ...waiting }, []);
      ids.unshift(id);
    }

    const page = (cursor) => store.tasks.list({ repo, turn: 'mine', order, limit: 3, cursor }, ADMIN);
    const first = await page();
    const second = await page(first.nextCursor);
    expect([...first.tasks, ...second.tasks].map(({ id }) => id)).toEqual(ids);
    expect(second.nextCursor).toBeNull();
  });

  test('a list by priority pages to the end, and a search finds words in any order', async () => {
    const ids = [];
    for (const priority of ['low', 'normal', 'urgent', 'normal'])
      ids.push((await create({ title: `Checkout ${ids.length} on Safari` }, '/order', { priority })).task.id);
    const list = (more) => store.tasks.list({ repo: '/order', order: 'priority', limit: 2, ...more });
    const first = await list({ search: 'safari  checkout' });
    const second = await list({ cursor: first.nextCursor });
    expect([...first.tasks, ...second.tasks].map(({ id }) => id)).toEqual([ids[2], ids[1], ids[3], ids[0]]);
    expect((await list({ search: 'checkout firefox' })).tasks).toEqual([]);
    await expect(list({ cursor: first.nextCursor, order: 'newest' })).rejects.toThrow('cursor:');
  });

  test('a call stands behind those of a higher priority, until they lapse or their task ends', async () => {
    const add = async (priority) => (await create({}, '/line', { priority })).task;
    const [low, early, late, urgent] = [await add('low'), await add(), await add(), await add('urgent')];
    const standing = ({ id }) => store.modelLine.standingOf(id, id);
    for (const { id } of [low, early, urgent]) await store.modelLine.stay(id, id, 60_000);
    expect(await Promise.all([urgent, early, late, low].map(standing))).toEqual([
      { ahead: 0, moreUrgent: 0 },
      { ahead: 1, moreUrgent: 1 },
      { ahead: 2, moreUrgent: 1 },
      { ahead: 2, moreUrgent: 2 },
    ]);
    expect(await store.modelSlots.take(2, 2)).toBeUndefined();

    await store.modelLine.stay(early.id, early.id, -1);
    await store.tasks.project(urgent.id, 1, { ...urgent.progress, status: 'done', outcome: 'cancelled' }, []);
    expect(await standing(low)).toEqual({ ahead: 0, moreUrgent: 0 });
    await store.modelLine.leave(low.id);
  });

  test('the queue fills only the free places, by priority and then age, however many ask at once', async () => {
    const open = await store.tasks.listOpen();
    const limit = open.filter(({ place }) => place).length + 1;
    const capped = { ...settings, config: { ...settings.config, limits: { tasksInProgress: limit } } };
    const add = async (priority, origin) => {
      const request = { repo: '/queue', issue: { title: randomUUID(), description: '' }, priority };
      return (await createTask(store, capped, request, { requester: 'admin', isVerified: true, ...origin }))
        .task;
    };
    const [first, low, old, young, urgent] = [
      await add('low'),
      await add('low'),
      await add(),
      await add(),
      await add('urgent'),
    ];
    const trial = await add('low', { id: 'eval_queue', evaluation: 'eval_a' });
    expect([first.place, low.place, trial.place]).toEqual(['offered', 'queued', null]);
    expect(await Promise.all([urgent, old, young, low].map(({ id }) => store.queue.positionOf(id)))).toEqual([
      1, 2, 3, 4,
    ]);
    expect([await store.queue.take(first.id), await store.queue.take(urgent.id)]).toEqual([true, false]);

    const admitted = async () => {
      await Promise.all([1, 2, 3, 4].map(() => store.queue.admit(limit)));
      return store.queue.listOffered();
    };
    const record = ({ id, progress }, changes) =>
      store.tasks.project(id, Date.now(), { ...progress, ...changes }, []);
    await record(first, { status: 'blocked' });
    expect(await admitted()).toEqual([]);
    await store.tasks.project(
      first.id,
      Date.now() + 1,
      { ...first.progress, pullRequest: { url: '', number: 1 } },
      [],
    );
    expect(await admitted()).toEqual([urgent.id]);
    await record(urgent, { status: 'done', outcome: 'cancelled' });
    expect(await admitted()).toEqual([old.id]);
    await store.queue.admit(null);
    expect(await store.queue.listOffered()).toHaveLength(3);
  });

  test('a lesson is proposed once, accepted only as it was seen, and belongs to every spelling of its repository', async () => {
    const { lessons } = store;
    const repo = 'https://example.com/team/app.git';
    const propose = () => lessons.propose(repo, 'taught', [{ text: 'No logs.', paths: [], source: SOURCE }]);
    await Promise.all([propose(), propose()]);
    const [{ id }] = (await lessons.list({ task: 'taught' })).lessons;
    expect(await lessons.inForce(repo)).toEqual([]);

    const results = await Promise.allSettled(
      ['A', 'B'].map((text) => lessons.edit(id, { version: 1, text }, 'jo')),
    );
    expect(results.map(({ reason }) => reason?.code).sort()).toEqual(['stale', undefined]);
    await expect(lessons.accept(id, { version: 1 }, 'al')).rejects.toMatchObject({ code: 'stale' });
    const { text } = await lessons.accept(id, { version: 2, paths: ['src'] }, 'al');
    await expect(lessons.reject(id, 'jo')).rejects.toMatchObject({ code: 'lesson-decided' });
    await propose();
    expect((await lessons.list({ repo })).total).toBe(1);
    expect(await lessons.inForce('git@example.com:team/app')).toEqual([{ id, text, paths: ['src'] }]);
    expect(await lessons.inForce('https://example.com/team/other')).toEqual([]);

    const { history } = await lessons.remove(id, 'jo');
    expect(history.map(({ action, actor }) => `${actor} ${action}`)).toEqual([
      'hula proposed',
      'jo edited',
      'al accepted',
      'jo removed',
    ]);
    expect(await lessons.inForce(repo)).toEqual([]);
  });

  test('a repository has a limited number of lessons and of proposals, however many come at once', async () => {
    const { lessons } = store;
    const many = Array.from({ length: 102 }, (_, index) => ({
      text: `Rule ${index}`,
      paths: [],
      source: SOURCE,
    }));
    expect(await lessons.propose('/full', 'many', many)).toEqual({ overLimit: 2 });
    const results = await Promise.allSettled(many.map((one) => lessons.add({ ...one, repo: '/full' }, 'al')));
    expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual([
      'too-many-lessons',
      'too-many-lessons',
    ]);

    const first = await lessons.list({ repo: '/full', limit: 150 });
    const rest = await lessons.list({ repo: '/full', before: first.lessons.at(-1).id });
    expect([first.total, rest.total, rest.lessons.length]).toEqual([200, 50, 50]);
  });

  test('lists page to the end, and a search is plain text in any case', async () => {
    for (const title of ['Äpfel 100%', 'Äpfel 1000', 'Äpfel 3']) await create({ title });
    const first = await store.tasks.list({ search: 'äPFEL', limit: 2 });
    const second = await store.tasks.list({ search: 'äPFEL', limit: 2, cursor: first.nextCursor });

    expect(new Set([...first.tasks, ...second.tasks].map(({ id }) => id)).size).toBe(3);
    expect(second.nextCursor).toBeNull();
    expect((await store.tasks.list({ search: 'pfel 100%', limit: 9 })).tasks).toHaveLength(1);
  });
}
