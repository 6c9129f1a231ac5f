import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished, test } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { httpError } from '../support/greeter.ts';
import { Journey } from '../support/journey.ts';

const SEED = Number(process.env.CRASH_SEED ?? 1);
const TASKS = 20;
const BLOWS = 30;

/** The seed fixes the blows and their order. Where they land is up to the machine. */
function dice(seed) {
  let state = seed * 7_919;
  return (choices) => {
    state = (state * 48_271) % 2_147_483_647;
    return choices[state % choices.length];
  };
}

test(`${TASKS} tasks survive ${BLOWS} random kills and outages, among unruly signals (seed ${SEED})`, async () => {
  const cluster = await Cluster.start({ apis: 2, workers: 3 });
  onTestFinished(() => cluster.stop());
  const [pick, pickSignal] = [dice(SEED), dice(SEED + 1)];
  const blows = {
    worker: () => pick(cluster.workers).kill(),
    api: () => pick(cluster.apis).kill(),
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
  const travels = [];
  for (let blow = 0; blow < BLOWS; blow++) {
    if (journeys.length < TASKS) {
      const journey = await Journey.start(cluster, { strategy: pick(['hula', 'swe-agent', 'agent']) });
      journeys.push(journey);
      travels.push(
        journey.travel(
          async (task) =>
            void (task.stage !== 'pull-request' && task.status === 'review' && (await pester(journey, task))),
        ),
      );
    }
    await sleep(pick([1_000, 3_000, 5_000]));
    await blows[pick(['worker', 'worker', 'worker', 'api', 'temporal', 'database', 'model'])]();
  }

  await Promise.all(travels);
  for (const journey of journeys) await journey.expectUndisturbedStory();
});
