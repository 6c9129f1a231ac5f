import { Router } from 'express';
import fuzzysort from 'fuzzysort';
import { LIMITS } from '../../contracts/limits.ts';
import {
  type FileContent,
  fileQuerySchema,
  type ImageQuery,
  imageQuerySchema,
  pathsQuerySchema,
} from '../../contracts/review.ts';
import { describeImage } from '../../lib/attachments/images.ts';
import { retryIfRebuilt } from '../../lib/git/damage.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { restoreChange } from '../../lib/tasks/changes.ts';
import { readShown } from '../../lib/tasks/compare.ts';
import { baseAt } from '../../lib/tasks/revisions.ts';
import { HttpProblem, parse } from '../problems.ts';
import type { Services } from '../services.ts';
import { SANDBOX_POLICY } from './attachments.ts';
import { mirrorOf, requireAttempt, requireCode, requireRevision, requireTask } from './lookups.ts';

const FOUND_PATHS = 20;

/** The files of a task's base and revisions, read from the API's own mirror of the repository. */
export function fileRoutes(services: Services): Router {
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

  router.get('/tasks/:id/image', async (request, response) => {
    const task = await requireTask(services, request.params.id);
    const { path, ...version } = parse(imageQuerySchema, request.query);
    const bytes = await retryIfRebuilt(async () => {
      const snapshot = await openSnapshot(services, task, version);
      const entry = snapshot.entries.get(path);
      return entry && entry.size <= LIMITS.attachmentBytes ? snapshot.read(path) : undefined;
    });
    // The type comes from the content, never from the name, and SVG is not among the types.
    const image = bytes && describeImage(bytes);
    if (!image)
      throw new HttpProblem(404, 'image-not-found', `There is no image ${path} there that can be shown.`);
    response.set('Content-Security-Policy', SANDBOX_POLICY).type(image.type).send(bytes);
  });

  return router;
}

async function openSnapshot(
  services: Services,
  task: TaskRecord,
  { revision, side, attempt }: Partial<ImageQuery>,
): Promise<Snapshot> {
  const mirror = mirrorOf(services, task.setup.repo);
  const isPlan = revision !== undefined && (await requireRevision(services, task, revision)).kind === 'plan';
  if (revision !== undefined && !isPlan) {
    const chosen = await requireCode(services, task, revision);
    const code = attempt === undefined ? chosen : await requireAttempt(services, chosen, attempt);
    await restoreChange(services.store, mirror, code);
    return Snapshot.of(mirror, side === 'old' ? code.base : code.tree);
  }

  const commit = isPlan ? await baseAt(services.store, task, revision) : task.progress.base?.commit;
  if (!commit) throw new HttpProblem(404, 'no-base', 'The repository has not been read yet.');
  await mirror.ensureCommit(commit);
  return Snapshot.of(mirror, commit);
}
