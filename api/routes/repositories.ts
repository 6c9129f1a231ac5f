import { Router } from 'express';
import fuzzysort from 'fuzzysort';
import {
  type FileContent,
  type FileQuery,
  fileQuerySchema,
  pathsQuerySchema,
  type Suggestions,
  suggestionRequestSchema,
} from '../../contracts/review.ts';
import { requireAllowedRepo } from '../../lib/config/repositories.ts';
import { retryIfRebuilt } from '../../lib/git/damage.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { openCorpus } from '../../lib/search/index/corpus.ts';
import { suggestFiles } from '../../lib/search/locate.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { restoreChange } from '../../lib/tasks/changes.ts';
import { readShown } from '../../lib/tasks/compare.ts';
import { baseAt } from '../../lib/tasks/revisions.ts';
import { ensureSample } from '../../lib/tasks/sample.ts';
import { HttpProblem, parse } from '../problems.ts';
import type { Services } from '../services.ts';
import { mirrorOf, requireCode, requireRevision, requireTask } from './shared.ts';

const FOUND_PATHS = 20;

/** Routes that read a repository. The API keeps mirrors of its own for them. */
export function repositoryRoutes(services: Services): Router {
  const { store, settings } = services;
  const router = Router();

  router.get('/tasks/:id/paths', async (request, response) => {
    const task = await requireTask(services, request.params.id);
    const { search } = parse(pathsQuerySchema, request.query);
    const { entries } = await openSnapshot(services, task, {});
    const found = fuzzysort.go(search, [...entries.keys()], { limit: FOUND_PATHS, threshold: 0 });
    // Its cache would keep every path of every repository.
    fuzzysort.cleanup();
    response.json({ paths: found.map(({ target }) => target) });
  });

  router.get('/tasks/:id/file', async (request, response) => {
    const task = await requireTask(services, request.params.id);
    const { path, ...version } = parse(fileQuerySchema, request.query);
    const read = async (): Promise<FileContent> => {
      const snapshot = await openSnapshot(services, task, version);
      const entry = snapshot.entries.get(path);
      if (!entry) throw new HttpProblem(404, 'file-not-found', `There is no file ${path} there.`);
      return { path, size: entry.size, text: (await readShown(snapshot, path)) ?? null };
    };
    response.json(await retryIfRebuilt(read));
  });

  router.get('/repositories', async (_request, response) => {
    response.json({ repositories: await store.tasks.recentRepositories() });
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

async function openSnapshot(
  services: Services,
  task: TaskRecord,
  { revision, side }: Partial<FileQuery>,
): Promise<Snapshot> {
  const mirror = mirrorOf(services, task.setup.repo);
  const isPlan = revision !== undefined && (await requireRevision(services, task, revision)).kind === 'plan';
  if (revision !== undefined && !isPlan) {
    const code = await requireCode(services, task, revision);
    await restoreChange(services.store, mirror, code);
    return Snapshot.of(mirror, side === 'old' ? code.base : code.tree);
  }

  const commit = isPlan ? await baseAt(services.store, task, revision) : task.progress.base?.commit;
  if (!commit) throw new HttpProblem(404, 'no-base', 'The repository has not been read yet.');
  await mirror.ensureCommit(commit);
  return Snapshot.of(mirror, commit);
}
