import { createServer } from 'node:http';
import { ensureAdminToken } from '../lib/config/secrets.ts';
import { DEFAULT_PORT, localUrl, publicUrl, type Settings } from '../lib/config/settings.ts';
import type { Store } from '../lib/store/store.ts';
import { InputError, messageOf } from '../lib/system/faults.ts';
import type { Logger } from '../lib/system/log.ts';
import { listen } from '../lib/system/ports.ts';
import { createApp } from './app.ts';
import { Auth } from './auth.ts';
import { HttpProblem } from './problems.ts';
import { reconcile } from './reconciler.ts';
import type { Services } from './services.ts';
import { Workflows } from './workflows.ts';

export interface RunningApi {
  url: string;
  stop(): Promise<void>;
}

export async function startApi(
  store: Store,
  readSettings: () => Settings,
  logger: Logger,
): Promise<RunningApi> {
  const settings = readSettings();
  const workflows = new Workflows(settings, store);
  const services: Services = {
    auth: new Auth(ensureAdminToken(settings), publicUrl(settings)),
    store,
    workflows,
    logger,
    settings,
    readSettings: orUnavailable(readSettings),
  };
  const server = createServer(createApp(services));

  const { HULA_HOST: host, HULA_PORT: port = DEFAULT_PORT } = settings.env;
  await listen(server, port, host).catch((error) => {
    throw new InputError(`HULA_HOST, HULA_PORT: cannot listen on ${host}:${port}: ${messageOf(error)}`);
  });

  const stopping = new AbortController();
  const reconciling = reconcile(services, stopping.signal);
  return {
    url: localUrl(settings),
    async stop() {
      stopping.abort();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await Promise.all([closed, reconciling]);
      await workflows.close();
    },
  };
}

/** A setting that was broken after start-up is not the caller's fault. */
function orUnavailable(readSettings: () => Settings): () => Settings {
  return () => {
    try {
      return readSettings();
    } catch (error) {
      throw error instanceof InputError ? new HttpProblem(503, 'settings', error.message) : error;
    }
  };
}
