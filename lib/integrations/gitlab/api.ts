import { z } from 'zod';
import { type Account, accountOf } from '../account.ts';
import type { TextFiles } from '../attachments/files.ts';
import { authorizationsFor } from '../credentials.ts';
import type { ReviewComment } from '../forge.ts';
import { ifFound, ifVisible, ServiceClient, text, time, unlessRefused } from '../http.ts';
import { asMarkdown, markerOf } from '../markers.ts';
import { byTime, type Discussion, type Person, type Probe, type Service } from '../service.ts';
import { gitlabFiles } from './files.ts';

export const PAGE_SIZE = { per_page: 100 };
export const DEVELOPER = 30;

export interface ProjectApi {
  client: ServiceClient;
  graphql: ServiceClient;
  path: string;
  /** The project's page. */
  home: string;
  files: TextFiles;
  account: Account;
}

export function gitlabApi(service: Service): ProjectApi {
  const { url, apiUrl = `${url}/api/v4` } = service.connection;
  const authorize = async () => (await authorizationsFor(service)).api;
  const client = new ServiceClient(service, apiUrl, authorize);
  const path = `/projects/${encodeURIComponent(service.project)}`;
  return {
    client,
    graphql: new ServiceClient(service, apiUrl.replace(/\/v4$/, ''), authorize),
    path,
    home: `${url}/${service.project}`,
    files: gitlabFiles(service, `${apiUrl}${path}/uploads`),
    account: accountOf(service, async () => (await client.get('/user', userSchema)).id),
  };
}

export const userSchema = z
  .object({ id: z.int(), username: z.string() })
  .nullish()
  .transform((user): Person => {
    const id = user?.username ?? 'ghost';
    return {
      id,
      name: id,
      altId: user ? String(user.id) : undefined,
      isBot: /^(project|group)_\d+_bot|^service_account_|^(support|alert)-bot$/.test(id),
    };
  });

const noteSchema = z.object({
  id: z.int(),
  author: userSchema,
  body: text,
  created_at: time,
  updated_at: time.optional(),
  system: z.boolean(),
  internal: z.boolean().nullish(),
  resolved: z.boolean().nullish(),
  position: z
    .object({ new_path: text, old_path: text, new_line: z.int().nullish(), old_line: z.int().nullish() })
    .nullish(),
});

function toComment({
  id,
  author,
  body,
  created_at,
  updated_at,
  internal,
  resolved,
  position,
}: z.infer<typeof noteSchema>): ReviewComment {
  const comment = {
    id: String(id),
    author,
    text: body,
    at: created_at,
    editedAt: updated_at,
    isPrivate: !!internal,
    isResolved: !!resolved,
  };
  if (!position) return comment;
  const { new_path, old_path, new_line, old_line } = position;
  return {
    ...comment,
    path: new_path || old_path,
    line: new_line ?? old_line ?? undefined,
    side: new_line || !old_line ? 'new' : 'old',
  };
}

const EDIT_QUERY = 'query($id: NoteID!) { note(id: $id) { lastEditedAt lastEditedBy { id } } }';
const editSchema = z.object({
  data: z.object({ note: z.object({ lastEditedAt: time.nullish(), lastEditedBy: z.object({}).nullable() }) }),
});

/**
 * A reaction moves `updated_at` too, which would get a command refused as edited. `lastEditedAt` is the same,
 * unless there is an editor. Where GraphQL does not answer, the comment counts as edited.
 */
async function withTrueEditTime({ graphql }: ProjectApi, comment: ReviewComment): Promise<ReviewComment> {
  const { id, text, at, editedAt = at } = comment;
  if (editedAt === at || !/\/hula/i.test(text) || markerOf(comment)) return comment;
  const answer = await unlessRefused(
    graphql.post('/graphql', editSchema, { query: EDIT_QUERY, variables: { id: `gid://gitlab/Note/${id}` } }),
  );
  if (!answer) return comment;
  const { lastEditedAt, lastEditedBy } = answer.data.note;
  return { ...comment, editedAt: lastEditedBy ? (lastEditedAt ?? editedAt) : at };
}

export async function isDeveloper({ client, path }: ProjectApi, { altId }: Person): Promise<boolean> {
  const member =
    altId &&
    (await ifVisible(
      client.get(`${path}/members/all/${altId}`, z.object({ access_level: z.coerce.number() })),
    ));
  return !!member && member.access_level >= DEVELOPER;
}

/** `subject` is an issue's or a merge request's path within the project. */
export function discussionOf(api: ProjectApi, subject: string): Discussion<ReviewComment> {
  const { client, path, home, files, account } = api;
  const notes = `${path}/${subject}/notes`;
  return {
    filesOf: async () => files,
    async listComments() {
      const all = await client.list(notes, noteSchema, { ...PAGE_SIZE, sort: 'asc', order_by: 'created_at' });
      const comments: ReviewComment[] = [];
      for (const note of all.filter(({ system }) => !system))
        comments.push(
          await withTrueEditTime(api, { ...toComment(note), url: `${home}/-/${subject}#note_${note.id}` }),
        );
      return byTime(comments);
    },
    async postComment(message) {
      await account.learn((await client.post(notes, noteSchema, { body: asMarkdown(message) })).author);
    },
    updateComment: (id, message) => client.change('PUT', `${notes}/${id}`, { body: asMarkdown(message) }),
    textOf: asMarkdown,
    isSelf: account.is,
    hasWriteAccess: (person) => isDeveloper(api, person),
  };
}

export function scopeProbe({ client }: ProjectApi): Probe {
  return {
    ability: 'write through the API',
    needs: 'the scope api',
    run: async () =>
      (
        await ifFound(client.get('/personal_access_tokens/self', z.object({ scopes: z.array(z.string()) })))
      )?.scopes.includes('api') ?? true,
  };
}
