import { randomUUID } from 'node:crypto';
import { type Response, Router } from 'express';
import type { z } from 'zod';
import {
  BULK_NAMES,
  BULK_SCHEMAS,
  type BulkName,
  type BulkOutcome,
  type BulkResult,
} from '../../contracts/bulk.ts';
import { parseCommand } from '../../contracts/commands.ts';
import { isQuestion } from '../../contracts/task.ts';
import type { RecordedCommand } from '../../lib/store/commands.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { describeUnknownReviewers } from '../../lib/tasks/reviewers.ts';
import { actorOf } from '../access/auth.ts';
import { requireRole } from '../access/roles.ts';
import { accepted, HttpProblem, parse, toProblem } from '../problems.ts';
import type { Services } from '../services.ts';
import { submit } from './commands.ts';
import { requireTask } from './lookups.ts';

const BATCH_SIZE = 25;

type BulkRequest = z.infer<(typeof BULK_SCHEMAS)[BulkName]> & { doubleBudget?: boolean };
type Shared = Omit<BulkRequest, 'tasks'> & { id: string };

export function bulkRoutes(services: Services): Router {
  return Router().post('/bulk/:command', async (request, response) => {
    const name = BULK_NAMES.find((known) => known === request.params.command);
    if (!name) {
      const detail = `Only ${BULK_NAMES.join(', ')} go to many tasks at once. A revision is decided on its own task.`;
      throw new HttpProblem(404, 'route-not-found', detail);
    }
    const {
      tasks,
      id = randomUUID(),
      ...fields
    } = parse<BulkRequest>(BULK_SCHEMAS[name], request.body ?? {});

    const waiting = [...new Set(tasks)];
    const outcomes: BulkOutcome[] = [];
    while (waiting.length > 0) {
      const some = waiting.splice(0, BATCH_SIZE);
      outcomes.push(
        ...(await Promise.all(some.map((task) => sendTo(services, response, task, name, { ...fields, id })))),
      );
    }
    response.json({ id, outcomes } satisfies BulkResult);
  });
}

async function sendTo(
  services: Services,
  response: Response,
  taskId: string,
  name: BulkName,
  shared: Shared,
): Promise<BulkOutcome> {
  try {
    const task = await requireTask(services, taskId);
    if (task.setup.evaluation) requireRole(response, 'admin');
    // A resume depends on the task's state, which its first delivery has changed.
    const earlier = name === 'resume' ? await services.store.commands.find(task.id, shared.id) : undefined;
    const actor = actorOf(response);
    const isRepeat = earlier?.name === name && earlier.actor === actor;
    const command = isRepeat ? earlier : commandFor(task, name, shared, actor);
    if (!(await submit(services, response, task, command))) return { task: taskId, result: 'pending' };
    const named = command.name === 'assign' ? (command.reviewers ?? []) : [];
    return { task: taskId, result: 'taken', reason: await describeUnknownReviewers(services.store, named) };
  } catch (error) {
    const { problem } = toProblem(error) ?? {};
    if (!problem) throw error;
    return {
      task: taskId,
      result: problem.status >= 500 ? 'pending' : 'refused',
      code: problem.code,
      reason: problem.detail,
    };
  }
}

function commandFor(
  { progress: { blocked } }: TaskRecord,
  name: BulkName,
  { doubleBudget, ...fields }: Shared,
  actor: string,
): RecordedCommand {
  const command = { ...accepted(parseCommand(name, fields)), id: fields.id, actor };
  if (command.name !== 'resume') return command;
  if (isQuestion(blocked))
    throw new HttpProblem(
      409,
      'not-allowed',
      'The agent has a question. Read it, and answer it on its task.',
    );

  const budget = { ...(doubleBudget && blocked?.suggestedBudget), ...command.budget };
  return { ...command, budget };
}
