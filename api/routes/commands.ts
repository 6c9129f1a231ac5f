import { randomUUID } from 'node:crypto';
import { type Response, Router } from 'express';
import { raisePullRequest } from '../../activities/publish/by-hand.ts';
import { waitQuerySchema } from '../../contracts/api.ts';
import { COMMAND_NAMES, parseCommand, type Refusal } from '../../contracts/commands.ts';
import { closedRefusal } from '../../contracts/rules.ts';
import { withStoredAttachments } from '../../lib/attachments/store.ts';
import type { RecordedCommand } from '../../lib/store/commands.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { InputError } from '../../lib/system/errors.ts';
import { payloadOf } from '../../lib/tasks/dispatch.ts';
import { requireAbleReviewers } from '../../lib/tasks/reviewers.ts';
import { actorOf } from '../access/auth.ts';
import { requireRole } from '../access/roles.ts';
import { accepted, HttpProblem, idReused, parse, undelivered } from '../problems.ts';
import { closeOrphan } from '../reconciler.ts';
import type { Services } from '../services.ts';
import { requireTask } from './lookups.ts';
import { answerWithTask, OUTCOME_WAIT_MS, poll } from './polling.ts';

/** An edit is checked against the repository, which may need a fetch. */
const EDIT_OUTCOME_WAIT_MS = 10_000;
const PULL_REQUEST_TIMEOUT_MS = 10 * 60_000;

export function commandRoutes(services: Services): Router {
  const router = Router();
  for (const name of COMMAND_NAMES) {
    router.post(`/tasks/:id/${name}`, async (request, response) => {
      const { wait } = parse(waitQuerySchema, request.query);
      const task = await requireTask(services, request.params.id);
      if (task.setup.evaluation) requireRole(response, 'admin');
      const sent = accepted(parseCommand(name, request.body));
      if (sent.name === 'edit' && sent.stored)
        throw new HttpProblem(400, 'invalid', 'stored: is set by the API alone');

      const command = {
        ...(await withStoredAttachments(services.store.blobs, sent)),
        id: sent.id ?? randomUUID(),
        actor: actorOf(response),
      };
      const isProcessed = await submit(services, response, task, command);
      response.status(isProcessed ? 200 : 202);
      await answerWithTask(services, response, task.id, isProcessed ? wait : 0);
    });
  }

  router.post('/tasks/:id/pull-request', async (request, response) => {
    const task = await requireTask(services, request.params.id);
    const step = {
      store: services.store,
      settings: services.readSettings(),
      task,
      key: 'by-hand',
      signal: AbortSignal.timeout(PULL_REQUEST_TIMEOUT_MS),
    };
    await raisePullRequest(step, actorOf(response)).catch((error) => {
      throw error instanceof InputError ? new HttpProblem(409, error.code, error.message) : error;
    });
    await answerWithTask(services, response, task.id, 0);
  });
  return router;
}

/** True if the command was taken, false if it is stored and not yet handled. A refusal is thrown. */
export async function submit(
  services: Services,
  response: Response,
  task: TaskRecord,
  command: RecordedCommand,
): Promise<boolean> {
  const { store } = services;
  if (command.name === 'assign' && command.reviewers)
    await requireAbleReviewers(store, {
      ...task.setup,
      reviewers: command.reviewers,
    });
  if (!(await store.commands.record(task.id, command))) throw idReused(command.id);

  // The workflow writes a command's event together with the state that it led to.
  const findOutcome = () => store.timeline.findByCommand(task.id, command.id);
  if (!(await findOutcome()) && !(await deliver(services, task, command))) {
    await closeOrphan(services, task.id);
    if (!(await findOutcome()))
      throw refused(closedRefusal((await store.tasks.get(task.id)).progress.outcome));
  }
  if (command.name === 'wake') return false;

  const outcome = await poll(
    response,
    command.name === 'edit' ? EDIT_OUTCOME_WAIT_MS : OUTCOME_WAIT_MS,
    findOutcome,
  );
  if (outcome?.type === 'refused') throw refused(outcome.data as unknown as Refusal);
  return outcome !== undefined;
}

/** False if the task has no running workflow. */
async function deliver(
  { workflows }: Services,
  task: TaskRecord,
  command: RecordedCommand,
): Promise<boolean> {
  if (task.progress.status === 'done') return false;
  try {
    if (task.firstRunId === null) await workflows.start(task);
    return await workflows.signal(task.id, command.name, payloadOf(command), command.id);
  } catch {
    throw undelivered(command.id);
  }
}

function refused({ code, reason }: Refusal): HttpProblem {
  return new HttpProblem(409, code, reason);
}
