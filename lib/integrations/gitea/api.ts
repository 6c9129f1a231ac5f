import { authorizationsFor } from '../credentials.ts';
import { type RepoApi, repoApi } from '../github/shared.ts';
import { ServiceClient } from '../http.ts';
import type { Service } from '../service.ts';

export function giteaApi(service: Service): RepoApi {
  const { url, apiUrl = `${url}/api/v1` } = service.connection;
  return repoApi(
    service,
    new ServiceClient(service, apiUrl, async () => (await authorizationsFor(service)).api),
    { limit: 50 },
  );
}
