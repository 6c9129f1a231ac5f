import { test } from 'vitest';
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
      .expect(RUNS.flatMap(([, all]) => all))
      .toEqual(
        context.expect.arrayContaining(around(...activities.filter((name) => name !== 'measureBase'))),
      );
  },
);
