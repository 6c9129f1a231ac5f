import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { SERVICES, type ServiceName } from '../../config/repo-schema.ts';
import { builtFile } from '../../system/installation.ts';
import { shellWord } from '../../system/shell.ts';
import { nodeIn } from '../sandbox/container.ts';
import { hasOwnRoot, readOutputFile, type Sandbox, writeInputFile } from '../sandbox/sandbox.ts';
import type { Session } from '../sandbox/session.ts';
import { SERVERS } from './servers.ts';

/** Each is seconds apart. A suite that only tests its handling of a refusal has moved on by then. */
const TRIES_THAT_SHOW_A_NEED = 3;

/**
 * Watches for connections to services that do not run. Returns a function that lists those that the
 * commands keep trying. It finds none in a sandbox that shares the worker's network.
 */
export async function watchForMissingServices(
  sandbox: Sandbox,
  session: Session,
): Promise<() => Promise<ServiceName[]>> {
  if (!hasOwnRoot(sandbox)) return async () => [];
  const script = await readFile(builtFile('lib/environment/services/sentinel.js'));
  const log = `hula-refused-${randomUUID()}`;
  const command = [
    ...nodeIn(sandbox),
    await writeInputFile(sandbox, 'sentinel.mjs', script),
    `/tmp/${log}`,
    ...SERVICES.map((name) => String(SERVERS[name].port)),
  ];
  // A short command has explained itself before this starts.
  await session.run(`(sleep 2; exec env -i ${command.map(shellWord).join(' ')}) >/dev/null 2>&1 &`, {
    timeout: '1m',
  });

  return async () => {
    const ports = (await readOutputFile(sandbox, log, 4_096))?.split('\n') ?? [];
    const triesAt = (name: ServiceName): number =>
      ports.filter((port) => Number(port) === SERVERS[name].port).length;
    return SERVICES.filter((name) => triesAt(name) >= TRIES_THAT_SHOW_A_NEED);
  };
}

/** Whether a command in a sandbox with a network of its own has tried an address outside it. Linux counts those. */
export async function hasTriedNetwork(session: Session): Promise<boolean> {
  const { output } = await session.run('cat /proc/net/snmp', { timeout: '1m' });
  const [names = [], values = []] = output.split('\n', 2).map((line) => line.split(' '));
  return Number(values[names.indexOf('OutNoRoutes')]) > 0;
}
