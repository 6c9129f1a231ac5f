import { Router } from 'express';
import { z } from 'zod';
import { numberInUrl } from '../../contracts/api.ts';
import { blobHash } from '../../contracts/fields.ts';
import { explanationsIn } from '../../contracts/inquiries.ts';
import { listRevisions } from '../../lib/tasks/revisions.ts';
import { HttpProblem, parse } from '../problems.ts';
import type { Services } from '../services.ts';
import { requireRevision, requireTask } from './lookups.ts';

export function contentRoutes(services: Services): Router {
  const { store } = services;
  const router = Router();

  router.get('/tasks/:id/revisions', async (request, response) => {
    const task = await requireTask(services, request.params.id);
    response.json({ revisions: await listRevisions(store, task) });
  });

  router.get('/tasks/:id/revisions/:number', async (request, response) => {
    const task = await requireTask(services, request.params.id);
    const { number } = parse(z.object({ number: numberInUrl }), request.params);
    response.json(await requireRevision(services, task, number));
  });

  router.get('/tasks/:id/explanations', async (request, response) => {
    const { id } = await requireTask(services, request.params.id);
    response.json({
      explanations: explanationsIn(await store.timeline.list(id, { types: ['asked', 'explained', 'done'] })),
    });
  });

  router.get('/blobs/:hash', async (request, response) => {
    const { hash } = parse(z.object({ hash: blobHash }), request.params);
    const content = await store.blobs.find(hash);
    if (!content)
      throw new HttpProblem(
        404,
        'blob-not-found',
        `There is no blob ${hash}. Transcripts are pruned some time after their task has ended.`,
      );
    response.type('text/plain').send(content);
  });

  return router;
}
