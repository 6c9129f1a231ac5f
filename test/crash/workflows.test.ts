import { test } from 'vitest';
import { calling, greet, submit } from '../support/agent.ts';
import { Cluster } from '../support/cluster.ts';
import { FIXED, GREETER } from '../support/greeter.ts';
import { Journey } from '../support/journey.ts';
import { Repo } from '../support/repo.ts';
import { HOME_PAGE, WEB_APP } from '../support/web-app.ts';
import { around, deathsIn } from './points.ts';

const PATIENTLY = { timeout: 600_000, interval: 500 };

async function dyingAt({ onTestFinished }, points, options = {}) {
  const cluster = await Cluster.start({ crashAt: points.join('|'), ...options });
  onTestFinished(() => cluster.stop());
  return cluster;
}

test.concurrent('a label starts one task, and a comment decides once, whatever kills the connection', async (context) => {
  const { expect } = context;
  const points = around('pollConnection', 'readTicket', 'readRepositories');
  const cluster = await dyingAt(context, points, { projects: ['team/app'] });
  const { forge } = cluster;
  forge.host(Repo.create(GREETER), 'team/app');
  const issue = forge.addIssue('team/app', { body: 'greet says Helo.' });
  forge.label(issue, 'hula');

  await expect
    .poll(() => issue.comments.map(({ body }) => body).join(), PATIENTLY)
    .toContain('Review the files');
  forge.comment(issue, '/hula approve');
  await expect
    .poll(() => cluster.request('/tasks'), PATIENTLY)
    .toMatchObject({ tasks: [{ stage: 'plan', status: 'review' }] });

  const [{ id }] = (await cluster.request('/tasks')).tasks;
  const { events } = await cluster.request(`/tasks/${id}/events`);
  expect(events.flatMap(({ type }) => (/created|approved|refused/.test(type) ? type : []))).toEqual([
    'created',
    'approved',
  ]);
  expect(new Set(deathsIn(cluster))).toEqual(new Set(points));
});

test.concurrent('an evaluation runs each trial once', async (context) => {
  const { expect } = context;
  const points = around('planTrials', 'openTrial', 'closeTrial', 'closeEvaluation');
  const cluster = await dyingAt(context, points);
  const repo = Repo.create(GREETER).path;
  const instances = ['a', 'b'].map((id) => ({
    id,
    repo,
    base: 'main',
    issue: { title: `Fix greeting ${id}` },
  }));
  const { id } = await cluster.request('/evaluations', { name: 'killed', instances, parallel: 1 });

  await expect.poll(() => cluster.request(`/evaluations/${id}`), PATIENTLY).toMatchObject({ status: 'done' });
  const { predictions } = await cluster.request(`/evaluations/${id}/predictions`);
  expect(predictions).toMatchObject(
    instances.map(() => ({ model_patch: expect.stringContaining("'Hello '") })),
  );
  expect(cluster.requests.map(({ step }) => step).join(' ')).toBe('files plan code files plan code');
  expect(new Set(deathsIn(cluster))).toEqual(new Set(points));
});

test.concurrent("a person's patch on a base that has moved becomes one revision, with its screenshots", async (context) => {
  const { expect } = context;
  const points = around('checkEdit', 'takeScreenshots');
  const cluster = await dyingAt(context, [...points, ...around('measureBase')], {
    config: { modelReview: { enabled: false } },
  });
  cluster.intercept = ({ step }) =>
    step === 'code' ? calling(greet('Helo', 'Hi'), submit('Done.', { screenshots: [HOME_PAGE] })) : undefined;
  const journey = await Journey.start(cluster, { strategy: 'agent', review: ['code'] }, WEB_APP);
  const { revision } = await journey.travel(({ stage }) => stage === 'code');

  const { remote } = journey;
  remote.git(
    'update-ref',
    'refs/heads/main',
    remote.git('commit-tree', 'main^{tree}', '-p', 'main', '-m', 'Later'),
  );
  await journey.ask('/edit', {
    revision,
    patch: `${Repo.create(WEB_APP).patchFor({ 'src/greet.js': FIXED })}`,
  });
  const edited = await journey.travel((task) => task.revision > revision);

  expect(edited).toMatchObject({ revision: revision + 1, status: 'review' });
  expect(edited.code.evidence.screenshots).toMatchObject([
    { before: expect.any(String), after: expect.any(String) },
  ]);
  // The base is measured only once, since a gate does not wait for it.
  expect(deathsIn(cluster)).toEqual(expect.arrayContaining([...points, 'before measureBase']));
});

test.concurrent('a queued task takes its place once', async (context) => {
  const { expect } = context;
  const points = around('takePlace');
  const cluster = await dyingAt(context, points, { config: { limits: { tasksInProgress: 1 } } });
  const journeys = [await Journey.start(cluster), await Journey.start(cluster)];
  await Promise.all(journeys.map((journey) => journey.travel()));
  for (const journey of journeys) await journey.expectUndisturbedStory();
  expect(new Set(deathsIn(cluster))).toEqual(new Set(points));
});
