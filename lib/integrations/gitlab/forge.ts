import { z } from 'zod';
import { BlockingError } from '../../system/errors.ts';
import { gitlabLogToFailure } from '../ci-logs.ts';
import type { Forge } from '../forge.ts';
import { ifVisible, text, transientIf, webUrl } from '../http.ts';
import type { Service } from '../service.ts';
import { DEVELOPER, discussionOf, gitlabApi, isDeveloper, PAGE_SIZE, scopeProbe, userSchema } from './api.ts';

const mergeRequestSchema = z.object({
  iid: z.int(),
  web_url: webUrl,
  state: z.string(),
  target_branch: z.string(),
  source_project_id: z.int().nullish(),
  target_project_id: z.int().nullish(),
  head_pipeline: z.object({ sha: z.string() }).nullish(),
});
const statusSchema = z.object({
  id: z.int(),
  name: z.string(),
  status: z.string(),
  target_url: text,
  description: text,
  allow_failure: z.boolean().nullish(),
});
const accessSchema = z.object({ access_level: z.coerce.number() }).nullish();

export function gitlabForge(service: Service): Forge {
  const api = gitlabApi(service);
  const { client, path } = api;
  const toPullRequest = ({ iid, web_url }: z.infer<typeof mergeRequestSchema>) => ({
    url: web_url,
    number: iid,
  });

  async function idOf(username: string): Promise<number> {
    const [user] = await client.get('/users', z.array(z.object({ id: z.int() })), { username });
    if (!user)
      throw new BlockingError(
        'forge-rejected',
        `${service.connection.url} has no user ${username}.`,
        'Fix pullRequestReviewers.',
      );
    return user.id;
  }

  /** A merged-results pipeline runs on a commit of GitLab's own, which has ours as a parent. */
  async function testedCommits(commit: string, number: number): Promise<string[]> {
    const sha = (await client.get(`${path}/merge_requests/${number}`, mergeRequestSchema)).head_pipeline?.sha;
    if (!sha || sha === commit) return [commit];
    const tested = await ifVisible(
      client.get(
        `${path}/repository/commits/${encodeURIComponent(sha)}`,
        z.object({ parent_ids: z.array(z.string()) }),
      ),
    );
    return tested?.parent_ids.includes(commit) ? [commit, sha] : [commit];
  }

  return {
    async findPullRequest(branch) {
      const found = await client.list(`${path}/merge_requests`, mergeRequestSchema, {
        ...PAGE_SIZE,
        source_branch: branch,
        state: 'all',
      });
      // Anyone's fork can have a branch of this name.
      const own = found.find(
        ({ source_project_id, target_project_id }) => source_project_id === target_project_id,
      );
      return own && toPullRequest(own);
    },
    async createPullRequest({ branch, base, title, body, isDraft, reviewers }) {
      const reviewer_ids = await Promise.all(reviewers.map(idOf));
      const fields = {
        source_branch: branch,
        target_branch: base,
        title: isDraft ? `Draft: ${title}` : title,
        description: body,
        reviewer_ids,
      };
      // The API learns of a push some time after git has accepted it.
      const retryIfLagging = transientIf(service, 400, /source.branch.{0,100}does not exist/i);
      return toPullRequest(
        await client.post(`${path}/merge_requests`, mergeRequestSchema, fields).catch(retryIfLagging),
      );
    },

    pullRequest: (number) => ({
      ...discussionOf(api, `merge_requests/${number}`),
      async read() {
        const { state, target_branch } = await client.get(
          `${path}/merge_requests/${number}`,
          mergeRequestSchema,
        );
        return { state: state === 'merged' || state === 'closed' ? state : 'open', base: target_branch };
      },
    }),

    // This list holds the pipelines' jobs too, under the jobs' own ids.
    async listFailures(commit, number) {
      const statuses = await Promise.all(
        (await testedCommits(commit, number)).map((sha) =>
          client.list(
            `${path}/repository/commits/${encodeURIComponent(sha)}/statuses`,
            statusSchema,
            PAGE_SIZE,
          ),
        ),
      );
      // It spans all pipelines of the commit, and a later one may have cleared a failure.
      const newest = new Map(
        statuses
          .flat()
          .sort((a, b) => a.id - b.id)
          .map((status) => [status.name, status]),
      );
      return [...newest.values()]
        .filter(({ status, allow_failure }) => status === 'failed' && !allow_failure)
        .map(({ id, name, target_url, description }) => ({
          name,
          url: target_url,
          description,
          readLog: () => client.log(`${path}/jobs/${id}/trace`).then(gitlabLogToFailure),
        }));
    },

    probes: () => [
      scopeProbe(api),
      {
        ability: 'push',
        needs: 'the Developer role',
        async run() {
          const { permissions } = await client.get(
            path,
            z.object({ permissions: z.object({ project_access: accessSchema, group_access: accessSchema }) }),
          );
          // These leave out access that comes through a group with which the project is shared.
          return (
            Object.values(permissions).some((access) => (access?.access_level ?? 0) >= DEVELOPER) ||
            isDeveloper(api, await client.get('/user', userSchema))
          );
        },
      },
    ],
  };
}
