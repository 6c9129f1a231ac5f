import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder, writeFiles } from '../../support/files.ts';
import { GREETER } from '../../support/greeter.ts';
import { hula } from '../../support/processes.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem(() => ({ HULA_WORKER_SLOTS: '9' }));

/** A repository whose set-up waits for `release`, and whose commands write down each of their runs. */
function slowRepo({ exitCode = 0 } = {}) {
  const folder = scratchFolder({ log: '' });
  const log = (word) => `echo ${word} >> ${join(folder, 'log')}`;
  const wait = `until [ -e ${join(folder, 'go')} ]; do sleep 0.05; done`;
  const config = {
    setup: [`nice > ${join(folder, 'nice')}; ${log('setup')}; ${wait}; exit ${exitCode}`],
    checks: [
      {
        name: 'lint',
        run: `${log('$(grep -o "Hel*o" src/greet.js)')}; echo "README.md:1:1: error: old"; false`,
      },
    ],
  };
  return {
    repo: Repo.create({ ...GREETER, '.hula.yml': JSON.stringify(config) }),
    runs: () => readFileSync(join(folder, 'log'), 'utf8').split('\n').filter(Boolean),
    niceness: () => Number(readFileSync(join(folder, 'nice'), 'utf8')),
    release: () => writeFiles(folder, { go: '' }),
  };
}

const pendingOf = async (task) => (await task.workflow.describe()).raw.pendingActivities;

async function warmUpsOf(task) {
  const { events } = await task.workflow.fetchHistory();
  return events.filter((event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'warmUp');
}

test("the set-up and the base's checks run once while people read, at no cost, and the code stage reuses them", async () => {
  const { repo, runs, niceness, release } = slowRepo();
  const first = await system.start({ repo });
  await expect.poll(runs).toEqual(['setup']);
  expect(niceness()).toBe(19);
  const second = await system.start({ repo });
  await expect.poll(async () => (await pendingOf(second))[0]?.lastFailure?.message).toContain('warm-up');

  const { usage } = await first.decide('approve');
  release();
  await Promise.all([first.idle(), second.idle()]);
  expect(runs()).toEqual(['setup', 'Helo']);
  expect(await first.get()).toMatchObject({ stage: 'plan', status: 'review', usage });
  expect(await first.timeline()).toContain('In the background: Checking the base: lint');

  expect((await first.decide('approve')).stage).toBe('code');
  expect(runs()).toEqual(['setup', 'Helo', 'Hello']);
});

test('a task that gets ahead of its warm-up says what it waits for', async () => {
  const { repo, runs, release } = slowRepo();
  const task = await system.start({ repo, review: ['plan', 'code'] });
  await expect.poll(runs).toEqual(['setup']);
  await task.send('approve', { revision: (await task.atRest()).revision });
  await expect.poll(() => task.timeline()).toContain('Waiting for the set-up');
  expect((await hula(['show', task.id], system.env)).stdout).toMatch(/^Waiting for the set-up.*…$/m);

  release();
  expect((await task.atRest()).stage).toBe('code');
  expect(runs().filter((run) => run === 'setup')).toHaveLength(1);
});

test('a cancelled task stops its warm-up, and another task takes it over', async () => {
  const { repo, runs, release } = slowRepo({ exitCode: 1 });
  const first = await system.start({ repo });
  await expect.poll(runs).toEqual(['setup']);
  const second = await system.start({ repo });
  await first.decide('cancel');
  await expect.poll(runs).toEqual(['setup', 'setup']);

  // A set-up that fails blocks nothing, and is not tried by each task.
  release();
  expect(await second.idle()).toMatchObject({ stage: 'files', status: 'review', blocked: null });
  expect(await second.timeline()).toContain('In the background: Set-up failed');
  const third = await system.start({ repo });
  await expect.poll(() => warmUpsOf(third)).toHaveLength(1);
  await third.idle();
  expect(runs()).toEqual(['setup', 'setup']);
});

test('files that need another set-up replace the warm-up', async () => {
  const folder = scratchFolder();
  const project = (name) => ({
    [`${name}/index.js`]: '',
    [`${name}/own/package.json`]: '{ "name": "own" }',
    [`${name}/package.json`]: JSON.stringify({
      name,
      dependencies: { own: 'file:own' },
      scripts: {
        test: 'true',
        preinstall: `touch ${join(folder, name)}; ${name === 'api' ? 'sleep 600' : 'true'}`,
      },
    }),
  });
  const task = await system.start({
    repo: Repo.create({ ...project('api'), ...project('ui') }),
    files: ['api/index.js'],
  });
  await expect.poll(() => existsSync(join(folder, 'api'))).toBe(true);
  expect(existsSync(join(folder, 'ui'))).toBe(false);

  await task.decide('edit', { files: [{ path: 'ui/index.js' }] });
  await expect.poll(() => existsSync(join(folder, 'ui'))).toBe(true);
  await task.decide('cancel');
});

test('a warm-up starts again in the next run of a long history', async () => {
  const { repo, runs, release } = slowRepo();
  const task = await system.start({ repo });
  await expect.poll(runs).toEqual(['setup']);
  const { runId } = await task.workflow.describe();
  while (!(await task.workflow.describe()).raw.workflowExecutionInfo.historySizeBytes.gt(5_000_000))
    await task.workflow.signal('revise', { revision: 1, feedback: 'x'.repeat(1_900_000) });
  await task.send('wake');
  await expect.poll(runs).toEqual(['setup', 'setup']);
  expect((await task.workflow.describe()).runId).not.toBe(runId);

  release();
  await expect.poll(runs).toEqual(['setup', 'setup', 'Helo']);
});

test('tests that need no set-up run early too', async () => {
  const repo = Repo.create({ ...GREETER, '.hula.yml': 'checks: [{ name: test, run: "true" }]' });
  const task = await system.start({ repo });
  await expect.poll(() => task.timeline()).toContain('In the background: Checking the base: test');
});

test('there is none without a set-up or tests, or without a gate before the code', async () => {
  const { repo, release } = slowRepo();
  release();
  const plain = Repo.create({ ...GREETER, '.hula.yml': 'checks: [{ name: lint, run: "true" }]' });
  for (const request of [{}, { repo: plain }, { repo, review: ['code'] }]) {
    const task = await system.start(request);
    await task.idle();
    expect(await warmUpsOf(task)).toEqual([]);
  }
});
