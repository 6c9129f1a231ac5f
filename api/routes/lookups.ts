import type { Change, Code, Revision } from '../../contracts/content.ts';
import { taskId } from '../../contracts/fields.ts';
import { count, shorten } from '../../contracts/wording.ts';
import { Mirror } from '../../lib/git/mirror.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { findRevision } from '../../lib/tasks/revisions.ts';
import { HttpProblem } from '../problems.ts';
import type { Services } from '../services.ts';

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
