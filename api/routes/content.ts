import { Router } from 'express';
import { z } from 'zod';
import { diffQuerySchema, numberInUrl } from '../../contracts/api.ts';
import type { Revision } from '../../contracts/content.ts';
import { blobHash } from '../../contracts/fields.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { HttpProblem, parse } from '../problems.ts';
import type { Services } from '../services.ts';
import { requireTask } from './shared.ts';

export function contentRoutes(services: Services): Router {
  const { store } = services;
  const router = Router();

  async function requireRevision({ id, progress }: TaskRecord, number: number): Promise<Revision> {
    const revision = await store.revisions.find(id, number, progress.live);
    if (!revision) throw new HttpProblem(404, 'revision-not-found', `The task has no revision ${number}.`);
    return revision;
  }

  router.get('/tasks/:id/revisions', async (request, response) => {
    const { id, progress } = await requireTask(services, request.params.id);
    response.json({ revisions: await store.revisions.list(id, progress.live) });
  });

  router.get('/tasks/:id/revisions/:number', async (request, response) => {
    const task = await requireTask(services, request.params.id);
    const { number } = parse(z.object({ number: numberInUrl }), request.params);
    response.json(await requireRevision(task, number));
  });

  router.get('/tasks/:id/diff', async (request, response) => {
    const task = await requireTask(services, request.params.id);
    const asked = parse(diffQuerySchema, request.query).revision;
    const number =
      asked ?? task.progress.live.code ?? (await store.revisions.latest(task.id, 'code'))?.number;
    const revision = number === undefined ? undefined : await requireRevision(task, number);
    if (revision?.kind !== 'code') {
      throw new HttpProblem(
        404,
        'no-code',
        revision ? `Revision ${number} is not code.` : 'The task has no code yet.',
      );
    }
    response.type('text/x-diff').send(await store.blobs.get(revision.code.patch));
  });

  router.get('/blobs/:hash', async (request, response) => {
    const { hash } = parse(z.object({ hash: blobHash }), request.params);
    const content = await store.blobs.find(hash);
    if (!content) throw new HttpProblem(404, 'blob-not-found', `There is no blob ${hash}.`);
    response.type('text/plain').send(content);
  });

  return router;
}
