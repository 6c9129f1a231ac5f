import { z } from 'zod';
import type { Connection } from '../../config/repositories.ts';
import type { Forge } from '../forge.ts';
import { ServiceClient } from '../http.ts';
import { encodePath, pullSchema, pullsApi, toPullRequest } from '../pulls-api.ts';

export function githubForge(connection: Connection, signal?: AbortSignal): Forge {
  const { url, project, token } = connection;
  const apiUrl =
    connection.apiUrl ?? (url === 'https://github.com' ? 'https://api.github.com' : `${url}/api/v3`);
  const headers = {
    authorization: `Bearer ${token}`,
    accept: 'application/vnd.github+json',
    'x-github-api-version': '2022-11-28',
  };
  const client = new ServiceClient(connection, apiUrl, headers, signal);
  const pulls = `/repos/${encodePath(project)}/pulls`;

  return {
    ...pullsApi(client, pulls),
    async findPullRequest(branch, base) {
      const query = new URLSearchParams({ state: 'all', head: `${project.split('/')[0]}:${branch}`, base });
      const [newest] = await client.request('GET', `${pulls}?${query}`, z.array(pullSchema));
      return newest && toPullRequest(newest);
    },
  };
}
