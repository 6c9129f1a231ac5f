import { authorizationsFor } from '../credentials.ts';
import { ServiceClient } from '../http.ts';
import type { Link } from '../service.ts';
import { githubApiUrl } from './app.ts';
import { type RepoApi, repoApi } from './shared.ts';

const HEADERS = { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' };

export function githubApi(link: Link): RepoApi {
  const client = new ServiceClient(
    link,
    githubApiUrl(link.connection),
    async () => (await authorizationsFor(link)).api,
    HEADERS,
  );
  return repoApi(client, link.project, { per_page: 100 });
}
