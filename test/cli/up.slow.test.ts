import { createServer } from 'node:net';
import { Client, Connection } from '@temporalio/client';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { startScriptedModel } from '../../examples/scripted-model.ts';
import { listen } from '../../lib/system/ports.ts';
import { cleanEnv, programFolder, scratchFolder, writeFiles } from '../support/files.ts';
import { ANSWERS, GREETER, neverAnswer } from '../support/greeter.ts';
import { sparePort } from '../support/ports.ts';
import { descendantsOf, hula, stillRunning, up } from '../support/processes.ts';
import { Repo } from '../support/repo.ts';

const steps = [];
let model;
let service;

beforeAll(async () => {
  const isFirstPlan = (step) => step === 'plan' && !steps.includes('plan');
  model = await startScriptedModel(({ step }) => {
    const answer = isFirstPlan(step) ? neverAnswer : ANSWERS[step];
    steps.push(step);
    return answer;
  });
});
afterAll(() => Promise.all([model.stop(), service?.stop()]));

function environment(extra = {}) {
  return cleanEnv(scratchFolder(), { HULA_TEMPORAL_CLI: inject('temporalCli'), ...extra });
}

async function killPart(words) {
  const part = (await descendantsOf(service.pid)).findLast(({ command }) => command.includes(words));
  process.kill(part.pid, 'SIGKILL');
}

test('a task goes on through kill -9 of every part, and Ctrl-C leaves nothing behind', {
  timeout: 240_000,
}, async () => {
  const env = environment({ OPENAI_BASE_URL: model.url, HULA_SANDBOX: 'none' });
  writeFiles(env.HOME, { 'hula.yml': 'strategy: hula' });
  for (const name of ['HULA_PORT', 'HULA_TEMPORAL_PORT', 'HULA_TEMPORAL_UI_PORT'])
    env[name] = String(await sparePort());
  const json = async (...args) => JSON.parse((await hula([...args, '--json'], env)).stdout || 'null');
  const repo = Repo.create(GREETER);

  service = await up(env);
  expect(service.output).toContain(service.temporalUiUrl);
  expect((await hula(['up'], env)).stderr).toContain(
    `already running on the data in ${env.HULA_HOME}, at ${service.url}`,
  );

  const { id } = await json('start', 'Fix the greeting', '--repo', repo.path);
  await json('approve', id, '--no-wait');
  await expect.poll(() => steps).toContain('plan');
  for (const part of ['main.js worker', 'main.js api', 'server start-dev']) await killPart(part);
  await expect
    .poll(() => json('show', id), { interval: 1_000 })
    .toMatchObject({ stage: 'plan', status: 'review' });

  // With its watchdog gone too, the Temporal server is left for the next start to find.
  const parts = await descendantsOf(service.pid);
  process.kill(service.pid, 'SIGSTOP');
  process.kill(parts.find(({ command }) => command.includes('watchdog')).pid, 'SIGKILL');
  process.kill(service.pid, 'SIGKILL');
  await service.child;
  service = await up(env);
  expect(await stillRunning(parts.map(({ pid }) => pid))).toEqual([]);

  for (const [revision, expected] of [
    [2, { stage: 'code', status: 'review' }],
    [3, { outcome: 'branched' }],
  ]) {
    await json('approve', id, '--revision', String(revision));
    await expect.poll(() => json('show', id), { interval: 500 }).toMatchObject(expected);
  }
  expect(steps).toEqual(['files', 'plan', 'plan', 'code']);
  expect(repo.branches()).toEqual([`hula/${id}`, 'main']);

  const connection = await Connection.connect({ address: service.temporalAddress });
  const { config } = await new Client({ connection }).workflowService.describeNamespace({
    namespace: 'default',
  });
  await connection.close();
  expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBe(365 * 86_400);

  const running = await descendantsOf(service.pid);
  expect((await service.stop()).exitCode).toBe(0);
  expect(await stillRunning(running.map(({ pid }) => pid))).toEqual([]);
});

test('busy default ports give way, the CLI follows, and start-up says what is missing', async () => {
  const squatters = [4852, 7233, 8233].map((port) =>
    createServer()
      .on('error', () => {})
      .listen(port, '127.0.0.1'),
  );
  const env = environment({ PATH: `${programFolder({ bwrap: 'exit 1' })}:${process.env.PATH}` });
  service = await up(env);

  expect(service.output.match(/Port \d+ is in use/g)).toHaveLength(3);
  expect(service.output).toMatch(/Model: none is configured.*OPENAI_API_KEY.*Sandbox: .*HULA_SANDBOX=none/s);
  expect((await hula(['list'], env)).stdout).toContain('No tasks.');
  expect(await (await fetch(service.temporalUiUrl)).text()).toContain('<html');

  const parts = await descendantsOf(service.pid);
  process.kill(service.pid, 'SIGKILL');
  await expect.poll(() => stillRunning(parts.map(({ pid }) => pid))).toEqual([]);
  for (const squatter of squatters) squatter.close();
});

test('a port that was asked for and is busy is an error', async () => {
  const squatter = createServer();
  const port = await listen(squatter, 0, '127.0.0.1');
  const { stderr } = await hula(['up'], environment({ HULA_PORT: String(port) }));
  squatter.close();
  expect(stderr).toBe(`error: HULA_PORT: port ${port} is in use.`);
});
