import { authorizationsFor } from '../credentials.ts';
import { type RepoApi, repoApi } from '../github/shared.ts';
import { ServiceClient } from '../http.ts';
import type { Link } from '../service.ts';

export function giteaApi(link: Link): RepoApi {
  const { url, apiUrl = `${url}/api/v1` } = link.connection;
  return repoApi(
    new ServiceClient(link, apiUrl, async () => (await authorizationsFor(link)).api),
    link.project,
    { limit: 50 },
  );
}
