import express, { type Express } from 'express';
import { API_PATH } from '../contracts/api.ts';
import { LIMITS } from '../contracts/limits.ts';
import { shorten } from '../contracts/wording.ts';
import { requireToken } from './auth.ts';
import { openApiDocument } from './openapi.ts';
import { answerWithProblem, HttpProblem } from './problems.ts';
import { commandRoutes } from './routes/commands.ts';
import { contentRoutes } from './routes/content.ts';
import { eventRoutes } from './routes/events.ts';
import { healthRoutes, statusRoutes } from './routes/health.ts';
import { taskRoutes } from './routes/tasks.ts';
import type { Services } from './services.ts';

const SAFE_HEADERS = {
  'Cache-Control': 'no-store',
  'Content-Security-Policy': "default-src 'none'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
};

export function createApp(services: Services, adminToken: string): Express {
  const app = express().disable('x-powered-by');
  const document = openApiDocument();

  app.use((_request, response, next) => {
    response.set(SAFE_HEADERS);
    next();
  });
  app.use(healthRoutes(services));
  app.get(`${API_PATH}/openapi.json`, (_request, response) => {
    response.json(document);
  });
  app.get(['/', '/tasks/:id'], (request, response) => {
    const command = request.params.id
      ? `hula review ${shorten(String(request.params.id), 120)}`
      : 'hula list';
    response
      .type('text/plain')
      .send(`HULA\n\nIn a terminal: ${command}\nThe API: ${API_PATH}/openapi.json\n`);
  });

  app.use(
    API_PATH,
    requireToken(adminToken),
    // Every body is JSON, whatever its type says, so that `curl -d` needs no more flags.
    express.json({ limit: LIMITS.requestBytes, type: () => true }),
    [taskRoutes, commandRoutes, eventRoutes, contentRoutes, statusRoutes].map((routes) => routes(services)),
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
