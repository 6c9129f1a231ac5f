import { setTimeout as sleep } from 'node:timers/promises';
import type { Response } from 'express';
import { viewOf } from '../../lib/tasks/view.ts';
import type { Services } from '../services.ts';

/** How long a request waits for a workflow to accept or refuse its command, before it answers 202. */
export const OUTCOME_WAIT_MS = 3_000;
const SHORTEST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 200;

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
