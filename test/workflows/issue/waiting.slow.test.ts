import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { scratchFolder, writeFiles } from '../../support/files.ts';
import { GREETER, httpError, neverAnswer } from '../../support/greeter.ts';
import { sparePort } from '../../support/ports.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

let hookPort;
const system = useSystem(async () => {
  hookPort = await sparePort();
  return { HULA_WORKER_SLOTS: '2', HOOK: `http://127.0.0.1:${hookPort}` };
});
afterEach(() => system.configure({}));

const CHECKED = { ...GREETER, '.hula.yml': 'checks: [{ name: test, run: "true" }]' };
const startMany = (count, request) => Promise.all(Array.from({ length: count }, () => system.start(request)));

function dripForEver(response) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const timer = setInterval(() => response.write(': keep-alive\n\n'), 50);
  response.on('close', () => clearInterval(timer));
}

test("tasks that wait for a slow model hold up no other task's checks or push", async () => {
  const other = await system.start({ repo: Repo.create(CHECKED), review: ['code'] });
  await other.atRest();
  system.configure({ limits: { modelCalls: 1 } });
  const stuck = await startMany(4, { script: { files: neverAnswer } });
  for (const task of stuck) await task.until({ base: expect.anything() });
  await expect.poll(() => stuck.flatMap((task) => task.requests())).toHaveLength(1);

  await other.decide('edit', { checks: ['test'] });
  expect((await other.decide('approve')).outcome).toBe('branched');
  for (const task of stuck) expect((await task.send('cancel')).body.outcome).toBe('cancelled');
});

test('tasks that wait for a shared set-up hold no slot, and spend neither tries nor minutes on it', async () => {
  system.configure({ tries: 1 });
  const signal = scratchFolder();
  const setup = `until [ -e ${join(signal, 'go')} ]; do sleep 0.1; done`;
  const repo = Repo.create({
    ...GREETER,
    '.hula.yml': JSON.stringify({ setup: [setup], checks: [{ name: 'test', run: 'true' }] }),
  });
  const tasks = await startMany(3, { repo, review: ['code'], files: ['src/greet.js'] });
  const findWaiting = async () => {
    const timelines = await Promise.all(tasks.map((task) => task.timeline()));
    return tasks.filter((_, index) => timelines[index].includes('Waiting for the set-up'));
  };
  await expect.poll(findWaiting).toHaveLength(2);
  const [waiting] = await findWaiting();
  const { usage } = await waiting.get();

  const other = await system.start({ repo: Repo.create(CHECKED), review: [] });
  expect(await other.atRest()).toMatchObject({ outcome: 'branched', code: { stopReason: 'passed' } });
  await expect
    .poll(async () => (await waiting.workflow.describe()).raw.pendingActivities[0].attempt)
    .toBeGreaterThan(2);
  expect((await waiting.get()).usage).toEqual(usage);

  writeFiles(signal, { go: '' });
  for (const task of tasks) expect((await task.atRest()).code.stopReason).toBe('passed');
});

test('a reply that only drips keep-alives is stopped when the minutes run out', async () => {
  const slow = await system.start({ script: { files: dripForEver }, budget: { minutes: 0.05 } });
  expect((await slow.atRest()).blocked).toMatchObject({
    code: 'budget',
    suggestedBudget: { minutes: expect.any(Number) },
  });
});

test('a step that outlasts the time limit of its kind blocks, and names the setting', async () => {
  system.configure({ timeLimits: { model: '2s' } });
  const task = await system.start({ script: { files: dripForEver } });
  expect((await task.atRest()).blocked).toMatchObject({
    code: 'step-timeout',
    advice: expect.stringContaining('timeLimits.model'),
  });
});

test('transient errors use up exactly the tries that the task has', async () => {
  system.configure({ tries: 3 });
  const task = await system.start({
    script: { files: httpError(503, { message: 'Busy' }, { 'retry-after-ms': '10' }) },
  });
  expect((await task.atRest()).blocked.code).toBe('model-unavailable');
  expect(task.requests()).toHaveLength(3);
});

test('a long history continues as new while notifications hang, and keeps its wake and the unsent ones', async () => {
  const received = [];
  let isDown = true;
  const hook = createServer((request, response) => {
    if (isDown) return void response.writeHead(429, { 'retry-after': '3000' }).end();
    request.on('data', (body) => received.push(JSON.parse(body).event)).on('end', () => response.end());
  });
  await once(hook.listen(hookPort, '127.0.0.1'), 'listening');
  onTestFinished(() => hook.close().closeAllConnections());
  system.configure({ notifications: [{ urlEnv: 'HOOK' }] });

  const task = await system.start();
  await expect.poll(() => task.timeline()).toContain('answered 429');
  const { runId } = await task.workflow.describe();
  while (!(await task.workflow.describe()).raw.workflowExecutionInfo.historySizeBytes.gt(5_000_000))
    await task.workflow.signal('revise', { revision: 1, feedback: 'x'.repeat(1_900_000) });

  isDown = false;
  task.repo.commit({ 'later.txt': '' });
  await task.send('wake');
  await task.until({ stage: 'files', status: 'review', base: { behind: 1 } });
  expect((await task.workflow.describe()).runId).not.toBe(runId);
  await expect.poll(() => received).toEqual(['review-requested']);
});
