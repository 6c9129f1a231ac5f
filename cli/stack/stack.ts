import { once } from 'node:events';
import { join } from 'node:path';
import { toMilliseconds } from '../../contracts/fields.ts';
import {
  type RunningStack,
  readRunningStack,
  removeRunningStack,
  writeRunningStack,
} from '../../lib/config/running-stack.ts';
import { ensureAdminToken } from '../../lib/config/secrets.ts';
import { DEFAULT_PORT, localUrl, type Settings } from '../../lib/config/settings.ts';
import { openStore } from '../../lib/store/store.ts';
import { type Child, startChild } from '../../lib/system/children.ts';
import { InputError } from '../../lib/system/errors.ts';
import { builtFile } from '../../lib/system/installation.ts';
import { tryLock, type Unlock } from '../../lib/system/lock.ts';
import { freePort, probePort } from '../../lib/system/ports.ts';
import type { Variables } from '../../lib/system/variables.ts';
import { obtainTemporalCli } from '../../worker/temporal-cli.ts';
import { killOrphanedServer, startTemporalServer } from '../../worker/temporal-server.ts';
import { inform } from '../terminal.ts';
import { Supervisor } from './supervisor.ts';

const DEFAULT_PORTS = { HULA_PORT: DEFAULT_PORT, HULA_TEMPORAL_PORT: 7233, HULA_TEMPORAL_UI_PORT: 8233 };

export interface Stack extends RunningStack {
  token: string;
  stop(): Promise<void>;
}

export function lockHome(home: string): Unlock {
  const unlock = tryLock(join(home, 'locks', 'up'));
  if (unlock) return unlock;
  const running = readRunningStack(home);
  const where = running ? `, at ${running.url} (process ${running.pid})` : '';
  throw new InputError(
    `HULA is already running on the data in ${home}${where}. Use that one, or set another HULA_HOME.`,
  );
}

/** Starts Temporal, unless there is an outside one, and then the API and a worker. The caller holds the home's lock. */
export async function startStack(settings: Settings): Promise<Stack> {
  const { home, env } = settings;
  const token = ensureAdminToken(settings);
  // Migrates once, before two processes want to.
  await (await openStore(settings)).close();

  const supervisor = new Supervisor();
  try {
    await killOrphanedServer(home);
    const port = await choosePort(settings, 'HULA_PORT', env.HULA_HOST);
    const temporal = env.TEMPORAL_ADDRESS
      ? { temporalAddress: env.TEMPORAL_ADDRESS, temporalUiUrl: env.HULA_TEMPORAL_UI_URL }
      : await runTemporal(settings, supervisor);

    const variables = {
      ...settings.inherited,
      HULA_HOME: home,
      HULA_PORT: String(port),
      TEMPORAL_ADDRESS: temporal.temporalAddress,
      HULA_TEMPORAL_UI_URL: temporal.temporalUiUrl,
    };
    const starts = await Promise.allSettled([
      supervisor.run('The API', () => startRole('api', variables, settings)),
      supervisor.run('The worker', () => startRole('worker', variables, settings)),
    ]);
    for (const start of starts) if (start.status === 'rejected') throw start.reason;

    const url = localUrl(settings, port);
    const running = { pid: process.pid, url, publicUrl: env.HULA_URL ?? url, ...temporal };
    writeRunningStack(home, running);
    return { ...running, token, stop: () => supervisor.stop().finally(() => removeRunningStack(home)) };
  } catch (error) {
    await supervisor.stop();
    throw error;
  }
}

async function runTemporal(
  settings: Settings,
  supervisor: Supervisor,
): Promise<Pick<RunningStack, 'temporalAddress' | 'temporalUiUrl'>> {
  const { home, env } = settings;
  const cli = await obtainTemporalCli(settings, inform);
  const port = await choosePort(settings, 'HULA_TEMPORAL_PORT');
  const uiPort = await choosePort(settings, 'HULA_TEMPORAL_UI_PORT');

  await supervisor.run('Temporal', () =>
    startTemporalServer({ cli, home, port, uiPort, namespace: env.TEMPORAL_NAMESPACE }),
  );
  return {
    temporalAddress: `127.0.0.1:${port}`,
    temporalUiUrl: env.HULA_TEMPORAL_UI_URL ?? `http://127.0.0.1:${uiPort}`,
  };
}

/** A busy default gives way to the next free port. A port that was asked for does not. */
async function choosePort(
  { env }: Settings,
  name: keyof typeof DEFAULT_PORTS,
  host?: string,
): Promise<number> {
  const asked = env[name];
  if (asked) {
    if (await probePort(asked, host)) return asked;
    throw new InputError(`${name}: port ${asked} is in use.`);
  }

  const port = await freePort(DEFAULT_PORTS[name], host);
  if (port !== DEFAULT_PORTS[name])
    inform(`Port ${DEFAULT_PORTS[name]} is in use, so ${port} takes its place.`);
  return port;
}

async function startRole(
  role: 'api' | 'worker',
  variables: Variables,
  { home, env }: Settings,
): Promise<Child> {
  const child = startChild(
    [builtFile('cli/main.js'), role],
    variables,
    join(home, 'logs', `${role}.log`),
    toMilliseconds(env.HULA_SHUTDOWN_GRACE),
  );
  const isReady = await Promise.race([
    once(child.process, 'message').then(() => true),
    child.exited.then(() => false),
  ]);
  if (!isReady) throw new InputError(`The ${role} did not start: ${child.logTail().replace(/^error: /, '')}`);
  return child;
}
