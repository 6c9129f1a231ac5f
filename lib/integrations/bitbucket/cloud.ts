import { z } from 'zod';
import { accountOf } from '../account.ts';
import { pipelinesLogToFailure } from '../ci-logs.ts';
import { authorizationsFor } from '../credentials.ts';
import type { Forge, ReviewComment } from '../forge.ts';
import {
  encodePath,
  ifVisible,
  optionalUrl,
  type Query,
  ServiceClient,
  text,
  time,
  webUrl,
} from '../http.ts';
import { asMarkdown } from '../markers.ts';
import { byTime, type Message, type Person, type Service } from '../service.ts';
import { cloudFiles } from './files.ts';

const STATES = { OPEN: 'open', MERGED: 'merged', DECLINED: 'closed', SUPERSEDED: 'closed' } as const;

const endSchema = z.object({
  branch: z.object({ name: z.string() }),
  repository: z.object({ full_name: z.string() }).nullish(),
});
const pullSchema = z.object({
  id: z.int(),
  state: z.string(),
  links: z.object({ html: z.object({ href: webUrl }) }),
  source: endSchema,
  destination: endSchema,
});

const userSchema = z
  .object({ type: text, account_id: text, uuid: text, display_name: text })
  .nullish()
  .transform(
    (user): Person => ({
      id: user?.account_id || user?.uuid || '',
      altId: user?.uuid,
      name: user?.display_name || 'Former user',
      isBot: user?.type === 'app_user',
    }),
  );

const commentSchema = z.object({
  id: z.int(),
  user: userSchema,
  content: z.object({ raw: text }),
  created_on: time,
  links: z.object({ html: z.object({ href: optionalUrl }).optional() }).optional(),
  deleted: z.boolean().optional(),
  pending: z.boolean().optional(),
  resolution: z.unknown().optional(),
  inline: z.object({ path: z.string(), to: z.int().nullish(), from: z.int().nullish() }).nullish(),
});
const statusSchema = z.object({
  key: z.string(),
  name: text,
  state: z.string(),
  url: text,
  description: text,
});
const stepSchema = z.object({
  uuid: z.string(),
  state: z.object({ result: z.object({ name: z.string() }).nullish() }),
});

function toComment({
  id,
  user,
  content,
  created_on,
  links,
  resolution,
  inline,
}: z.infer<typeof commentSchema>): ReviewComment {
  const place = inline && {
    path: inline.path,
    line: inline.to ?? inline.from ?? undefined,
    side: inline.to || !inline.from ? ('new' as const) : ('old' as const),
  };
  return {
    id: String(id),
    author: user,
    text: content.raw,
    at: created_on,
    url: links?.html?.href,
    isResolved: !!resolution,
    ...place,
  };
}

const textOf = (message: Message): string => asMarkdown(message, (id) => `@{${id}}`);
/** The OpenAPI document asks for a `type` too, but Bitbucket refuses a comment that has one. */
const bodyOf = (message: Message): object => ({ content: { raw: textOf(message) } });

/** Quotes a string for Bitbucket's query language. */
const quoted = JSON.stringify;

export function bitbucketForge(service: Service): Forge {
  const { connection, project } = service;
  const client = new ServiceClient(
    service,
    connection.apiUrl ?? 'https://api.bitbucket.org/2.0',
    async () => (await authorizationsFor(service)).api,
  );
  const account = accountOf(service, async () => (await client.get('/user', userSchema)).id);
  const path = `/repositories/${encodePath(project)}`;
  const [workspace = '', slug = ''] = project.split('/').map(encodeURIComponent);
  const toPullRequest = ({ id, links }: z.infer<typeof pullSchema>) => ({ url: links.html.href, number: id });

  function list<Item>(address: string, item: z.ZodType<Item>, query: Query = {}): Promise<Item[]> {
    const page = z.object({ values: z.array(item), next: z.url().optional() });
    return client.pages(address, page, { pagelen: 50, ...query }, ({ body: { values, next } }) => {
      const parameters = next && new URL(next).searchParams;
      return {
        items: values,
        next: parameters
          ? Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)]))
          : undefined,
      };
    });
  }

  async function pipelineLog(url: string): Promise<string> {
    const build = /pipelines?\b.*\/results\/(\d+)/.exec(url)?.[1];
    const steps = (build && (await ifVisible(list(`${path}/pipelines/${build}/steps`, stepSchema)))) || [];
    const failed = steps.find(({ state }) => state.result?.name === 'FAILED');
    return failed
      ? client.log(`${path}/pipelines/${build}/steps/${encodeURIComponent(failed.uuid)}/log`)
      : '';
  }

  const hasScope = async (scopes: string[]): Promise<boolean> => {
    const granted = (await client.getReply(path, z.unknown())).headers.get('x-oauth-scopes');
    return granted === null || granted.split(/,\s*/).some((scope) => scopes.includes(scope));
  };

  return {
    // Bitbucket overwrites an existing pull request on create, which would lose people's edits.
    async findPullRequest(branch) {
      const pulls = await list(`${path}/pullrequests`, pullSchema, {
        state: Object.keys(STATES),
        q: `source.branch.name=${quoted(branch)}`,
      });
      const own = pulls.find(
        ({ source, destination }) =>
          source.branch.name === branch && source.repository?.full_name === destination.repository?.full_name,
      );
      return own && toPullRequest(own);
    },
    async createPullRequest({ branch, base, title, body, isDraft, reviewers }) {
      const created = await client.post(`${path}/pullrequests`, pullSchema, {
        type: 'pullrequest',
        title,
        description: body,
        draft: isDraft,
        source: { branch: { name: branch } },
        destination: { branch: { name: base } },
        reviewers: reviewers.map((id) => ({
          type: 'user',
          [id.startsWith('{') ? 'uuid' : 'account_id']: id,
        })),
      });
      return toPullRequest(created);
    },

    pullRequest: (number) => ({
      async read() {
        const { state, destination } = await client.get(`${path}/pullrequests/${number}`, pullSchema);
        return { state: STATES[state as keyof typeof STATES] ?? 'open', base: destination.branch.name };
      },
      filesOf: async () => cloudFiles(service),
      async listComments() {
        const comments = await list(`${path}/pullrequests/${number}/comments`, commentSchema);
        return byTime(comments.filter(({ deleted, pending }) => !deleted && !pending).map(toComment));
      },
      async postComment(message) {
        const { user } = await client.post(
          `${path}/pullrequests/${number}/comments`,
          commentSchema,
          bodyOf(message),
        );
        await account.learn(user);
      },
      updateComment: (id, message) =>
        client.change('PUT', `${path}/pullrequests/${number}/comments/${id}`, bodyOf(message)),
      textOf,
      isSelf: account.is,
      async hasWriteAccess({ altId = '' }) {
        const entry = z.object({ permission: z.string(), user: z.object({ uuid: z.string() }) });
        const rights = await ifVisible(
          list(`/workspaces/${workspace}/permissions/repositories/${slug}`, entry, {
            q: `user.uuid=${quoted(altId)}`,
          }),
        );
        return !!rights?.some(
          ({ permission, user }) => user.uuid === altId && ['write', 'admin'].includes(permission),
        );
      },
    }),

    async listFailures(commit) {
      const statuses = await list(`${path}/commit/${commit}/statuses`, statusSchema);
      return statuses
        .filter(({ state }) => state === 'FAILED')
        .map(({ key, name, url, description }) => ({
          name: name || key,
          url,
          description,
          readLog: () => pipelineLog(url).then(pipelinesLogToFailure),
        }));
    },

    probes: () => [
      {
        ability: 'push',
        needs: 'the scopes read: and write:repository:bitbucket',
        run: () => hasScope(['write:repository:bitbucket', 'repository:write', 'pullrequest:write']),
      },
      {
        ability: 'open pull requests',
        needs: 'the scopes read: and write:pullrequest:bitbucket',
        run: () => hasScope(['write:pullrequest:bitbucket', 'pullrequest:write']),
      },
      {
        ability: 'ask who has write access',
        needs: "a repository admin's API token, or else an allow-list",
        run: async () =>
          connection.allow.length > 0 ||
          client.get(`/workspaces/${workspace}/permissions/repositories/${slug}`, z.unknown()),
      },
    ],
  };
}
