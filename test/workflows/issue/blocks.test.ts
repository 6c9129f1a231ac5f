import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { writeFiles } from '../../support/files.ts';
import { ANSWERS, GREETER, httpError, PLAN } from '../../support/greeter.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();
afterEach(() => system.configure({}));

test('with no model the files come from search, the task then says what to set, and .env needs no restart', async () => {
  const url = system.env.OPENAI_BASE_URL;
  onTestFinished(() => {
    system.env.OPENAI_BASE_URL = url;
  });
  system.env.OPENAI_BASE_URL = undefined;
  const task = await system.start();
  expect((await task.atRest()).files[0]).toEqual({
    path: 'src/greet.js',
    reason: expect.stringContaining('Helo'),
  });
  expect((await task.decide('approve')).blocked).toMatchObject({
    code: 'no-model',
    advice: expect.stringContaining('OPENAI_API_KEY'),
  });

  writeFiles(system.home, { '.env': `OPENAI_BASE_URL=${url}\n` });
  expect(await task.decide('resume')).toMatchObject({
    stage: 'plan',
    status: 'review',
    blocked: null,
    usage: { calls: 1 },
  });
});

describe('the repository is looked at before any model call', () => {
  test('an empty one', async () => {
    const task = await system.start({ repo: Repo.create() });
    expect(await task.atRest()).toMatchObject({ blocked: { code: 'repo-empty' }, usage: { calls: 0 } });
    task.repo.commit(GREETER);
    expect((await task.decide('resume')).status).toBe('review');
  });

  test('a base that does not exist', async () => {
    const task = await system.start({ base: 'develop' });
    expect(await task.atRest()).toMatchObject({ blocked: { code: 'base-not-found' }, usage: { calls: 0 } });
    expect(await task.decide('edit', { base: 'main' })).toMatchObject({ stage: 'files', status: 'review' });
  });
});

describe('the model server', () => {
  test('a rate limit is waited out, and counted', async () => {
    const task = await system.start({
      script: { files: [httpError(429, { message: 'Slow' }, { 'retry-after-ms': '50' }), ANSWERS.files] },
    });
    expect(await task.atRest()).toMatchObject({ status: 'review', usage: { calls: 2 } });
  });

  test('an outage blocks once the tries run out', async () => {
    system.configure({ tries: 2 });
    const outage = httpError(503, { message: 'Down for lunch' });
    const task = await system.start({ script: { files: [outage, outage, ANSWERS.files] } });
    expect((await task.atRest()).blocked).toMatchObject({
      code: 'model-unavailable',
      reason: expect.stringContaining('lunch'),
    });
    expect((await task.decide('resume')).status).toBe('review');
  });

  test('a wrong key blocks at once, is written down nowhere, and another model can take over', async () => {
    system.env.OPENAI_API_KEY = 'sk-very-secret';
    const task = await system.start({
      script: { files: [httpError(401, { message: 'Wrong key sk-very-secret' }), ANSWERS.files] },
    });
    const blocked = await task.atRest();
    expect(blocked).toMatchObject({ blocked: { code: 'model-auth' }, usage: { calls: 1 } });

    expect((await task.decide('resume', { model: 'other' })).status).toBe('review');
    expect(system.requests.at(-1).body.model).toBe('other');
    const history = await task.historyText();
    expect(JSON.stringify([blocked, await task.events()]) + history).not.toContain('sk-very-secret');
    expect(history).toContain('Wrong key [secret]');
  });

  test('a reply that is cut off is not applied, though it holds a whole edit', async () => {
    const task = await system.start({
      review: ['code'],
      script: { code: [{ text: ANSWERS.code, finishReason: 'length' }, ANSWERS.code] },
    });
    expect(await task.atRest()).toMatchObject({ stage: 'code', status: 'review', usage: { calls: 4 } });
    expect(task.prompts('code')[1]).toContain('Answer more briefly');
  });

  test('a refusal blocks', async () => {
    const task = await system.start({ script: { files: { text: '', finishReason: 'content_filter' } } });
    expect((await task.atRest()).blocked.code).toBe('model-refused');
  });

  test('unusable replies are asked for three times and never replayed, and then a person can do the stage', async () => {
    const task = await system.start({
      review: ['plan'],
      script: { plan: ['', 'Gibberish of mine', '{"summary": 1}'] },
    });
    expect(await task.atRest()).toMatchObject({ blocked: { code: 'model-unusable' }, usage: { calls: 4 } });
    expect(task.prompts('plan')[2]).toContain('no readable JSON');
    expect(task.prompts('plan')[2]).not.toContain('Gibberish');
    expect(await task.decide('edit', { plan: PLAN })).toMatchObject({ status: 'review', blocked: null });
  });

  test('a file that does not exist is never shown as if it did', async () => {
    const madeUp = JSON.stringify({
      ...PLAN,
      steps: [{ path: 'src/ghost.js', action: 'modify', change: 'x' }],
    });
    const script = { files: '{"files": ["src/ghost.js", "src/greet.js"]}', plan: [madeUp, ANSWERS.plan] };
    const task = await system.start({ review: ['plan'], script });
    expect(await task.atRest()).toMatchObject({ files: [{ path: 'src/greet.js' }], plan: PLAN });
    expect(task.prompts('plan')[1]).toContain('Cannot modify src/ghost.js');
  });

  const helpers = Array.from(
    { length: 600 },
    (_, index) => `function greet${index}(name) { return ${index}; }\n`,
  ).join('');
  test.each([
    [
      'says that the prompt is too long',
      httpError(400, { message: "This model's maximum context length is 4096 tokens" }),
      '4096',
    ],
    ['drops part of the prompt in silence', { text: ANSWERS.plan, promptTokens: 4096 }, 'in silence'],
  ])('one that %s gets smaller prompts from then on', async (_name, first, words) => {
    const repo = Repo.create({ 'src/greet.js': helpers + GREETER['src/greet.js'] });
    const task = await system.start({ review: ['code'], repo, script: { plan: [first, ANSWERS.plan] } });
    expect((await task.atRest()).stage).toBe('code');

    const [whole, ...later] = task.prompts().slice(1);
    expect(whole.length).toBeGreaterThan(25_000);
    expect(later).toHaveLength(2);
    for (const prompt of later) {
      expect(prompt.length).toBeLessThan(4096 * 3);
      expect(prompt).toContain("return 'Helo '");
    }
    expect(await task.timeline()).toContain(words);
  });

  test('one for which no prompt is small enough blocks', async () => {
    const task = await system.start({ script: { files: httpError(400, { message: 'prompt is too long' }) } });
    expect((await task.atRest()).blocked.code).toBe('model-window');
  });
});

test.each([
  ['tokens', 10, 100_000],
  ['minutes', 0.00001, 60],
  ['cost', 0.00001, 5],
])('a budget in %s blocks until it is raised', async (name, low, high) => {
  system.configure({ models: { scripted: { price: { input: 1, output: 2 } } } });
  const task = await system.start({ budget: { [name]: low } });
  expect(await task.atRest()).toMatchObject({
    blocked: { code: 'budget', advice: expect.stringContaining(name) },
    usage: { calls: 0 },
  });

  const resumed = await task.decide('resume', { budget: { [name]: high } });
  expect(resumed).toMatchObject({ status: 'review', budget: { [name]: high } });
  expect(resumed.usage[name]).toBeGreaterThan(0);
});

test("the model's time counts as work, and the wait for one of its slots does not", async () => {
  const HOUR = 3_600_000;
  let ahead = 0;
  const now = performance.now.bind(performance);
  const take = system.store.modelSlots.take.bind(system.store.modelSlots);
  onTestFinished(() => vi.restoreAllMocks());
  vi.spyOn(performance, 'now').mockImplementation(() => now() + ahead);
  vi.spyOn(system.store.modelSlots, 'take').mockImplementation((...parameters) => {
    ahead += 5 * HOUR;
    return take(...parameters);
  });
  const slowAnswer = () => {
    ahead += HOUR;
    return ANSWERS.files;
  };

  system.configure({ limits: { modelCalls: 1 } });
  const task = await system.start({ script: { files: { from: slowAnswer } } });
  const { usage } = await task.until({ status: 'review' });
  expect(ahead).toBe(6 * HOUR);
  expect(Math.round(usage.minutes / 60)).toBe(1);
});

test('files that were given outlast a fixed base, and a mistyped check is named', async () => {
  const repo = Repo.create({ ...GREETER, '.hula.yml': 'checks: [{ name: test, run: "true" }]' });
  const task = await system.start({
    repo,
    base: 'mian',
    files: ['src/greet.js'],
    checks: ['tset'],
    review: ['code'],
  });
  expect(await task.decide('edit', { base: 'main' })).toMatchObject({ stage: 'code', status: 'review' });
  expect(task.requests('files')).toEqual([]);
  expect(await task.timeline()).toContain('No check named tset applies to this change. There are: test.');
});

test('settings that break while a task runs block it, with the line', async () => {
  const task = await system.start();
  await task.atRest();
  writeFiles(system.home, { 'hula.yml': 'tires: 3\n' });
  expect((await task.decide('approve')).blocked).toMatchObject({
    code: 'settings',
    reason: expect.stringContaining('line 1: tires'),
  });
});
