import { Router } from 'express';
import type { Change, Code } from '../../contracts/content.ts';
import { codeQuerySchema, diffQuerySchema } from '../../contracts/review.ts';
import { retryIfRebuilt } from '../../lib/git/damage.ts';
import { compareChanges, patchBetween } from '../../lib/tasks/compare.ts';
import { listThreads } from '../../lib/tasks/threads.ts';
import { HttpProblem, parse } from '../problems.ts';
import type { Services } from '../services.ts';
import { mirrorOf, requireAttempt, requireCode, requireTask } from './lookups.ts';

function asPushed(code: Code): Change {
  return code.push ? { ...code, ...code.push, base: code.parents[0] ?? code.base } : code;
}

export function codeRoutes(services: Services): Router {
  const { store } = services;
  const router = Router();

  router.get('/tasks/:id/diff', async (request, response) => {
    const task = await requireTask(services, request.params.id);
    const query = parse(diffQuerySchema, request.query);
    const code = await requireCode(services, task, query.revision);
    if (query.against === 'branch' && (query.from ?? query.attempt) !== undefined)
      throw new HttpProblem(400, 'invalid', 'against: cannot go with from or attempt');
    const shown = query.against === 'branch' ? asPushed(code) : code;
    const to = query.attempt === undefined ? shown : await requireAttempt(services, code, query.attempt);
    const from = query.from === undefined ? undefined : await requireCode(services, task, query.from);
    const mirror = mirrorOf(services, task.setup.repo);

    if (request.accepts(['text/x-diff', 'json']) === 'json') {
      response.json({ files: await retryIfRebuilt(() => compareChanges(store, mirror, from, to)) });
    } else {
      response.type('text/x-diff').send(await retryIfRebuilt(() => patchBetween(store, mirror, from, to)));
    }
  });

  router.get('/tasks/:id/comments', async (request, response) => {
    const { id, setup } = await requireTask(services, request.params.id);
    const { revision } = parse(codeQuerySchema, request.query);
    const mirror = mirrorOf(services, setup.repo);
    response.json({ comments: await retryIfRebuilt(() => listThreads(store, mirror, id, revision)) });
  });

  return router;
}
