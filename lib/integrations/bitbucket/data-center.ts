import { z } from 'zod';
import { accountOf } from '../account.ts';
import { decoded } from '../attachments/files.ts';
import { authorizationsFor } from '../credentials.ts';
import type { Forge, ReviewComment } from '../forge.ts';
import {
  ifVisible,
  type Query,
  ServiceClient,
  text,
  time,
  transientIf,
  Unauthorized,
  webUrl,
} from '../http.ts';
import { asMarkdown } from '../markers.ts';
import { byTime, type Message, type Person, type Probe, type Service } from '../service.ts';
import { dataCenterFiles } from './files.ts';

const MAX_DESCRIPTION_LENGTH = 30_000;
const STATES = { OPEN: 'open', MERGED: 'merged', DECLINED: 'closed' } as const;

const pullSchema = z.object({
  id: z.int(),
  state: z.string(),
  toRef: z.object({ displayId: z.string() }),
  links: z.object({ self: z.array(z.object({ href: webUrl })) }).optional(),
});
const userSchema = z.object({ name: z.string(), slug: text, displayName: text, type: text }).transform(
  ({ name, slug, displayName, type }): Person => ({
    id: name,
    altId: slug,
    name: displayName || name,
    isBot: type === 'SERVICE',
  }),
);

const commentSchema = z.object({
  id: z.int(),
  text,
  author: userSchema,
  createdDate: time,
  state: text,
  threadResolved: z.boolean().optional(),
  get comments() {
    return z.array(commentSchema).optional();
  },
});
const activitySchema = z.object({
  action: z.string(),
  commentAction: text,
  comment: commentSchema.optional(),
  commentAnchor: z.object({ path: z.string(), line: z.int().optional(), fileType: text }).nullish(),
});
const buildSchema = z.object({
  key: z.string(),
  name: text,
  state: z.string(),
  url: text,
  description: text,
  dateAdded: time.optional(),
});

/** Data Center answers a missing right with 401. A token that is wrong fails on the pull request first. */
function ifAllowed<T>(request: Promise<T>): Promise<T | undefined> {
  return ifVisible(request).catch((error) =>
    error instanceof Unauthorized ? undefined : Promise.reject(error),
  );
}

const textOf = (message: Message): string => asMarkdown(message, (id) => `@"${id}"`);

/** Replies are nested in their parent comment. */
function flattenThread(
  comment: z.infer<typeof commentSchema>,
  place: Partial<ReviewComment>,
): ReviewComment[] {
  const { id, author, createdDate, state, threadResolved, comments = [] } = comment;
  const thread = { ...place, isResolved: place.isResolved || threadResolved || state === 'RESOLVED' };
  const own =
    state === 'PENDING' ? [] : [{ ...thread, id: String(id), author, text: comment.text, at: createdDate }];
  return [...own, ...comments.flatMap((reply) => flattenThread(reply, thread))];
}

export function bitbucketDataCenterForge(service: Service): Forge {
  const { url, apiUrl = `${url}/rest` } = service.connection;
  const client = new ServiceClient(service, apiUrl, async () => (await authorizationsFor(service)).api);
  const [key = '', slug = ''] = service.project.split('/');
  const place = `/projects/${encodeURIComponent(key)}/repos/${encodeURIComponent(slug)}`;
  const pulls = `/api/latest${place}/pull-requests`;
  // No route says who is signed in, but every response does.
  const account = accountOf(service, async () =>
    decoded((await client.getReply(pulls, z.unknown(), { limit: 1 })).headers.get('x-ausername') ?? ''),
  );
  const toPullRequest = ({ id, links }: z.infer<typeof pullSchema>) => ({
    url: links?.self[0]?.href ?? `${url}${place}/pull-requests/${id}`,
    number: id,
  });
  const refOf = (branch: string) => ({ id: `refs/heads/${branch}`, repository: { slug, project: { key } } });

  function list<Item>(address: string, item: z.ZodType<Item>, query: Query = {}): Promise<Item[]> {
    const page = z.object({
      values: z.array(item),
      isLastPage: z.boolean(),
      nextPageStart: z.int().nullish(),
    });
    return client.pages(address, page, { limit: 100, ...query }, ({ body }) => ({
      items: body.values,
      next: body.isLastPage || !body.nextPageStart ? undefined : { start: body.nextPageStart },
    }));
  }

  const listBuilds = (commit: string) =>
    ifAllowed(list(`/build-status/latest/commits/${commit}`, buildSchema));
  const ciProbe: Probe = {
    ability: 'list builds',
    needs: "a licensed user's token",
    otherwise: 'failing CI starts no revision',
    // The list is not tied to a repository, so any commit will do.
    run: async () => !!(await listBuilds('0'.repeat(40))),
  };

  return {
    async findPullRequest(branch) {
      const [newest] = await list(pulls, pullSchema, {
        at: `refs/heads/${branch}`,
        direction: 'OUTGOING',
        state: 'ALL',
      });
      return newest && toPullRequest(newest);
    },
    async createPullRequest({ branch, base, title, body, isDraft, reviewers }) {
      const created = await client.post(pulls, pullSchema, {
        title,
        description: body.slice(0, MAX_DESCRIPTION_LENGTH),
        // Omitted unless true, because older servers do not support drafts.
        draft: isDraft || undefined,
        fromRef: refOf(branch),
        toRef: refOf(base),
        reviewers: reviewers.map((name) => ({ user: { name } })),
      });
      return toPullRequest(created);
    },

    pullRequest: (number) => ({
      async read() {
        const { state, toRef } = await client.get(`${pulls}/${number}`, pullSchema);
        return { state: STATES[state as keyof typeof STATES] ?? 'open', base: toRef.displayId };
      },
      filesOf: async () => dataCenterFiles(service, `${apiUrl}/api/latest${place}/attachments`),
      async listComments() {
        const comments = (await list(`${pulls}/${number}/activities`, activitySchema)).flatMap(
          ({ commentAction, comment, commentAnchor: anchor }) => {
            const side = anchor?.fileType === 'FROM' ? 'old' : 'new';
            return comment && commentAction === 'ADDED'
              ? flattenThread(comment, anchor ? { path: anchor.path, line: anchor.line, side } : {})
              : [];
          },
        );
        const page = `${url}${place}/pull-requests/${number}/overview`;
        return byTime([...new Map(comments.map((comment) => [comment.id, comment])).values()]).map(
          (comment) => ({ ...comment, url: `${page}?commentId=${comment.id}` }),
        );
      },
      async postComment(message) {
        const { author } = await client.post(`${pulls}/${number}/comments`, commentSchema, {
          text: textOf(message),
        });
        await account.learn(author);
      },
      async updateComment(id, message) {
        const comment = `${pulls}/${number}/comments/${id}`;
        const { version } = await client.get(comment, z.object({ version: z.int() }));
        await client
          .change('PUT', comment, { text: textOf(message), version })
          .catch(transientIf(service, 409));
      },
      textOf,
      isSelf: account.is,
      async hasWriteAccess({ id }) {
        const right = {
          'permission.1': 'REPO_WRITE',
          'permission.1.projectKey': key,
          'permission.1.repositorySlug': slug,
        };
        // The filter matches parts of names too.
        return !!(await ifAllowed(list('/api/latest/users', userSchema, { filter: id, ...right })))?.some(
          (user) => user.id === id,
        );
      },
    }),

    async listFailures(commit) {
      const builds = ((await listBuilds(commit)) ?? []).sort(
        (a, b) => (a.dateAdded ?? 0) - (b.dateAdded ?? 0),
      );
      const latest = [...new Map(builds.map((build) => [build.key, build])).values()];
      return latest
        .filter(({ state }) => state === 'FAILED')
        .map((build) => ({ name: build.name || build.key, url: build.url, description: build.description }));
    },

    ciProbe,

    probes: () => [
      {
        ability: 'read pull requests',
        needs: 'a token with Repository write',
        run: () => client.get(pulls, z.unknown()),
      },
      {
        ability: 'push',
        needs: 'a token with Repository write',
        async run() {
          const writable = await list('/api/latest/repos', z.object({ slug: z.string() }), {
            projectkey: key,
            permission: 'REPO_WRITE',
          });
          return writable.some((repo) => repo.slug === slug);
        },
      },
      ciProbe,
    ],
  };
}
