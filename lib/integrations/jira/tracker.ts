import { z } from 'zod';
import { isSameName } from '../../config/connections.ts';
import type { Connection } from '../../config/schema.ts';
import { accountOf } from '../account.ts';
import { authorizationsFor } from '../credentials.ts';
import { ServiceClient, transientIf } from '../http.ts';
import { linkWithin } from '../issue-keys.ts';
import { priorityOfLabels } from '../priorities.ts';
import { byTime, isBotOrIgnored, type Message, type Person, type Probe, type Service } from '../service.ts';
import { type IssueHandle, type StopEvent, stopEventsOf, type Tracker } from '../tracker.ts';
import { CLOUD, DATA_CENTER, type Dialect, fieldToMarkdown } from './dialects.ts';
import { jiraFiles } from './files.ts';
import {
  AUDIENCE,
  commentSchema,
  historySchema,
  isOpenAt,
  isRestricted,
  issueSchema,
  userSchema,
} from './schemas.ts';

const KEY = /^[a-z][a-z0-9_]*-\d{1,9}$/i;
const ACCEPTANCE = /^acceptance criteri/i;
const PERMISSIONS = {
  BROWSE_PROJECTS: 'read issues',
  ADD_COMMENTS: 'comment',
  LINK_ISSUES: 'link pull requests',
  TRANSITION_ISSUES: 'move issues',
};

const NOBODY: Person = { id: '', name: 'Anonymous' };

function hasLabel(labels: unknown, label: string): boolean {
  return typeof labels === 'string' && labels.split(' ').some((name) => isSameName(name, label));
}

function locate(connection: Connection, pasted: string): string | undefined {
  const link = linkWithin(connection, pasted);
  // Boards and searches have the issue key in the query string. Other pages have it in the path.
  const named = link && ['selectedIssue', 'issueKey'].map((name) => link.searchParams.get(name) ?? '');
  const candidates =
    link && named ? [...named, ...link.pathname.split('/').reverse()] : [pasted.replace(/[#?].*/, '')];
  return candidates.find((candidate) => KEY.test(candidate))?.toUpperCase();
}

function issueHandle(client: ServiceClient, dialect: Dialect, service: Service, id: string): IssueHandle {
  const { connection } = service;
  const path = `/issue/${encodeURIComponent(id)}`;
  const fetchIssue = (expand?: string) => client.get(path, issueSchema, { expand });
  const fetchHistory = () =>
    client.get(path, historySchema, { expand: 'changelog', fields: 'creator,created,status,labels' });
  const account = accountOf(service, async () => (await client.get('/myself', userSchema)).id);
  // An edit needs the property too. Other kinds of project ignore it.
  const bodyOf = (message: Message): object => ({
    body: dialect.compose(message),
    properties: [{ key: AUDIENCE, value: { internal: true } }],
  });

  return {
    filesOf: jiraFiles(service),

    async read() {
      const {
        fields,
        names = {},
        renderedFields,
        ...issue
      } = await fetchIssue(dialect.needsHtml ? 'names,renderedFields' : 'names');
      const markdownOf = (field: string): string => fieldToMarkdown(fields[field], renderedFields?.[field]);
      const { acceptanceField } = connection;
      const isAcceptance = ([field, name]: [string, string]): boolean =>
        acceptanceField
          ? field === acceptanceField || isSameName(name, acceptanceField)
          : ACCEPTANCE.test(name);
      return {
        ...issue,
        url: `${connection.url}/browse/${issue.key}`,
        project: fields.project.key,
        components: fields.components?.map(({ name }) => name) ?? [],
        labels: fields.labels ?? [],
        isOpen: isOpenAt(fields.status),
        priority: fields.priority ?? priorityOfLabels(fields.labels ?? []),
        isPrivate: !!fields.security,
        assignees: fields.assignee ? [fields.assignee] : [],
        title: fields.summary,
        description: markdownOf('description'),
        acceptance: Object.entries(names)
          .filter(isAcceptance)
          .map(([field]) => markdownOf(field))
          .filter(Boolean)
          .join('\n\n'),
        files: (fields.attachment ?? [])
          .toSorted((a, b) => Number(a.id) - Number(b.id))
          .map(({ id, filename, size, author }) => ({
            id,
            name: filename,
            bytes: size,
            isOfBot: !!author && isBotOrIgnored(connection, author),
          })),
      };
    },

    async listRelated() {
      const { parent, issuelinks } = (await fetchIssue()).fields;
      const links = (issuelinks ?? []).map(({ type, inwardIssue, outwardIssue }) => ({
        relation: `${inwardIssue ? type.outward : type.inward} this`,
        id: (inwardIssue ?? outwardIssue)?.id ?? '',
      }));
      return [...(parent ? [{ relation: 'is the parent', id: parent.id }] : []), ...links];
    },

    async findLabelEvent(label) {
      const { fields, changelog } = await fetchHistory();
      const [last] = changelog.histories
        .filter(({ items }) =>
          items.some(
            (item) =>
              item.field === 'labels' && hasLabel(item.toString, label) && !hasLabel(item.fromString, label),
          ),
        )
        .sort((a, b) => b.created - a.created);
      return last
        ? { id: last.id, by: last.author ?? NOBODY, at: last.created }
        : { id: 'created', by: fields.creator ?? NOBODY, at: fields.created };
    },

    async listStopEvents(label) {
      const { fields, changelog } = await fetchHistory();
      // The history does not give a status's category, so the last move counts as the close.
      const history = changelog.histories
        .toSorted((a, b) => Number(a.id) - Number(b.id))
        .flatMap(({ id, author = NOBODY, created, items }) =>
          items.flatMap((item): StopEvent[] => {
            const common = { id: `${id}-${item.field}`, by: author, at: created };
            if (item.field === 'status') return [{ ...common, kind: 'closed' }];
            const isRemoval =
              item.field === 'labels' && hasLabel(item.fromString, label) && !hasLabel(item.toString, label);
            return isRemoval ? [{ ...common, kind: 'unlabelled' }] : [];
          }),
        );
      return stopEventsOf({ isOpen: isOpenAt(fields.status), labels: fields.labels ?? [] }, label, history);
    },

    async listComments() {
      const page = z.object({ comments: z.array(commentSchema), total: z.int() });
      const comments = await client.pages(
        `${path}/comment`,
        page,
        { maxResults: 100, expand: dialect.needsHtml ? 'renderedBody,properties' : 'properties' },
        ({ body }, _page, seen) => {
          const startAt = seen + body.comments.length;
          return {
            items: body.comments,
            next: body.comments.length > 0 && startAt < body.total ? { startAt } : undefined,
          };
        },
      );
      // Attribute a comment to its last editor.
      return byTime(
        comments.map((comment) => ({
          id: comment.id,
          author: comment.updateAuthor ?? comment.author ?? NOBODY,
          text: fieldToMarkdown(comment.body, comment.renderedBody),
          at: comment.created,
          editedAt: comment.updated,
          isPrivate: isRestricted(comment),
        })),
      );
    },

    async postComment(message) {
      await account.learn((await client.post(`${path}/comment`, commentSchema, bodyOf(message))).author);
    },
    updateComment: (id, message) =>
      client.change('PUT', `${path}/comment/${encodeURIComponent(id)}`, bodyOf(message)),
    textOf: (message) => fieldToMarkdown(dialect.compose(message)),
    isSelf: account.is,

    // Jira does not know repository permissions, and nearly everyone can edit an issue.
    hasWriteAccess: async (person) =>
      connection.allowGroups.length > 0 &&
      person.id !== '' &&
      (await dialect.groupsOf(client, person.id)).some((group) => connection.allowGroups.includes(group)),

    async linkPullRequest({ url }, title) {
      await client.post(`${path}/remotelink`, z.unknown(), {
        globalId: url,
        relationship: 'pull request',
        object: { url, title },
      });
    },

    async transition(name) {
      if (isSameName((await fetchIssue()).fields.status?.name ?? '', name)) return true;
      const offered = z.array(
        z.object({ id: z.string(), name: z.string(), to: z.object({ name: z.string() }) }),
      );
      const { transitions } = await client.get(`${path}/transitions`, z.object({ transitions: offered }));
      const wanted = transitions.find((transition) =>
        [transition.name, transition.to.name].some((known) => isSameName(known, name)),
      );
      // A conflict means that someone changed the issue at the same moment.
      if (wanted)
        await client
          .post(`${path}/transitions`, z.unknown(), { transition: { id: wanted.id } })
          .catch(transientIf(service, 409));
      return wanted !== undefined;
    },
  };
}

export function jiraTracker(service: Service): Tracker {
  const { connection } = service;
  const dialect = connection.type === 'jira' ? CLOUD : DATA_CENTER;
  const client = new ServiceClient(
    service,
    `${connection.apiUrl ?? connection.url}/rest/api/${dialect.version}`,
    async () => (await authorizationsFor(service)).api,
  );

  function permissionProbe(projectKey: string, permission: string, ability: string): Probe {
    const schema = z.object({ permissions: z.record(z.string(), z.object({ havePermission: z.boolean() })) });
    return {
      ability,
      needs: `the project permission ${permission}${dialect === CLOUD ? ', and the scopes read:jira-work and write:jira-work' : ''}`,
      run: async () =>
        !!(await client.get('/mypermissions', schema, { projectKey, permissions: permission })).permissions[
          permission
        ]?.havePermission,
    };
  }

  return {
    locate: (pasted) => locate(connection, pasted),
    issue: (id) => issueHandle(client, dialect, service, id),
    listChanged(project, since) {
      // JQL dates use the account's time zone, so use a relative time instead.
      const minutes = Math.ceil((Date.now() - since) / 60_000);
      return dialect.search(client, {
        jql: `project = ${JSON.stringify(project.toUpperCase())} AND updated >= "-${minutes}m" ORDER BY id`,
        fields: 'priority,labels',
        maxResults: 100,
      });
    },
    probes: (project) => [
      {
        ability: 'sign in',
        needs: 'a valid token; a scoped one needs read:jira-user, and an apiUrl',
        run: () => client.get('/myself', z.unknown()),
      },
      ...Object.entries(PERMISSIONS)
        .filter(
          ([permission]) =>
            permission !== 'TRANSITION_ISSUES' || Object.keys(connection.transitions).length > 0,
        )
        .map(([permission, ability]) => permissionProbe(project, permission, ability)),
      {
        ...permissionProbe(project, 'EDIT_OWN_COMMENTS', 'edit its comments'),
        otherwise: 'the status comment may go stale',
      },
    ],
  };
}
