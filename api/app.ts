import express, { type Express } from 'express';
import { API_PATH } from '../contracts/api.ts';
import { LIMITS } from '../contracts/limits.ts';
import { shorten } from '../contracts/wording.ts';
import { requireIdentity } from './access/auth.ts';
import { limitRate } from './access/rate-limit.ts';
import { requireRoleForWrites } from './access/roles.ts';
import { createMonitor } from './monitor.ts';
import { openApiDocument } from './openapi.ts';
import { answerWithProblem, HttpProblem } from './problems.ts';
import { attachmentRoutes, readUpload } from './routes/attachments.ts';
import { bulkRoutes } from './routes/bulk.ts';
import { codeRoutes } from './routes/code.ts';
import { commandRoutes } from './routes/commands.ts';
import { contentRoutes } from './routes/content.ts';
import { evaluationRoutes, readEvaluationBody } from './routes/evaluations.ts';
import { eventRoutes } from './routes/events.ts';
import { fileRoutes } from './routes/files.ts';
import { groupRoutes } from './routes/groups.ts';
import { healthRoutes, statusRoutes } from './routes/health.ts';
import { insightRoutes } from './routes/insights.ts';
import { lessonRoutes } from './routes/lessons.ts';
import { pageRoutes } from './routes/page.ts';
import { recipeRoutes } from './routes/recipes.ts';
import { repositoryRoutes } from './routes/repositories.ts';
import { sessionRoutes } from './routes/session.ts';
import { taskRoutes } from './routes/tasks.ts';
import { userRoutes } from './routes/users.ts';
import { webhookRoutes } from './routes/webhooks.ts';
import type { Services } from './services.ts';

const SAFE_HEADERS = {
  'Cache-Control': 'no-store',
  'Content-Security-Policy': "default-src 'none'; frame-ancestors 'none'",
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

const ROUTES = [
  taskRoutes,
  groupRoutes,
  commandRoutes,
  bulkRoutes,
  eventRoutes,
  contentRoutes,
  attachmentRoutes,
  codeRoutes,
  fileRoutes,
  repositoryRoutes,
  recipeRoutes,
  lessonRoutes,
  statusRoutes,
  evaluationRoutes,
  insightRoutes,
];

export function createApp(services: Services): Express {
  const app = express().disable('x-powered-by');
  const document = openApiDocument();
  const monitor = createMonitor(services);

  app.use(monitor.observe, (_request, response, next) => {
    response.set(SAFE_HEADERS);
    response.locals.stopping = services.stopping;
    next();
  });
  app.use(healthRoutes(services));
  app.get(`${API_PATH}/openapi.json`, (_request, response) => {
    response.json(document);
  });
  app.use(API_PATH, webhookRoutes(services));
  app.use(pageRoutes(services));

  app.use([API_PATH, '/metrics'], services.auth.authenticate, limitRate(services.settings), requireIdentity);
  app.get('/metrics', monitor.serve);
  app.use(`${API_PATH}/evaluations`, requireRoleForWrites('admin'), readEvaluationBody);
  app.post(`${API_PATH}/attachments`, requireRoleForWrites('reviewer'), readUpload);
  app.use(
    API_PATH,
    // Every body is JSON, whatever its type says, so that `curl -d` needs no more flags.
    express.json({ limit: LIMITS.requestBytes, type: () => true }),
    sessionRoutes(services),
    userRoutes(services),
    requireRoleForWrites('reviewer'),
    ROUTES.map((routes) => routes(services)),
  );

  app.use((request) => {
    throw new HttpProblem(
      404,
      'route-not-found',
      `There is no route ${request.method} ${shorten(request.path, 200)}.`,
    );
  });
  return app.use(answerWithProblem(services.logger));
}
