import { z } from 'zod';
import { actionsLogToFailure } from '../ci-logs.ts';
import type { CiFailure, Forge, ReviewComment } from '../forge.ts';
import { ifVisible, text } from '../http.ts';
import { pushProbe } from '../push-probe.ts';
import type { Service } from '../service.ts';
import { githubApi } from './api.ts';
import { githubFiles } from './files.ts';
import {
  commentSchema,
  createPull,
  listFailedStatuses,
  pullRequestOf,
  pullSchema,
  type RepoApi,
  readProbe,
  toComment,
  toPullRequest,
} from './shared.ts';

const lineCommentSchema = commentSchema.extend({
  path: z.string(),
  line: z.int().nullish(),
  side: z.string().nullish(),
});

const checkRunSchema = z.object({
  id: z.int(),
  name: z.string(),
  conclusion: text,
  html_url: text,
  app: z.object({ slug: text }).nullish(),
  output: z.object({ title: text, summary: text }),
});

async function listFailedRuns({ client, path, pageSize }: RepoApi, commit: string): Promise<CiFailure[]> {
  const page = z.object({ check_runs: z.array(checkRunSchema) });
  // Fine-grained tokens cannot be granted access to check runs.
  const runs = await ifVisible(
    client.numberedPages(
      `${path}/commits/${commit}/check-runs`,
      page,
      pageSize,
      ({ check_runs }) => check_runs,
    ),
  );
  return (runs ?? [])
    .filter(({ conclusion }) => ['failure', 'timed_out'].includes(conclusion))
    .map(({ id, name, html_url, app, output }) => ({
      name,
      url: html_url,
      description: [output.title, output.summary].filter(Boolean).join('\n'),
      readLog:
        app?.slug === 'github-actions'
          ? () => client.log(`${path}/actions/jobs/${id}/logs`).then(actionsLogToFailure)
          : undefined,
    }));
}

export function githubForge(service: Service): Forge {
  const api = githubApi(service);
  const { client, path, project, pageSize } = api;

  return {
    async findPullRequest(branch) {
      const [newest] = await client.get(`${path}/pulls`, z.array(pullSchema), {
        state: 'all',
        head: `${project.split('/')[0]}:${branch}`,
      });
      return newest && toPullRequest(newest);
    },
    createPullRequest: ({ branch, base, title, body, isDraft, reviewers }) =>
      createPull(api, { head: branch, base, title, body, draft: isDraft }, reviewers),

    pullRequest: (number) =>
      pullRequestOf(api, number, githubFiles(service, number), async () =>
        (await client.list(`${path}/pulls/${number}/comments`, lineCommentSchema, pageSize)).map(
          (comment): ReviewComment => ({
            ...toComment(comment, 'line'),
            path: comment.path,
            line: comment.line ?? undefined,
            side: comment.side === 'LEFT' ? 'old' : 'new',
          }),
        ),
      ),
    listFailures: async (commit) => [
      ...(await listFailedRuns(api, commit)),
      ...(await listFailedStatuses(api, commit)),
    ],

    probes: () => [
      pushProbe(service, 'write access, with the scope repo or Contents: write'),
      readProbe(api, 'read pull requests', 'Pull requests: write', '/pulls'),
      readProbe(api, 'read commit statuses', 'Commit statuses: read', '/commits/HEAD/status'),
      {
        ...readProbe(
          api,
          'read check runs',
          'the scope repo, or an App with Checks: read',
          '/commits/HEAD/check-runs',
        ),
        otherwise: 'only commit statuses count as CI',
      },
    ],
  };
}
