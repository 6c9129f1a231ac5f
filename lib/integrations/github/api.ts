import { authorizationsFor } from '../credentials.ts';
import { ServiceClient } from '../http.ts';
import type { Service } from '../service.ts';
import { githubApiUrl } from './app.ts';
import { type RepoApi, repoApi } from './shared.ts';

const HEADERS = { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' };

export function githubApi(service: Service): RepoApi {
  const client = new ServiceClient(
    service,
    githubApiUrl(service.connection),
    async () => (await authorizationsFor(service)).api,
    HEADERS,
  );
  return repoApi(client, service.project, { per_page: 100 });
}
