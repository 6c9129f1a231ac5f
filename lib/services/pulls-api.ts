import { z } from 'zod';
import type { PullRequest } from '../../contracts/task.ts';
import type { Forge } from './forge.ts';
import type { ServiceClient } from './http.ts';

export const pullSchema = z.object({
  number: z.int(),
  html_url: z.url({ protocol: /^https?$/ }),
  state: z.string(),
  merged_at: z.string().nullish(),
});

export function toPullRequest(pull: z.infer<typeof pullSchema>): PullRequest {
  return { url: pull.html_url, number: pull.number };
}

export function encodePath(path: string): string {
  return path.split('/').map(encodeURIComponent).join('/');
}

/** The calls that Gitea took over from GitHub unchanged. */
export function pullsApi(client: ServiceClient, pulls: string): Omit<Forge, 'findPullRequest'> {
  return {
    async createPullRequest({ branch, ...request }) {
      return toPullRequest(await client.request('POST', pulls, pullSchema, { ...request, head: branch }));
    },
    async stateOf(number) {
      const pull = await client.request('GET', `${pulls}/${number}`, pullSchema);
      if (pull.merged_at) return 'merged';
      return pull.state === 'closed' ? 'closed' : 'open';
    },
  };
}
