import { Router } from 'express';
import { API_PATH, defaultsQuerySchema, waitQuerySchema } from '../../contracts/api.ts';
import { newTaskSchema, type TaskPage, taskFilterSchema } from '../../contracts/task.ts';
import { hasRole } from '../../contracts/users.ts';
import { messageOf } from '../../lib/system/errors.ts';
import { createTask, findDefaults } from '../../lib/tasks/start.ts';
import { summaryOf } from '../../lib/tasks/view.ts';
import { actorOf, identityOf } from '../access/auth.ts';
import { requireRole } from '../access/roles.ts';
import { parse } from '../problems.ts';
import type { Services } from '../services.ts';
import { requireTask } from './lookups.ts';
import { answerWithTask } from './polling.ts';

export function taskRoutes(services: Services): Router {
  const { store, workflows, logger } = services;
  const router = Router();

  router.post('/tasks', async (request, response) => {
    const { wait } = parse(waitQuerySchema, request.query);
    const newTask = parse(newTaskSchema, request.body ?? {});
    const origin = { requester: actorOf(response), isVerified: true };
    const { task, isNew } = await createTask(store, services.readSettings(), newTask, origin);

    if (task.firstRunId === null) {
      // The row is safe, and the reconciler starts the workflow once Temporal is back.
      await workflows.start(task).catch((error) => {
        logger.warn({ taskId: task.id, cause: messageOf(error) }, 'The workflow could not be started yet');
      });
    }
    response.status(isNew ? 201 : 200).location(`${API_PATH}/tasks/${task.id}`);
    await answerWithTask(services, response, task.id, wait);
  });

  router.get('/tasks', async (request, response) => {
    const filter = parse(taskFilterSchema, request.query);
    const { user, role } = identityOf(response);
    const reader = filter.turn && {
      accounts: await store.users.namesOf(user),
      mayDecide: hasRole(role, 'reviewer'),
    };
    const { tasks, nextCursor } = await store.tasks.list(filter, reader);
    const settings = services.latestSettings();
    const summaries = await Promise.all(tasks.map((task) => summaryOf(store, settings, task)));
    response.json({ tasks: summaries, nextCursor } satisfies TaskPage);
  });

  router.get('/tasks/:id', async (request, response) => {
    const { wait } = parse(waitQuerySchema, request.query);
    const task = await requireTask(services, request.params.id);
    await answerWithTask(services, response, task.id, wait);
  });

  router.get('/defaults', async (request, response) => {
    const query = parse(defaultsQuerySchema, request.query);
    // Only someone who may start a task has HULA read the tracker.
    if (query.issue) requireRole(response, 'reviewer');
    response.json(await findDefaults(services.readSettings(), query));
  });

  return router;
}
