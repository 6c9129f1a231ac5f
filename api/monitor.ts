import type { RequestHandler } from 'express';
import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { STAGES } from '../contracts/task.ts';
import type { Services } from './services.ts';

const HOUR_MS = 3_600_000;

let processMetrics: Registry | undefined;

/** The log of requests, and Prometheus metrics. Those of tasks and models come from the database, so every API process gives the same. */
export function createMonitor({ store, workflows, logger }: Services): {
  observe: RequestHandler;
  serve: RequestHandler;
} {
  if (!processMetrics) {
    processMetrics = new Registry();
    collectDefaultMetrics({ register: processMetrics, eventLoopMonitoringPrecision: 1_000 });
  }
  const registers = [Registry.merge([processMetrics])] as [Registry];
  const gauge = (name: string, help: string, labelNames: string[] = []) =>
    new Gauge({ name: `hula_${name}`, help, labelNames, registers });

  const requests = new Histogram({
    name: 'hula_http_request_seconds',
    help: 'Time to answer a request',
    labelNames: ['method', 'route', 'status'],
    registers,
  });
  const tasks = gauge('open_tasks', 'Tasks that have not ended', ['status', 'stage']);
  const waits = gauge('longest_wait_seconds', 'Of the tasks that are queued, or wait for a person', [
    'status',
    'stage',
  ]);
  const workers = gauge('workers', 'Workers that have asked for work lately; -1 if Temporal does not answer');
  const spending = (['calls', 'tokens', 'cost'] as const).map((kind) => ({
    kind,
    metric: gauge(`model_${kind}_last_hour`, `Model ${kind} in the last hour`, ['model']),
  }));

  const observe: RequestHandler = (request, response, next) => {
    const stop = requests.startTimer();
    // The query is left out, since a sign-in link has a token in it.
    const { method, path } = request;
    response.once('close', () => {
      const status = response.statusCode;
      const seconds = stop({ method, status, route: String(request.route?.path ?? 'other') });
      const taskId = /\/tasks\/([\w-]+)/.exec(response.get('location') ?? path)?.[1];
      const entry = {
        method,
        path,
        status,
        taskId,
        user: response.locals.identity?.user,
        ms: Math.round(seconds * 1000),
      };
      logger[method === 'GET' ? 'debug' : 'info'](entry, 'Request');
    });
    next();
  };

  const serve: RequestHandler = async (_request, response) => {
    const [open, spent] = [
      await store.tasks.countOpen(),
      await store.ledger.spendingSince(new Date(Date.now() - HOUR_MS)),
    ];
    workers.set(await workflows.countWorkers().catch(() => -1));

    for (const status of ['queued', 'working', 'review', 'question', 'blocked'])
      for (const stage of STAGES) {
        const row = open.find((entry) => entry.state === status && entry.stage === stage);
        tasks.set({ status, stage }, row?.tasks ?? 0);
        if (status !== 'working')
          waits.set({ status, stage }, row ? (Date.now() - Date.parse(row.since)) / 1000 : 0);
      }
    for (const { kind, metric } of spending) {
      metric.reset();
      for (const row of spent) metric.set({ model: row.model }, row[kind]);
    }
    response.type(registers[0].contentType).send(await registers[0].metrics());
  };
  return { observe, serve };
}
