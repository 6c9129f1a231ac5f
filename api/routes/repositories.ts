import { Router } from 'express';
import { type Suggestions, suggestionRequestSchema } from '../../contracts/review.ts';
import { requireAllowedRepo } from '../../lib/config/repositories.ts';
import { openCorpus } from '../../lib/search/index/corpus.ts';
import { suggestFiles } from '../../lib/search/locate.ts';
import { ensureSample } from '../../lib/tasks/sample.ts';
import { parse } from '../problems.ts';
import type { Services } from '../services.ts';
import { mirrorOf } from './lookups.ts';

const RECENT_TASKS = 20;

/** What the form for a new task needs to know about repositories. */
export function repositoryRoutes(services: Services): Router {
  const { store, settings } = services;
  const router = Router();

  router.get('/repositories', async (_request, response) => {
    const repositories = await store.tasks.recentRepositories();
    const unread: string[] = [];
    for (const repo of repositories) {
      const { tasks } = await store.tasks.list({ repo, limit: RECENT_TASKS });
      if (tasks.every(({ progress }) => !progress.base && progress.status !== 'working')) unread.push(repo);
    }
    response.json({ repositories, unread });
  });

  router.post('/suggestions', async (request, response) => {
    const { repo, base, issue } = parse(suggestionRequestSchema, request.body ?? {});
    requireAllowedRepo(services.readSettings(), repo);
    const mirror = mirrorOf(services, repo);
    const { commit } = await mirror.resolveBase(base ?? null);
    const corpus = await openCorpus(mirror, settings.home, commit);
    if (!response.closed)
      response.json({ files: await suggestFiles(mirror, corpus, issue) } satisfies Suggestions);
  });

  router.post('/sample', async (_request, response) => {
    response.json(await ensureSample(settings.home));
  });

  return router;
}
