import { z } from 'zod';
import { type Account, accountOf } from '../account.ts';
import type { TextFiles } from '../attachments/files.ts';
import { authorizationsFor } from '../credentials.ts';
import type { ReviewComment } from '../forge.ts';
import { ifFound, ifVisible, ServiceClient, text, time } from '../http.ts';
import { asMarkdown } from '../markers.ts';
import { byTime, type Discussion, type Person, type Probe, type Service } from '../service.ts';
import { gitlabFiles } from './files.ts';

export const PAGE_SIZE = { per_page: 100 };
export const DEVELOPER = 30;

export interface ProjectApi {
  client: ServiceClient;
  path: string;
  /** The project's page. */
  home: string;
  files: TextFiles;
  account: Account;
}

export function gitlabApi(service: Service): ProjectApi {
  const { url, apiUrl = `${url}/api/v4` } = service.connection;
  const client = new ServiceClient(service, apiUrl, async () => (await authorizationsFor(service)).api);
  const path = `/projects/${encodeURIComponent(service.project)}`;
  return {
    client,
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

/** `subject` is an issue's or a merge request's path within the project. */
export function discussionOf(
  { client, path, home, files, account }: ProjectApi,
  subject: string,
): Discussion<ReviewComment> {
  const notes = `${path}/${subject}/notes`;
  return {
    filesOf: async () => files,
    async listComments() {
      const all = await client.list(notes, noteSchema, { ...PAGE_SIZE, sort: 'asc', order_by: 'created_at' });
      return byTime(
        all
          .filter(({ system }) => !system)
          .map((note) => ({ ...toComment(note), url: `${home}/-/${subject}#note_${note.id}` })),
      );
    },
    async postComment(message) {
      await account.learn((await client.post(notes, noteSchema, { body: asMarkdown(message) })).author);
    },
    updateComment: (id, message) => client.change('PUT', `${notes}/${id}`, { body: asMarkdown(message) }),
    textOf: asMarkdown,
    isSelf: account.is,
    async hasWriteAccess({ altId }) {
      const member =
        altId &&
        (await ifVisible(
          client.get(`${path}/members/all/${altId}`, z.object({ access_level: z.coerce.number() })),
        ));
      return !!member && member.access_level >= DEVELOPER;
    },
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
