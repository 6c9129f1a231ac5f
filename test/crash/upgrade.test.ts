import { execa } from 'execa';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../lib/system/installation.ts';
import { Cluster } from '../support/cluster.ts';
import { scratchFolder } from '../support/files.ts';
import { neverAnswer } from '../support/greeter.ts';
import { Journey } from '../support/journey.ts';
import { Repo } from '../support/repo.ts';

const FORMAT_1 = '95d87c6';
let root;

beforeAll(async () => {
  root = scratchFolder();
  await execa('git', ['archive', FORMAT_1], { cwd: ROOT, encoding: 'buffer' }).pipe('tar', [
    '-x',
    '-C',
    root,
  ]);
  await execa(process.execPath, ['scripts/setup.js'], { cwd: root });
}, 600_000);

const STOPS = [
  ({ stage }) => stage === 'files',
  ({ stage }) => stage === 'plan',
  ({ stage }) => stage === 'code',
  ({ stage }) => stage === 'pull-request',
  ({ stage, pullRequest }) => stage === 'code' && pullRequest,
];

/** Format 1 then has a gate open whose approval would delete the teammate's file, with no sign of it. */
async function dropARound(cluster) {
  const journey = await Journey.start(cluster);
  const { branch } = await journey.travel(({ stage }) => stage === 'pull-request');
  const teammate = Repo.create();
  teammate.git('pull', journey.remote.path, branch);
  const theirs = teammate.commit({ 'NOTES.md': 'Mine\n' });
  teammate.git('push', journey.remote.path, `HEAD:${branch}`);

  const { revision } = await journey.travel(({ stage }) => stage === 'code');
  await journey.ask('/approve?wait=60', { revision, publish: 'none' });
  await journey.ask('/edit?wait=60', { revision, checks: ['test'] });
  return { journey, theirs };
}

test.each(['sqlite', 'postgres'])(
  'tasks that format 1 left at each gate, blocked and in mid-agent finish, on %s',
  async (engine) => {
    const cluster = await Cluster.start({ root, engine });
    onTestFinished(() => cluster.stop());
    const journeys = [];
    for (const stop of STOPS) {
      journeys.push(await Journey.start(cluster));
      await journeys.at(-1).travel(stop);
    }
    const dropped = await dropARound(cluster);

    const blocked = await Journey.start(cluster, { strategy: 'swe-agent', budget: { calls: 3 } });
    await blocked.travel(({ status }) => status === 'blocked');

    const thinking = await Journey.start(cluster, { strategy: 'swe-agent' });
    const { revision } = await thinking.travel(({ stage }) => stage === 'plan');
    cluster.intercept = ({ body }) => (body.messages.length > 2 ? neverAnswer : undefined);
    await thinking.ask('/approve', { revision });
    await expect.poll(() => thinking.requests()).toHaveLength(4);

    await cluster.upgrade();
    cluster.intercept = () => undefined;
    expect(await blocked.ask('/resume', { budget: { calls: 20 } })).toMatchObject({
      independentApproval: null,
    });
    for (const journey of [...journeys, blocked, thinking]) {
      await journey.travel();
      await journey.expectUndisturbedStory();
    }
    // The agent's first command ran under format 1, and its effect was neither lost nor repeated.
    for (const journey of [blocked, thinking])
      expect(journey.remote.git('show', `${(await journey.ask()).branch}:README.md`)).toBe(
        '# Greeter\nonce\nmore',
      );

    const gate = await dropped.journey.ask();
    const again = await dropped.journey.ask('/approve?wait=60', { revision: gate.revision });
    expect(again.code.push.files).toMatchObject([{ path: 'NOTES.md', action: 'delete' }]);
    expect(dropped.journey.remote.git('rev-parse', gate.branch)).toBe(dropped.theirs);
  },
);
