import { type RequestHandler, Router } from 'express';
import { numberInUrl } from '../../contracts/api.ts';
import {
  type Lesson,
  lessonChangeSchema,
  lessonExportSchema,
  lessonFilterSchema,
  newLessonSchema,
} from '../../contracts/lessons.ts';
import { shorten } from '../../contracts/wording.ts';
import { requireAllowedRepo } from '../../lib/config/repositories.ts';
import { exportLessons } from '../../lib/lessons/export.ts';
import { LessonConflict } from '../../lib/store/lessons.ts';
import { actorOf } from '../access/auth.ts';
import { HttpProblem, parse } from '../problems.ts';
import type { Services } from '../services.ts';

type Action = (id: number, actor: string, body: unknown) => Promise<Lesson | undefined>;

function asConflict(error: unknown): never {
  throw error instanceof LessonConflict ? new HttpProblem(409, error.code, error.message) : error;
}

/** Answers with the lesson as the action leaves it. */
function onLesson(action: Action): RequestHandler<{ id: string }> {
  return async ({ params, body }, response) => {
    const { data: id } = numberInUrl.safeParse(params.id);
    const lesson = id && (await action(id, actorOf(response), body).catch(asConflict));
    if (!lesson)
      throw new HttpProblem(404, 'lesson-not-found', `There is no lesson ${shorten(params.id, 100)}.`);
    response.json(lesson);
  };
}

/** Everyone reads lessons. Any reviewer decides on them. */
export function lessonRoutes({ store: { lessons }, readSettings }: Services): Router {
  const read: Action = (id) => lessons.find(id);
  const accept: Action = (id, actor, body) => lessons.accept(id, parse(lessonChangeSchema, body), actor);
  const edit: Action = (id, actor, body) => lessons.edit(id, parse(lessonChangeSchema, body), actor);
  const reject: Action = (id, actor) => lessons.reject(id, actor);
  const remove: Action = (id, actor) => lessons.remove(id, actor);

  return Router()
    .get('/lessons', async (request, response) => {
      response.json(await lessons.list(parse(lessonFilterSchema, request.query)));
    })
    .get('/lessons.md', async (request, response) => {
      const { repo } = parse(lessonExportSchema, request.query);
      const accepted = await lessons.list({ repo, status: 'accepted' });
      response.type('text/markdown').send(exportLessons(accepted.lessons.toReversed()));
    })
    .post('/lessons', async (request, response) => {
      const lesson = parse(newLessonSchema, request.body);
      requireAllowedRepo(readSettings(), lesson.repo);
      response.status(201).json(await lessons.add(lesson, actorOf(response)).catch(asConflict));
    })
    .get('/lessons/:id', onLesson(read))
    .patch('/lessons/:id', onLesson(edit))
    .delete('/lessons/:id', onLesson(remove))
    .post('/lessons/:id/accept', onLesson(accept))
    .post('/lessons/:id/reject', onLesson(reject));
}
