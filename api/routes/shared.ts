import { setTimeout as sleep } from 'node:timers/promises';
import type { Response } from 'express';
import { taskId } from '../../contracts/fields.ts';
import { shorten } from '../../contracts/wording.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { viewOf } from '../../lib/tasks/view.ts';
import { HttpProblem } from '../problems.ts';
import type { Services } from '../services.ts';

const LONGEST_PAUSE_MS = 200;

export async function requireTask({ store }: Services, id: string): Promise<TaskRecord> {
  const task = taskId.safeParse(id).success ? await store.tasks.find(id) : undefined;
  if (!task) throw new HttpProblem(404, 'task-not-found', `There is no task ${shorten(id, 120)}.`);
  return task;
}

/** Looks until there is an answer, the time is up, or the caller has gone. Workers write; the API only reads. */
export async function poll<T>(
  response: Response,
  milliseconds: number,
  look: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const deadline = Date.now() + milliseconds;
  for (let pause = 10; ; pause = Math.min(pause * 1.3, LONGEST_PAUSE_MS)) {
    const found = await look();
    if (found !== undefined || Date.now() >= deadline || response.closed) return found;
    await sleep(pause);
  }
}

export async function answerWithTask(
  services: Services,
  response: Response,
  id: string,
  waitSeconds: number,
): Promise<void> {
  const { store, settings } = services;
  const atRest = await poll(response, waitSeconds * 1000, async () => {
    const task = await store.tasks.get(id);
    return task.progress.status === 'working' ? undefined : task;
  });
  response.json(await viewOf(store, settings, atRest ?? (await store.tasks.get(id))));
}
