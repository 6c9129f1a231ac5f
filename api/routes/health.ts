import { Router } from 'express';
import type { ServiceStatus } from '../../contracts/api.ts';
import { STRATEGIES } from '../../contracts/task.ts';
import { findModel } from '../../lib/config/models.ts';
import { isSetUp, requiredGates } from '../../lib/config/schema.ts';
import type { Settings } from '../../lib/config/settings.ts';
import { BlockingError, messageOf } from '../../lib/system/errors.ts';
import { VERSION } from '../../lib/system/installation.ts';
import { requireFreeSpace } from '../../lib/system/storage-errors.ts';
import { defaultBudget } from '../../lib/tasks/create.ts';
import { HttpProblem } from '../problems.ts';
import type { Services } from '../services.ts';

function notReady(cause: string): never {
  throw new HttpProblem(503, 'not-ready', cause);
}

export function healthRoutes({ store, workflows, settings }: Services): Router {
  return Router()
    .get('/healthz', (_request, response) => {
      response.json({ status: 'ok' });
    })
    .get('/readyz', async (_request, response) => {
      await Promise.all([store.ping(), requireFreeSpace(settings.home)]).catch((error) =>
        notReady(messageOf(error)),
      );
      await workflows.countWorkers().catch(() => notReady('Temporal does not answer.'));
      response.json({ status: 'ready' });
    });
}

export function statusRoutes(services: Services): Router {
  return Router().get('/status', async (_request, response) => {
    const settings = services.readSettings();
    response.json({
      version: VERSION,
      model: defaultModel(settings),
      workers: await services.workflows.countWorkers().catch(() => null),
      profiles: Object.keys(settings.config.models),
      strategies: STRATEGIES.filter((strategy) => isSetUp(settings.config, strategy)),
      budget: defaultBudget(settings),
      requiredGates: requiredGates(settings.config),
    } satisfies ServiceStatus);
  });
}

function defaultModel(settings: Settings): string | null {
  try {
    return findModel(settings, null)?.model ?? null;
  } catch (error) {
    if (error instanceof BlockingError) return null;
    throw error;
  }
}
