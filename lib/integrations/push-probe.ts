import { authorizationsFor } from './credentials.ts';
import { encodePath, ServiceClient } from './http.ts';
import type { Probe, Service } from './service.ts';

/** The API tells what a token's owner may do. The first request of a push tells what the token may, and writes nothing. */
export function pushProbe(service: Service, needs: string): Probe {
  const git = new ServiceClient(
    service,
    service.connection.url,
    async () => (await authorizationsFor(service)).git,
    { accept: '*/*' },
  );
  return {
    ability: 'push',
    needs,
    run: () => git.reach(`/${encodePath(service.project)}.git/info/refs`, { service: 'git-receive-pack' }),
  };
}
