import { Router } from 'express';
import { insightsFilterSchema } from '../../contracts/insights.ts';
import { isAnswered, type SurveyState, surveySchema } from '../../contracts/survey.ts';
import { insightsCsv, responsesCsv } from '../../lib/evaluation/insights/export.ts';
import { readInsights, readResponses } from '../../lib/evaluation/insights/figures.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { actorOf } from '../access/auth.ts';
import { HttpProblem, parse } from '../problems.ts';
import type { Services } from '../services.ts';
import { requireTask } from './lookups.ts';

const MAX_EXPORTED = 100_000;

export function insightRoutes(services: Services): Router {
  const { store } = services;

  async function stateOf({ id, progress }: TaskRecord, respondent: string): Promise<SurveyState> {
    const survey = (await store.surveys.ofTask(id)).get(respondent);
    if (survey) return { status: isAnswered(survey) ? 'answered' : 'dismissed' };
    return { status: progress.status === 'done' ? 'open' : 'early' };
  }

  return Router()
    .get('/insights', async (request, response) => {
      response.json(await readInsights(store, parse(insightsFilterSchema, request.query)));
    })
    .get('/insights.csv', async (request, response) => {
      const filter = parse(insightsFilterSchema, request.query);
      const csv = insightsCsv(await readInsights(store, filter), filter.by);
      response.attachment('insights.csv').send(csv);
    })
    .get('/surveys.csv', async (request, response) => {
      const responses = await readResponses(store, parse(insightsFilterSchema, request.query), MAX_EXPORTED);
      response.attachment('surveys.csv').send(responsesCsv(responses));
    })
    .get('/tasks/:id/survey', async (request, response) => {
      response.json(await stateOf(await requireTask(services, request.params.id), actorOf(response)));
    })
    .post('/tasks/:id/survey', async (request, response) => {
      const task = await requireTask(services, request.params.id);
      const survey = parse(surveySchema, request.body ?? {});
      if (task.progress.status !== 'done')
        throw new HttpProblem(409, 'early', 'The survey opens when the task has ended.');
      await store.surveys.save(task.id, actorOf(response), survey);
      response.json(await stateOf(task, actorOf(response)));
    });
}
