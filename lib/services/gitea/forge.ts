import type { Connection } from '../../config/repositories.ts';
import type { Forge } from '../forge.ts';
import { NotFound, ServiceClient } from '../http.ts';
import { encodePath, pullSchema, pullsApi, toPullRequest } from '../pulls-api.ts';

export function giteaForge(connection: Connection, signal?: AbortSignal): Forge {
  const apiUrl = connection.apiUrl ?? `${connection.url}/api/v1`;
  const client = new ServiceClient(
    connection,
    apiUrl,
    { authorization: `token ${connection.token}` },
    signal,
  );
  const pulls = `/repos/${encodePath(connection.project)}/pulls`;

  return {
    ...pullsApi(client, pulls),
    async findPullRequest(branch, base) {
      try {
        const path = `${pulls}/${encodeURIComponent(base)}/${encodePath(branch)}`;
        return toPullRequest(await client.request('GET', path, pullSchema));
      } catch (error) {
        if (error instanceof NotFound) return undefined;
        throw error;
      }
    },
  };
}
