import { afterAll, beforeAll, expect, test } from 'vitest';
import { calling, greet, resultsIn, shell, submit } from '../support/agent.ts';
import { neverAnswer } from '../support/greeter.ts';
import { startWorkerOnEmptyDisk } from '../support/processes.ts';
import { startPostgres } from '../support/servers.ts';
import { useSystem } from '../support/system.ts';

const STEPS = 250;
let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

const system = useSystem(() => ({
  HULA_SANDBOX: 'bubblewrap',
  HULA_DATABASE_URL: postgres.urlOf('postgres'),
}));

test(`a worker is killed at step 40 of ${STEPS}, another goes on with the same files, and history stays small`, {
  timeout: 900_000,
}, async () => {
  const stepAt = (number) =>
    number <= 45
      ? shell(`echo ${number} >> steps.txt; wc -l < steps.txt`)
      : ['search', { text: `needle ${number}` }];
  const code = Array.from({ length: STEPS - 1 }, (_, index) => calling(stepAt(index + 1)));
  code.push(calling(greet('Helo', 'Hello'), submit()));
  code.splice(39, 0, neverAnswer);

  system.configure({ strategies: { 'swe-agent': { steps: STEPS + 10 } } });
  await system.worker.stop();
  const first = startWorkerOnEmptyDisk(system);
  const task = await system.start({
    strategy: 'swe-agent',
    review: ['code'],
    script: { code },
    budget: { calls: 300 },
  });
  const isAtStep40 = async () =>
    task.requests('code').length === 40 || (await task.get()).status !== 'working';
  await expect.poll(isAtStep40, { timeout: 300_000, interval: 200 }).toBe(true);
  expect(task.requests('code'), await task.timeline()).toHaveLength(40);
  first.kill('SIGKILL');
  await first;
  startWorkerOnEmptyDisk(system);

  expect(await task.atLast()).toMatchObject({ status: 'review', code: { stopReason: 'passed' } });
  const requests = task.requests('code');
  expect(requests).toHaveLength(STEPS + 1);
  expect(requests[40].body).toEqual(requests[39].body);
  expect(resultsIn(requests[41]).at(-1)).toMatch(/code 0\.\n40\n/);
  expect((await task.get('/diff')).match(/^\+\d+$/gm)).toEqual(
    Array.from({ length: 45 }, (_, index) => `+${index + 1}`),
  );

  const sent = requests.map(({ body }) => JSON.stringify(body.messages).slice(0, -1));
  const extending = sent.filter((prompt, index) => prompt.startsWith(sent[index - 1]));
  expect(extending.length).toBeGreaterThan(STEPS * 0.9);

  const { events } = await task.workflow.fetchHistory();
  const children = events.flatMap(
    (event) => event.childWorkflowExecutionStartedEventAttributes?.workflowExecution.workflowId ?? [],
  );
  const runs = await Promise.all(
    [task.id, ...children].map((id) => system.temporal.workflow.getHandle(id).describe()),
  );
  const largest = (field) => Math.max(...runs.map((run) => run[field]));
  console.log(
    `${runs.length} workflows; the largest has ${largest('historyLength')} events and ${largest('historySize')} bytes`,
  );
  // Temporal's limits are 51,200 events and 50 MiB.
  expect(largest('historyLength')).toBeLessThan(1_000);
  expect(largest('historySize')).toBeLessThan(512 * 1024);
});
