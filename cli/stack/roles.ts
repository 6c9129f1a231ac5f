import { setFlagsFromString } from 'node:v8';
import { sandboxModeFor } from '../../lib/config/repositories.ts';
import { redact } from '../../lib/config/secrets.ts';
import { loadSettings, type Settings } from '../../lib/config/settings.ts';
import { findSandboxProblem } from '../../lib/environment/sandbox/probe.ts';
import { openStore, type Store } from '../../lib/store/store.ts';
import { createLogger, type Logger } from '../../lib/system/log.ts';
import { killGroup } from '../../lib/system/programs.ts';
import { untilAskedToStop } from './signals.ts';

interface Role {
  stopped?: Promise<void>;
  stop(): Promise<void>;
}

async function runRole(
  name: string,
  start: (store: Store, logger: Logger, settings: Settings) => Promise<Role>,
): Promise<void> {
  // Under `hula up`, a role goes with its parent, so that a new `up` never meets an old role.
  process.on('disconnect', () => {
    killGroup(process.pid);
    process.exit(1);
  });

  const settings = loadSettings();
  const store = await openStore(settings);
  const logger = createLogger(name, settings.env.HULA_LOG_LEVEL, (line) => redact(line, settings));
  const role = await start(store, logger, settings);
  process.send?.('ready');

  await Promise.race([untilAskedToStop(), ...(role.stopped ? [role.stopped] : [])]);
  logger.info('Stopping');
  await role.stop();
  await store.close();
  process.exit(0);
}

export function runApi(): Promise<void> {
  return runRole('api', async (store, logger) => {
    const { startApi } = await import('../../api/server.ts');
    const api = await startApi(store, loadSettings, logger);
    logger.info({ url: api.url }, 'The API is listening');
    return api;
  });
}

export function runWorker(): Promise<void> {
  // With memory to spare, V8 lets a heap grow to four times what is in use before it collects.
  setFlagsFromString('--heap-growing-percent=30');
  return runRole('worker', async (store, logger, settings) => {
    const { installRuntime, startWorker } = await import('../../worker/worker.ts');
    const problem = await findSandboxProblem(settings, sandboxModeFor(settings));
    if (problem) logger.warn(problem, "No sandbox works, so repositories' checks will be skipped");

    installRuntime(logger, settings.env.HULA_WORKER_METRICS);
    return startWorker(store, loadSettings, logger);
  });
}
