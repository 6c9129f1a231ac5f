import { readdirSync } from 'node:fs';
import { Cluster } from '../support/cluster.ts';
import { Journey } from '../support/journey.ts';

const CALLS = {
  hula: ['files', 'plan', 'code', 'code'],
  'swe-agent': ['files', 'plan', 'code', 'code', 'code'],
  agent: ['files', 'files', 'plan', 'code', 'code', 'review', 'code', 'review'],
};

export const around = (...activities) => activities.flatMap((name) => [`before ${name}`, `after ${name}`]);

export const deathsIn = ({ crashLog }) => readdirSync(crashLog).map((mark) => mark.split(' ', 2).join(' '));

/** Takes a task to its merge on a worker that dies at each of these points, and gives the points at which it did. */
export async function crashAt({ expect, onTestFinished }, points, strategy = 'hula') {
  const cluster = await Cluster.start({ crashAt: points.join('|') });
  onTestFinished(() => cluster.stop());
  const journey = await Journey.start(cluster, { strategy });
  await journey.travel();
  await journey.expectUndisturbedStory();

  // Each approval is of what the API showed, so none may be refused.
  expect((await journey.ask('/events')).events.filter(({ type }) => type === 'refused')).toEqual([]);

  // No kill falls inside a call, so the model's own count shows that nothing is asked twice.
  expect(journey.requests().map(({ step }) => step)).toEqual([...CALLS[strategy], 'lessons']);
  if (strategy !== 'hula')
    expect(journey.remote.git('show', `${(await journey.ask()).branch}:README.md`)).toBe(
      '# Greeter\nonce\nmore',
    );
  const deaths = deathsIn(cluster);
  expect([...new Set(deaths)].sort()).toEqual(points.toSorted());
  return { journey, deaths };
}
