import { authorizationsFor } from '../credentials.ts';
import { ServiceClient } from '../http.ts';
import type { Service } from '../service.ts';
import { appLogin, githubApiUrl } from './app.ts';
import { type RepoApi, repoApi } from './shared.ts';

export function githubApi(service: Service, accept = 'application/vnd.github+json'): RepoApi {
  const client = new ServiceClient(
    service,
    githubApiUrl(service.connection),
    async () => (await authorizationsFor(service)).api,
    { accept, 'x-github-api-version': '2022-11-28' },
  );
  const { app } = service.connection;
  return repoApi(service, client, { per_page: 100 }, app && (() => appLogin(service, app)));
}
