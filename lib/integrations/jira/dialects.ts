import { z } from 'zod';
import type { Query, ServiceClient } from '../http.ts';
import { ifVisible } from '../http.ts';
import type { Message } from '../service.ts';
import type { ChangedIssue } from '../tracker.ts';
import { type AdfNode, adfToMarkdown } from './adf.ts';
import { asAdf, asWiki } from './compose.ts';
import { mediaTargetsIn } from './media.ts';
import { changedIssueSchema } from './schemas.ts';
import { wikiToMarkdown } from './wiki.ts';

/** Where Jira Cloud and Jira Data Center differ. */
export interface Dialect {
  version: number;
  /** Whether texts are read as HTML too, which names the files of ADF's media. */
  needsHtml: boolean;
  compose(message: Message): unknown;
  search(client: ServiceClient, query: Query): Promise<ChangedIssue[]>;
  groupsOf(client: ServiceClient, id: string): Promise<string[]>;
}

const issues = z.array(changedIssueSchema);
const groups = z.array(z.object({ name: z.string() }));

export const CLOUD: Dialect = {
  version: 3,
  needsHtml: true,
  compose: asAdf,
  search: (client, query) =>
    client.pages(
      '/search/jql',
      z.object({ issues, nextPageToken: z.string().nullish() }),
      query,
      ({ body }) => ({
        items: body.issues,
        next: body.nextPageToken ? { nextPageToken: body.nextPageToken } : undefined,
      }),
    ),
  groupsOf: async (client, accountId) =>
    ((await ifVisible(client.get('/user/groups', groups, { accountId }))) ?? []).map(({ name }) => name),
};

export const DATA_CENTER: Dialect = {
  version: 2,
  needsHtml: false,
  compose: asWiki,
  search: (client, query) =>
    client.pages('/search', z.object({ issues, total: z.int() }), query, ({ body }, _page, seen) => {
      const startAt = seen + body.issues.length;
      return {
        items: body.issues,
        next: body.issues.length > 0 && startAt < body.total ? { startAt } : undefined,
      };
    }),
  async groupsOf(client, username) {
    const user = await ifVisible(
      client.get('/user', z.object({ groups: z.object({ items: groups }) }), { username, expand: 'groups' }),
    );
    return user?.groups.items.map(({ name }) => name) ?? [];
  },
};

const adfSchema: z.ZodType<AdfNode> = z.object({
  type: z.string(),
  text: z.string().optional(),
  attrs: z.record(z.string(), z.unknown()).optional(),
  marks: z
    .array(z.object({ type: z.string(), attrs: z.record(z.string(), z.unknown()).optional() }))
    .optional(),
  get content() {
    return z.array(adfSchema).optional();
  },
});

function withMediaTargets(node: AdfNode, targets: Map<string, string>): AdfNode {
  const { type, attrs = {}, content } = node;
  if (!['media', 'mediaInline'].includes(type))
    return { ...node, content: content?.map((child) => withMediaTargets(child, targets)) };
  // An image's alternative text is its file's name, unless someone has changed it.
  const guess = /\.\w{2,5}$/.test(String(attrs.alt)) ? attrs.alt : `media:${attrs.id}`;
  return { ...node, attrs: { ...attrs, target: attrs.url ?? targets.get(String(attrs.id)) ?? guess } };
}

/** A field of any kind that holds text, as Markdown. A checklist is a list of options. `html` is its rendered form. */
export function fieldToMarkdown(value: unknown, html: unknown = ''): string {
  if (typeof value === 'string') return wikiToMarkdown(value);
  if (Array.isArray(value))
    return value.map((item) => `- ${fieldToMarkdown(item?.value ?? item?.name ?? item)}`).join('\n');
  const document = adfSchema.safeParse(value);
  return document.success ? adfToMarkdown(withMediaTargets(document.data, mediaTargetsIn(String(html)))) : '';
}
