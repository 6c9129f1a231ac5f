import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { Journey } from '../support/journey.ts';

let cluster;
beforeAll(async () => {
  cluster = await Cluster.start();
});
afterAll(() => cluster.stop());

test.each([
  ['the API', () => cluster.apis[0].kill()],
  ['Temporal', () => cluster.crashTemporal()],
  ['the database', () => cluster.postgres.crash()],
])(
  'a task survives kills of %s in each model call, at each gate and as each decision is sent',
  async (_part, kill) => {
    let killing = Promise.resolve();
    const killInTurn = () => {
      killing = killing.then(kill).then(() => {});
      return killing;
    };
    const seen = new Set();
    const isNew = (moment) => !seen.has(moment) && seen.add(moment);
    cluster.intercept = ({ step, prompt }) =>
      void (isNew(step + prompt.includes('Say more')) && killInTurn());

    const journey = await Journey.start(cluster);
    await journey.travel(async ({ stage, revision }) => {
      if (!isNew(`${stage} ${revision}`)) return;
      await killInTurn();
      killInTurn();
    });
    await killing;
    cluster.intercept = () => undefined;
    await journey.expectUndisturbedStory();
  },
);

async function resetBefore(journey, activity) {
  const { events } = await journey.workflow.fetchHistory();
  const scheduled = events
    .map((event) => event.activityTaskScheduledEventAttributes)
    .find((attributes) => attributes?.activityType.name === activity);
  await cluster.temporal.workflowService.resetWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: journey.id },
    workflowTaskFinishEventId: scheduled.workflowTaskCompletedEventId,
    requestId: randomUUID(),
  });
}

test.each(['generatePlan', 'runChecks', 'pushBranch', 'openPullRequest'])(
  'a task whose pull request is open keeps it through a reset to %s',
  async (activity) => {
    const journey = await Journey.start(cluster);
    await journey.travel(({ stage }) => stage === 'pull-request');
    const { length } = (await journey.ask('/events')).events;
    await resetBefore(journey, activity);
    await expect.poll(async () => (await journey.ask('/events')).events.length).toBeGreaterThan(length);
    await journey.travel();
    await journey.expectPromisesKept();
  },
);

test('a task that is terminated in a model call ends as cancelled, and publishes nothing', async () => {
  const journey = await Journey.start(cluster);
  cluster.intercept = async ({ step }) => void (step === 'code' && (await journey.workflow.terminate()));
  expect(await journey.travel()).toMatchObject({ outcome: 'cancelled', branch: null });
  expect(journey.remote.branches()).toEqual(['main']);
  cluster.intercept = () => undefined;
});
