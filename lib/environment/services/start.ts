import { oneLine, shorten } from '../../../contracts/wording.ts';
import { SERVICES, type Service, type ServiceName, type Services } from '../../config/repo-schema.ts';
import { shellWord } from '../../system/shell.ts';
import type { Tools } from '../runtimes/tools.ts';
import { serviceWrapper } from '../sandbox/container.ts';
import type { Session } from '../sandbox/session.ts';
import { SERVERS } from './servers.ts';

const DATA = '/tmp/hula-services';
const START_TIMEOUT = '3m';

interface Running {
  name: ServiceName;
  service: Service;
  port: number;
  bin: string;
}

function provided(services: Services, { servers }: Tools): Running[] {
  return SERVICES.flatMap((name) => {
    const [service, bin] = [services[name], servers[name]];
    return service && bin ? { name, service, bin, port: service.port ?? SERVERS[name].port } : [];
  });
}

/** Where two services claim a variable, the first in `SERVICES` has it. */
export function serviceVariables(services: Services, tools: Tools): Record<string, string> {
  const each = provided(services, tools).map(({ name, service, port }) =>
    SERVERS[name].variables(service, port),
  );
  return Object.assign({}, ...each.reverse());
}

export function serviceHosts(services: Services, tools: Tools): string[] {
  return provided(services, tools).flatMap(({ name, service }) => [name, ...(service.hosts ?? [])]);
}

/** Starts each service on empty data. They end with the session. Returns why one did not start, for each such. */
export async function startServices(
  session: Session,
  services: Services,
  tools: Tools,
  signal?: AbortSignal,
): Promise<string[]> {
  const problems: string[] = [];
  const shell = [...serviceWrapper(session.sandbox), '/bin/sh'].map(shellWord).join(' ');
  for (const { name, service, port, bin } of provided(services, tools)) {
    const { title, serve, ready, fill } = SERVERS[name];
    const script = `
      rm -rf ${DATA}/${name}; mkdir -p ${DATA}/${name} && cd ${DATA}/${name} || exit
      (${serve(service, port)}) >../${name}.log 2>&1 &
      until ${ready(service, port)} >/dev/null 2>&1; do
        kill -0 $! 2>/dev/null || { tail -n 5 ../${name}.log; exit 1; }
        sleep 0.05
      done
      ${fill?.(service, port) ?? ''}`;
    // The repository's variables are for its clients, and would mislead a server.
    const { exitCode, ending, output } = await session.run(
      `env -i PATH=${shellWord(bin)}:/usr/bin:/bin HOME=/tmp LANG=C.UTF-8 ${shell} -c ${shellWord(script)}`,
      { timeout: START_TIMEOUT, signal },
    );
    if (exitCode !== 0)
      problems.push(`${title} did not start: ${shorten(oneLine(output), 400) || `it ${ending}`}`);
  }
  return problems;
}
