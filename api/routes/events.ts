import { type Response, Router } from 'express';
import { eventsQuerySchema } from '../../contracts/api.ts';
import { parse } from '../problems.ts';
import type { Services } from '../services.ts';
import { requireTask } from './lookups.ts';
import { isOver, poll } from './polling.ts';

const KEEP_ALIVE_MS = 15_000;

export function eventRoutes(services: Services): Router {
  return Router().get('/tasks/:id/events', async (request, response) => {
    const task = await requireTask(services, request.params.id);
    const lastSeen = request.get('last-event-id');
    const { after } = parse(eventsQuerySchema, lastSeen ? { after: lastSeen } : request.query);

    if (request.accepts(['json', 'text/event-stream']) === 'text/event-stream') {
      await streamEvents(services, response, task.id, after);
    } else {
      response.json({ events: await services.store.timeline.list(task.id, { after }) });
    }
  });
}

/** Sends events until the task is done. A reconnecting browser resumes from Last-Event-ID. */
async function streamEvents(
  { store, auth }: Services,
  response: Response,
  taskId: string,
  lastSeen: number,
): Promise<void> {
  let after = lastSeen;
  const fetchUpdate = async () => {
    const isDone = (await store.tasks.get(taskId)).progress.status === 'done';
    const events = await store.timeline.list(taskId, { after });
    return isDone || events.length > 0 ? { isDone, events } : undefined;
  };

  let update = await fetchUpdate();
  if (update?.events.length === 0) {
    // This status is what stops a browser from reconnecting.
    response.status(204).end();
    return;
  }

  response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8', 'x-accel-buffering': 'no' });
  // A stream must not outlive its token.
  while (!isOver(response) && (await auth.identify(response.req))) {
    const frames = update?.events.map((event) => `id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`);
    response.write(frames?.join('') ?? ': waiting\n\n');
    if (update?.isDone) break;
    after = update?.events.at(-1)?.id ?? after;
    update = await poll(response, KEEP_ALIVE_MS, fetchUpdate);
  }
  response.end();
}
