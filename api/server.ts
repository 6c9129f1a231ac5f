import { createServer } from 'node:http';
import { toMilliseconds } from '../contracts/fields.ts';
import { DEFAULT_PORT, keepingLastGood, localUrl, type Settings } from '../lib/config/settings.ts';
import type { Store } from '../lib/store/store.ts';
import { InputError, messageOf } from '../lib/system/errors.ts';
import { sha256 } from '../lib/system/hash.ts';
import type { Logger } from '../lib/system/log.ts';
import { listen } from '../lib/system/ports.ts';
import { Auth } from './access/auth.ts';
import { createApp } from './app.ts';
import { runHousekeeping } from './housekeeping.ts';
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
  const owner = await store.users.findCredential('hash', sha256(settings.env.HULA_TOKEN ?? ''));
  if (owner)
    throw new InputError(
      `HULA_TOKEN: is a token of ${owner.user}. Here it would be the admin's, so unset it.`,
    );

  const workflows = new Workflows(settings, store);
  const stopping = new AbortController();
  const services: Services = {
    auth: new Auth(settings, store.users),
    stopping: stopping.signal,
    store,
    workflows,
    logger,
    settings,
    readSettings: orUnavailable(readSettings),
    latestSettings: keepingLastGood(readSettings),
  };
  const server = createServer(createApp(services));

  const { HULA_HOST: host, HULA_PORT: port = DEFAULT_PORT } = settings.env;
  await listen(server, port, host).catch((error) => {
    throw new InputError(`HULA_HOST, HULA_PORT: cannot listen on ${host}:${port}: ${messageOf(error)}`);
  });

  const backgroundJobs = [reconcile(services), runHousekeeping(services)];
  return {
    url: localUrl(settings),
    async stop() {
      stopping.abort();
      const closed = new Promise((resolve) => server.close(resolve));
      // Requests that are under way may finish. Each connection goes as soon as it is idle.
      const draining = setInterval(() => server.closeIdleConnections(), 50);
      const deadline = setTimeout(
        () => server.closeAllConnections(),
        toMilliseconds(settings.env.HULA_SHUTDOWN_GRACE),
      );
      await Promise.all([closed, ...backgroundJobs]);
      clearInterval(draining);
      clearTimeout(deadline);
      await workflows.close();
    },
  };
}

/** A setting that was broken after start-up is a server error, not a bad request. */
function orUnavailable(readSettings: () => Settings): () => Settings {
  return () => {
    try {
      return readSettings();
    } catch (error) {
      throw error instanceof InputError ? new HttpProblem(503, 'settings', error.message) : error;
    }
  };
}
