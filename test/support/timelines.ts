import { randomUUID } from 'node:crypto';
import { createTask } from '../../lib/tasks/start.ts';

const said = (type, data) => ({ type, data });
const gate = (stage, revision) => [
  said('revision', { kind: stage, revision }),
  said('review-requested', { stage, revision }),
];

/** What happens between one step of the paper's funnel and the next, and the stage that it leads to. */
const STEPS = [
  ['files', gate('files', 1)],
  ['plan', [said('approved', { stage: 'files', revision: 1 }), ...gate('plan', 2)]],
  ['code', [said('approved', { stage: 'plan', revision: 2 })]],
  ['code', gate('code', 3)],
  ['pull-request', [said('approved', { stage: 'code', revision: 3 }), said('pull-request-opened')]],
  ['pull-request', []],
];

/** Writes the timeline of a task that ends after so many steps, from 1 to 6. */
export async function addEndedTask(store, settings, steps, request = {}, origin = {}) {
  const wanted = { repo: '/funnel', issue: { title: randomUUID(), description: '' }, ...request };
  const { task } = await createTask(store, settings, wanted, {
    requester: 'admin',
    isVerified: true,
    ...origin,
  });
  const outcome = ['closed', 'merged'][steps - 5] ?? 'cancelled';
  const events = [...STEPS.slice(0, steps).flatMap(([, entries]) => entries), said('done', { outcome })];
  await store.tasks.project(
    task.id,
    1,
    { ...task.progress, stage: STEPS[steps - 1][0], status: 'done', outcome },
    events.map((event, index) => ({ ...event, key: String(index), text: event.type })),
  );
  return task.id;
}
