import { readdirSync } from 'node:fs';
import { test } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { GREETER } from '../support/greeter.ts';
import { Journey } from '../support/journey.ts';
import { crashAt } from './points.ts';

const around = (...activities) => activities.flatMap((name) => [`before ${name}`, `after ${name}`]);

// A death costs ten seconds of waiting, so the points are shared out among runs that wait side by side.
const RUNS = [
  ['hula', ['before recordProgress']],
  ['hula', ['after recordProgress']],
  ['hula', around('openTask', 'saveRevision', 'prepareRepository', 'localizeFiles', 'generatePlan')],
  ['hula', around('generateCode', 'runChecks', 'proveChange')],
  ['hula', around('pushBranch', 'openPullRequest', 'checkPullRequest', 'catchUp', 'pushRevision')],
  ['hula', around('announce', 'isBaseCurrent')],
  ['swe-agent', around('briefAgent', 'chooseAction', 'takeAction')],
];

const WARM_UP = around('warmUp');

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
      .expect([...RUNS.flatMap(([, all]) => all), ...WARM_UP])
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
