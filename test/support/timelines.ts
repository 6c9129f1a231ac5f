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

/** Writes the timeline of a task that has taken so many steps, from 1 to 6. With no outcome, it waits there. */
export async function addTask(store, settings, { steps, more = [], ...progress }, request = {}, origin = {}) {
  const wanted = { repo: '/funnel', issue: { title: randomUUID(), description: '' }, ...request };
  const { task } = await createTask(store, settings, wanted, {
    requester: 'admin',
    isVerified: true,
    ...origin,
  });
  const { outcome } = progress;
  const events = [
    ...STEPS.slice(0, steps).flatMap(([, entries]) => entries),
    ...more.map(([type, data]) => said(type, data)),
    ...(outcome ? [said('done', { outcome })] : []),
  ];
  const base = { commit: '0'.repeat(40), branch: 'main' };
  await store.tasks.project(
    task.id,
    1,
    { ...task.progress, base, stage: STEPS[steps - 1][0], status: outcome ? 'done' : 'review', ...progress },
    events.map((event, index) => ({ ...event, key: String(index), text: event.type })),
  );
  return task.id;
}

export function addEndedTask(store, settings, steps, request = {}, origin = {}) {
  const outcome = ['closed', 'merged'][steps - 5] ?? 'cancelled';
  return addTask(store, settings, { steps, outcome }, request, origin);
}
