// The parts of the API that GitHub and Gitea have in common.
import { z } from 'zod';
import type { PullRequest } from '../../../contracts/task.ts';
import { type Account, accountOf } from '../account.ts';
import type { CiFailure, PullRequestHandle, ReviewComment } from '../forge.ts';
import {
  encodePath,
  ifVisible,
  optionalUrl,
  type Query,
  type ServiceClient,
  text,
  time,
  webUrl,
} from '../http.ts';
import { forgeIssueId } from '../issue-keys.ts';
import { asMarkdown } from '../markers.ts';
import { priorityOfLabels } from '../priorities.ts';
import { byTime, type Discussion, type Person, type Probe, type Service } from '../service.ts';
import type { ChangedIssue, TrackerIssue } from '../tracker.ts';

/** One repository's part of the API. */
export interface RepoApi {
  client: ServiceClient;
  project: string;
  path: string;
  pageSize: Query;
  account: Account;
}

export function repoApi(
  service: Service,
  client: ServiceClient,
  pageSize: Query,
  askLogin = async () => (await client.get('/user', userSchema)).id,
): RepoApi {
  const { project } = service;
  return {
    client,
    project,
    path: `/repos/${encodePath(project)}`,
    pageSize,
    account: accountOf(service, askLogin),
  };
}

/** A deleted account comes as null. Gitea's own accounts have ids below zero. */
export const userSchema = z
  .object({ login: z.string(), id: z.number().optional(), type: z.string().optional() })
  .nullish()
  .transform(
    (user): Person => ({
      id: user?.login ?? 'ghost',
      name: user?.login ?? 'ghost',
      isBot: user?.type === 'Bot' || (user?.id ?? 0) < 0,
    }),
  );

export const pullSchema = z.object({
  number: z.int(),
  html_url: webUrl,
  state: z.string(),
  merged_at: z.string().nullish(),
  base: z.object({ ref: z.string() }),
});

/** Only Gitea lists the files of an issue or a comment. */
export const assetsSchema = z
  .array(z.object({ uuid: z.string(), name: z.string(), size: z.number() }))
  .nullable()
  .transform((assets) => (assets ?? []).map(({ uuid, name, size }) => ({ id: uuid, name, bytes: size })));

export const commentSchema = z.object({
  id: z.int(),
  user: userSchema,
  body: text,
  created_at: time,
  updated_at: time.optional(),
  html_url: optionalUrl,
  assets: assetsSchema.optional(),
});

const reviewSchema = z.object({
  id: z.int(),
  user: userSchema,
  body: text,
  state: z.string(),
  submitted_at: time.nullish(),
  html_url: optionalUrl,
  comments_count: z.int().optional(),
});

export const issueSchema = z.object({
  number: z.int(),
  html_url: webUrl,
  state: z.string(),
  title: z.string(),
  body: text,
  labels: z
    .array(z.union([z.object({ name: z.string() }).transform(({ name }) => name), z.string()]))
    .nullish(),
  assignees: z.array(userSchema).nullish(),
  pull_request: z.unknown().optional(),
  assets: assetsSchema.optional(),
});

export function toPullRequest(pull: z.infer<typeof pullSchema>): PullRequest {
  return { url: pull.html_url, number: pull.number };
}

export function toComment(
  { id, user, body, created_at, updated_at, html_url, assets }: z.infer<typeof commentSchema>,
  kind = 'comment',
): ReviewComment {
  return {
    id: `${kind}-${id}`,
    author: user,
    text: body,
    at: created_at,
    editedAt: updated_at,
    url: html_url,
    files: assets,
  };
}

export function toVerdict(review: z.infer<typeof reviewSchema>): ReviewComment {
  return {
    ...toComment({ ...review, created_at: review.submitted_at ?? 0 }, 'review'),
    isResolved: ['APPROVED', 'DISMISSED'].includes(review.state),
  };
}

export function discussionOf(
  { client, path, pageSize, account }: RepoApi,
  number: number,
  filesOf: Discussion['filesOf'],
): Discussion {
  const comments = `${path}/issues/${number}/comments`;
  return {
    filesOf,
    listComments: async () =>
      (await client.list(comments, commentSchema, pageSize)).map((comment) => toComment(comment)),
    async postComment(message) {
      await account.learn((await client.post(comments, commentSchema, { body: asMarkdown(message) })).user);
    },
    updateComment: (id, message) =>
      client.change('PATCH', `${path}/issues/comments/${id.replace('comment-', '')}`, {
        body: asMarkdown(message),
      }),
    textOf: asMarkdown,
    isSelf: account.is,
    async hasWriteAccess({ id }) {
      const found = await ifVisible(
        client.get(
          `${path}/collaborators/${encodeURIComponent(id)}/permission`,
          z.object({ permission: z.string() }),
        ),
      );
      return ['owner', 'admin', 'write'].includes(found?.permission ?? '');
    },
  };
}

export function pullRequestOf(
  api: RepoApi,
  number: number,
  filesOf: Discussion['filesOf'],
  listLineComments: (reviews: z.infer<typeof reviewSchema>[]) => Promise<ReviewComment[]>,
): PullRequestHandle {
  const { client, path, pageSize } = api;
  const discussion = discussionOf(api, number, filesOf);
  return {
    ...discussion,
    async read() {
      const { state, merged_at, base } = await client.get(`${path}/pulls/${number}`, pullSchema);
      return { state: merged_at ? 'merged' : state === 'closed' ? 'closed' : 'open', base: base.ref };
    },
    async listComments() {
      const reviews = (await client.list(`${path}/pulls/${number}/reviews`, reviewSchema, pageSize)).filter(
        ({ state }) => state !== 'PENDING',
      );
      return byTime([
        ...(await discussion.listComments()),
        ...reviews.filter(({ body }) => body).map(toVerdict),
        ...(await listLineComments(reviews)),
      ]);
    },
  };
}

export async function createPull(
  { client, path }: RepoApi,
  fields: object,
  reviewers: string[],
): Promise<PullRequest> {
  const pull = await client.post(`${path}/pulls`, pullSchema, fields);
  if (reviewers.length > 0)
    await client.post(`${path}/pulls/${pull.number}/requested_reviewers`, z.unknown(), { reviewers });
  return toPullRequest(pull);
}

const statusSchema = z.object({
  context: z.string(),
  state: z.string().optional(),
  status: z.string().optional(),
  target_url: text,
  description: text,
});

export async function listFailedStatuses(
  { client, path, pageSize }: RepoApi,
  commit: string,
): Promise<CiFailure[]> {
  const combined = z.object({ statuses: z.array(statusSchema).nullish() });
  const statuses = await client.numberedPages(
    `${path}/commits/${commit}/status`,
    combined,
    pageSize,
    (page) => page.statuses ?? [],
  );
  return statuses
    .filter(({ state, status }) => ['failure', 'error'].includes(state ?? status ?? ''))
    .map(({ context, target_url, description }) => ({ name: context, url: target_url, description }));
}

export async function readIssue({ client, path, project }: RepoApi, number: number): Promise<TrackerIssue> {
  const { html_url, state, title, body, labels, assignees, assets } = await client.get(
    `${path}/issues/${number}`,
    issueSchema,
  );
  const id = forgeIssueId(project, number);
  // Forges have no components, so labels are used instead.
  return {
    id,
    key: id,
    url: html_url,
    project,
    components: labels ?? [],
    labels: labels ?? [],
    isOpen: state === 'open',
    priority: priorityOfLabels(labels ?? []),
    assignees: assignees ?? [],
    title,
    description: body,
    acceptance: '',
    files: assets,
  };
}

/** Closing it again would replace the reason that a person gave. */
export async function closeIssue(api: RepoApi, number: number): Promise<void> {
  if ((await readIssue(api, number)).isOpen)
    await api.client.change('PATCH', `${api.path}/issues/${number}`, { state: 'closed' });
}

export async function listChangedIssues(
  { client, path, project, pageSize }: RepoApi,
  since: number,
  query: Query = {},
): Promise<ChangedIssue[]> {
  const issues = await client.list(`${path}/issues`, issueSchema, {
    ...pageSize,
    ...query,
    state: 'all',
    since: new Date(since).toISOString().replace(/\.\d+/, ''),
  });
  return issues
    .filter(({ pull_request }) => !pull_request)
    .sort((a, b) => a.number - b.number)
    .map(({ number, labels }) => ({
      id: forgeIssueId(project, number),
      priority: priorityOfLabels(labels ?? []),
    }));
}

export function readProbe(
  { client, path, pageSize }: RepoApi,
  ability: string,
  needs: string,
  rest: string,
): Probe {
  return { ability, needs, run: () => client.get(path + rest, z.unknown(), pageSize) };
}
