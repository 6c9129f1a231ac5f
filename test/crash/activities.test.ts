import { readdirSync } from 'node:fs';
import { test } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { GREETER, THE_ANSWER } from '../support/greeter.ts';
import { Journey } from '../support/journey.ts';
import { proposing } from '../support/lessons.ts';
import { UNUSUAL } from '../support/unusual-repo.ts';
import { around, crashAt, deathsIn } from './points.ts';

// A death costs ten seconds of waiting, so the points are shared out among runs that wait side by side.
const RUNS = [
  ['hula', ['before recordProgress']],
  ['hula', ['after recordProgress']],
  ['hula', around('openTask', 'saveRevision', 'prepareRepository', 'localizeFiles', 'generatePlan')],
  ['hula', around('generateCode', 'runChecks', 'proveChange', 'testHunks')],
  ['hula', around('pushBranch', 'openPullRequest', 'checkPullRequest', 'catchUp', 'pushRevision')],
  ['hula', around('announce', 'isBaseCurrent')],
  ['swe-agent', around('briefAgent', 'chooseAction', 'takeAction')],
  ['agent', around('briefAgent', 'testBase')],
  ['agent', around('chooseAction')],
  ['agent', around('takeAction')],
];

const WARM_UP = around('warmUp');
const LESSONS = around('proposeLessons');
const SETTING_UP = around('diagnoseSetup', 'concludeSetup');

test.concurrent.for(RUNS)(
  '%s survives a kill and a wiped disk at %j',
  async ([strategy, points], context) => {
    const { journey, deaths } = await crashAt(context, points, strategy);
    console.log(`${deaths.length} kills: ${points.join(', ')}`);

    const { events } = await journey.workflow.fetchHistory();
    const activities = events.flatMap(
      (event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? [],
    );
    // measureBase only reads, and runs only if the remote is slow or the base has moved.
    context
      .expect([...RUNS.flatMap(([, all]) => all), ...WARM_UP, ...SETTING_UP, ...LESSONS])
      .toEqual(
        context.expect.arrayContaining(around(...activities.filter((name) => name !== 'measureBase'))),
      );
  },
);

test.concurrent('a warm-up survives a kill and a wiped disk', async ({ expect, onTestFinished }) => {
  const cluster = await Cluster.start({ crashAt: WARM_UP.join('|') });
  onTestFinished(() => cluster.stop());
  const config = 'setup: [touch installed]\nchecks: [{ name: test, run: test -e installed }]';
  const journey = await Journey.start(cluster, { strategy: 'hula' }, { ...GREETER, '.hula.yml': config });

  // The first gate waits, or the task could finish before its warm-up does.
  await expect.poll(() => readdirSync(cluster.crashLog), { timeout: 120_000 }).toHaveLength(WARM_UP.length);
  await journey.travel();
  await journey.expectUndisturbedStory();
});

test.concurrent('setting up survives kills, and proposes one recipe', async ({ expect, onTestFinished }) => {
  const points = [...SETTING_UP, 'after takeAction'];
  const cluster = await Cluster.start({ crashAt: points.join('|') });
  onTestFinished(() => cluster.stop());
  const journey = await Journey.start(cluster, { strategy: 'agent' }, UNUSUAL);
  await journey.travel();
  await journey.expectUndisturbedStory();

  expect(new Set(deathsIn(cluster))).toEqual(new Set(points));
  expect(journey.requests().filter(({ step }) => step === 'setup')).toHaveLength(1);
  expect((await cluster.request('/recipes')).recipes).toMatchObject([
    { status: 'proposed', task: journey.id },
  ]);
});

test.concurrent('proposing lessons survives kills, with one call and one proposal', async ({
  expect,
  onTestFinished,
}) => {
  const cluster = await Cluster.start({ crashAt: LESSONS.join('|') });
  onTestFinished(() => cluster.stop());
  cluster.intercept = ({ step }) =>
    step === 'lessons' ? proposing({ source: 1, text: 'Say more.' }) : undefined;
  const journey = await Journey.start(cluster, { strategy: 'hula' });
  await journey.travel();
  await journey.expectUndisturbedStory();

  expect(new Set(deathsIn(cluster))).toEqual(new Set(LESSONS));
  expect(journey.requests().filter(({ step }) => step === 'lessons')).toHaveLength(1);
  expect((await cluster.request('/lessons')).lessons).toMatchObject([
    { status: 'proposed', task: journey.id, source: { quote: 'Say more in the README.' } },
  ]);
  const { events } = await journey.ask('/events');
  expect(events.filter(({ text }) => text.includes('lesson'))).toHaveLength(1);
});

test.concurrent('a question outlives a kill of every process, and its answer goes into the same conversation', async ({
  expect,
  onTestFinished,
}) => {
  const cluster = await Cluster.start();
  onTestFinished(() => cluster.stop());
  const journey = await Journey.start(cluster, { strategy: 'agent' });
  const { blocked } = await journey.travel((task) => task.blocked?.code === 'question');

  await Promise.all([...cluster.workers, ...cluster.apis].map((part) => part.kill()));
  await cluster.crashTemporal();
  await cluster.postgres.crash();
  expect((await journey.ask()).blocked).toEqual(blocked);
  expect(journey.requests()).toHaveLength(1);
  // A question that is answered first is never posted.
  const posted = () => journey.issue.comments.filter(({ body }) => body.includes(blocked.reason));
  await expect.poll(posted).toHaveLength(1);

  await journey.travel();
  await journey.expectUndisturbedStory();
  const [asking, answered] = journey.requests().map(({ body }) => body.messages);
  expect(answered.slice(0, asking.length)).toEqual(asking);
  expect(answered.at(-1).content).toContain(THE_ANSWER);
  expect(posted()).toHaveLength(1);
});

test.concurrent("the answer to a reviewer's question survives kills, with one call", async ({
  expect,
  onTestFinished,
}) => {
  const points = around('explainRevision');
  const cluster = await Cluster.start({ crashAt: points.join('|') });
  onTestFinished(() => cluster.stop());
  const journey = await Journey.start(cluster, { strategy: 'hula' });
  const { revision } = await journey.travel((task) => task.status === 'review');
  await journey.ask('/ask', { id: 'why', revision, text: 'Why?' });

  await expect
    .poll(() => journey.ask('/explanations'), { timeout: 120_000 })
    .toMatchObject({ explanations: [{ answer: 'It is spelt so.' }] });
  expect(new Set(deathsIn(cluster))).toEqual(new Set(points));
  expect(journey.requests().filter(({ step }) => step === 'ask')).toHaveLength(1);
});
