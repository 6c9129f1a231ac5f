import express, { Router } from 'express';
import { type Evaluation, newEvaluationSchema } from '../../contracts/evaluation.ts';
import { taskId } from '../../contracts/fields.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { shorten } from '../../contracts/wording.ts';
import { describeEvaluation, listPredictions, openEvaluation } from '../../lib/evaluation/runs.ts';
import type { EvaluationRecord } from '../../lib/store/evaluations.ts';
import { actorOf } from '../access/auth.ts';
import { HttpProblem, parse, temporalUnavailable } from '../problems.ts';
import type { Services } from '../services.ts';

/** Data sets need a higher body size limit than other requests. */
export const readEvaluationBody = express.json({ limit: LIMITS.evaluationBytes, type: () => true });

function temporalIsDown(): never {
  throw temporalUnavailable('Try again later.');
}

export function evaluationRoutes(services: Services): Router {
  const { store, workflows } = services;

  async function find(id: string): Promise<EvaluationRecord> {
    const found = taskId.safeParse(id).success && (await store.evaluations.find(id));
    if (found) return found;
    throw new HttpProblem(404, 'evaluation-not-found', `There is no evaluation ${shorten(id, 120)}.`);
  }

  /** Queries Temporal first, because the workflow stores its final status before it exits. */
  async function view(id: string): Promise<Evaluation> {
    const isRunning = await workflows.isRunning(id).catch(() => undefined);
    const evaluation = await describeEvaluation(store, await find(id));
    // Otherwise a client might restart it, and would only attach to the workflow that is about to exit.
    if (isRunning) return { ...evaluation, status: 'running', reason: null };

    // A terminated workflow never records that it stopped.
    const wasTerminated = evaluation.status === 'running' && isRunning === false;
    return wasTerminated
      ? { ...evaluation, status: 'stopped', reason: 'Its workflow is not running.' }
      : evaluation;
  }

  return Router()
    .post('/evaluations', async (request, response) => {
      const wanted = parse(newEvaluationSchema, request.body ?? {});
      const id = await openEvaluation(store, services.readSettings(), wanted, actorOf(response));
      await workflows.startEvaluation(id).catch(temporalIsDown);
      response.json(await view(id));
    })
    .get('/evaluations', async (_request, response) => {
      const latest = await store.evaluations.listLatest();
      response.json({ evaluations: await Promise.all(latest.map(({ id }) => view(id))) });
    })
    .get('/evaluations/:id', async (request, response) => {
      response.json(await view((await find(request.params.id)).id));
    })
    .get('/evaluations/:id/predictions', async (request, response) => {
      response.json({ predictions: await listPredictions(store, await find(request.params.id)) });
    })
    .post('/evaluations/:id/cancel', async (request, response) => {
      const { id } = await find(request.params.id);
      await workflows.signal(id, 'cancel', {}).catch(temporalIsDown);
      response.status(202).json(await view(id));
    });
}
