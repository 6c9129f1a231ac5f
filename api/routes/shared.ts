import { setTimeout as sleep } from 'node:timers/promises';
import type { Response } from 'express';
import type { Change, Code, Revision } from '../../contracts/content.ts';
import { taskId } from '../../contracts/fields.ts';
import { count, shorten } from '../../contracts/wording.ts';
import { Mirror } from '../../lib/git/mirror.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { findRevision } from '../../lib/tasks/revisions.ts';
import { viewOf } from '../../lib/tasks/view.ts';
import { HttpProblem } from '../problems.ts';
import type { Services } from '../services.ts';

const SHORTEST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 200;

export async function requireTask({ store }: Services, id: string): Promise<TaskRecord> {
  const task = taskId.safeParse(id).success ? await store.tasks.find(id) : undefined;
  if (task) return task;

  // People type the start of an id, or the key.
  const [likely] = taskId.safeParse(id.toLowerCase()).success
    ? (await store.tasks.list({ search: id, limit: 1 })).tasks
    : [];
  const hint = likely ? ` Did you mean ${likely.id}?` : '';
  throw new HttpProblem(404, 'task-not-found', `There is no task ${shorten(id, 120)}.${hint}`);
}

export async function requireRevision(
  { store }: Services,
  task: TaskRecord,
  number: number,
): Promise<Revision> {
  const revision = await findRevision(store, task, number);
  if (!revision) throw new HttpProblem(404, 'revision-not-found', `The task has no revision ${number}.`);
  return revision;
}

/** With no number, it is the code in force, or else the newest. */
export async function requireCode(
  services: Services,
  task: TaskRecord,
  asked: number | undefined,
): Promise<Code> {
  const number =
    asked ?? task.progress.live.code ?? (await services.store.revisions.latest(task.id, 'code'))?.number;
  if (number === undefined) throw new HttpProblem(404, 'no-code', 'The task has no code yet.');

  const revision = await requireRevision(services, task, number);
  if (revision.kind !== 'code') throw new HttpProblem(404, 'no-code', `Revision ${number} is not code.`);
  return revision.code;
}

export function requireAttempt({ store }: Services, { attempts }: Code, number: number): Promise<Change> {
  const attempt = attempts[number - 1];
  if (attempt) return store.blobs.getJson(attempt.change);
  throw new HttpProblem(404, 'no-code', `attempt: this revision has ${count(attempts.length, 'attempt')}.`);
}

/** It takes no signal: a first clone goes on though its caller has gone, since the next one needs it too. */
export function mirrorOf(services: Services, repo: string): Mirror {
  return new Mirror(repo, services.latestSettings());
}

export function isOver(response: Response): boolean {
  return response.closed || response.locals.stopping.aborted;
}

/** Looks until there is an answer, the time is up, or the caller has gone. Workers write; the API only reads. */
export async function poll<T>(
  response: Response,
  milliseconds: number,
  look: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const start = Date.now();
  for (;;) {
    const found = await look();
    const waited = Date.now() - start;
    if (found !== undefined || waited >= milliseconds || isOver(response)) return found;
    // An answer comes at most a tenth later than it could have.
    await sleep(Math.min(SHORTEST_PAUSE_MS + waited / 10, LONGEST_PAUSE_MS));
  }
}

export async function answerWithTask(
  services: Services,
  response: Response,
  id: string,
  waitSeconds: number,
): Promise<void> {
  const { store } = services;
  const atRest = await poll(response, waitSeconds * 1000, async () => {
    if (await store.tasks.isWorking(id)) return undefined;
    const task = await store.tasks.get(id);
    return task.progress.status === 'working' ? undefined : task;
  });
  response.json(await viewOf(store, services.latestSettings(), atRest ?? (await store.tasks.get(id))));
}
