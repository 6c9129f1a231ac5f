import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { httpError } from '../support/greeter.ts';
import { Journey } from '../support/journey.ts';

const SEED = Number(process.env.CRASH_SEED ?? 1);
const KILLS = Number(process.env.CRASH_KILLS ?? 30);
const TASKS_AT_ONCE = 20;
// Temporal alone may wait ten minutes for a workflow task that has timed out many times.
const TIME_TO_END_MS = 900_000;

/** The seed fixes the blows and their order. Where they land is up to the machine. */
function dice(seed) {
  let state = seed * 7_919;
  return (choices) => {
    state = (state * 48_271) % 2_147_483_647;
    return choices[state % choices.length];
  };
}

/** A process that is still starting has no work to lose. */
async function killAtWork(part) {
  await expect.poll(() => part.isReady || part.log.slice(-2_000)).toBe(true);
  await part.kill();
}

test(`tasks survive ${KILLS} random kills, among outages and unruly signals (seed ${SEED})`, {
  timeout: 1_200_000 + KILLS * 10_000,
}, async () => {
  const cluster = await Cluster.start({ apis: 2, workers: 3 });
  onTestFinished(() => cluster.stop());
  const [pick, pickSignal] = [dice(SEED), dice(SEED + 1)];
  const blows = {
    worker: () => killAtWork(pick(cluster.workers)),
    api: () => killAtWork(pick(cluster.apis)),
    temporal: () => cluster.crashTemporal(),
    database: () => cluster.postgres.crash(),
    async model() {
      const outage = pick([
        httpError(503, { message: 'Overloaded' }),
        httpError(429, { message: 'Slow down' }),
        (response) => response.destroy(),
      ]);
      cluster.intercept = () => outage;
      await sleep(3_000);
      cluster.intercept = () => undefined;
    },
  };

  function pester(journey, { stage, revision, code }) {
    const signal = (name, payload) => journey.workflow.signal(name, payload).catch(() => {});
    const approveMany = (id) => {
      if (stage === 'code') journey.approvedTrees.push(code.tree);
      return Promise.all([1, 2, 3].map(() => signal('approve', { revision, id })));
    };
    return pickSignal([
      () => approveMany(undefined),
      () => approveMany(`repeated-${revision}`),
      () =>
        Promise.all([
          signal('approve', { revision: revision - 1 }),
          signal('revise', { revision: revision - 1 }),
        ]),
      () =>
        Promise.all([
          signal('approve', 'yes'),
          signal('edit', { revision, patch: 7 }),
          signal('merge', null),
        ]),
    ])();
  }

  const journeys = [];
  async function runTask(strategy) {
    const journey = await Journey.start(cluster, { strategy });
    journeys.push(journey);
    await journey.travel(
      async (task) =>
        void (task.stage !== 'pull-request' && task.status === 'review' && (await pester(journey, task))),
    );
  }

  const dealt = { worker: 0, api: 0, temporal: 0, database: 0, model: 0 };
  const tasks = [];
  let ended = 0;
  for (let kills = 0; kills < KILLS; ) {
    const strategy = pick(['hula', 'swe-agent', 'agent']);
    if (tasks.length - ended < TASKS_AT_ONCE) tasks.push(runTask(strategy).finally(() => ended++));
    await sleep(pick([300, 1_000, 2_500]));
    const target = pick(['worker', 'worker', 'worker', 'api', 'temporal', 'database', 'model']);
    await blows[target]();
    dealt[target]++;
    if (target !== 'model' && ++kills % 100 === 0) console.log(`${kills} kills, ${ended} tasks ended`);
  }
  console.log(dealt, `${ended} of ${tasks.length} tasks ended before the last kill`);

  // A long run is too costly to end at its first fault, or to wait for ever for a task that is stuck.
  await Promise.race([Promise.allSettled(tasks), sleep(TIME_TO_END_MS, undefined, { ref: false })]);
  expect(journeys).toHaveLength(tasks.length);
  const check = async (journey) => {
    expect((await journey.ask()).status).toBe('done');
    await journey.expectUndisturbedStory();
  };
  const faults = [];
  for (const journey of journeys) {
    await check(journey).catch(async (error) => {
      const { events } = await journey.ask('/events');
      console.error(journey.id, error, events.map(({ at, text }) => `${at} ${text}`).join('\n'));
      faults.push(`${journey.id}: ${error.message}`);
    });
  }
  expect(faults).toEqual([]);
});
