import { isImage } from './files.ts';
import { basic, FORGE_TOKEN, found, iso, PAGE, Refusal } from './world.ts';

const LONGEST_COMMENT = 32_767;
const AUDIENCE = 'sd.public.comment';
const stamp = (time) => iso(time).replace('Z', '+0000');

function jiraRoutes(world, { userOf, asField, asHtml }) {
  const keyOf = ({ project, number }) => `${project}-${number}`;
  const issueOf = ({ id }) =>
    found(world.issues.find((issue) => [keyOf(issue), String(issue.number)].includes(id)));
  const comment = ({ id, body, user, at, editedAt = at, isPrivate, isInternal }, expand = '') => ({
    id: String(id),
    body: asField(body),
    renderedBody: expand.includes('renderedBody') ? asHtml(body) : undefined,
    properties: expand.includes('properties')
      ? [{ key: AUDIENCE, value: { internal: !!isInternal } }]
      : undefined,
    visibility: isPrivate && { type: 'role', value: 'Administrators' },
    author: userOf(user),
    created: stamp(at),
    updated: stamp(editedAt),
  });

  /** As in Service Management, the customer sees a comment unless its last write said otherwise. */
  function accept({ body, properties = [] }) {
    if (JSON.stringify(body).length > LONGEST_COMMENT) throw new Refusal(400, 'The comment is too long');
    return { isInternal: properties.some(({ key, value }) => key === AUDIENCE && value.internal === true) };
  }
  const changeOf = ({ kind, label }) =>
    ({
      labelled: { field: 'labels', fromString: '', toString: label },
      unlabelled: { field: 'labels', fromString: label, toString: '' },
      closed: { field: 'status', fromString: 'To Do', toString: 'Done' },
      reopened: { field: 'status', fromString: 'Done', toString: 'To Do' },
    })[kind];

  const routes = {
    'GET /myself': () => userOf(world.self()),
    'GET /mypermissions': ({ query }) => ({
      permissions: { [query.permissions]: { havePermission: world.writers.includes('hula') } },
    }),
    'GET /issue/:id': (call) => {
      const issue = issueOf(call);
      const histories = issue.events.map(({ id, user, at, ...change }) => ({
        id: String(id),
        author: userOf(user),
        created: stamp(at),
        items: [changeOf(change)],
      }));
      return {
        id: String(issue.number),
        key: keyOf(issue),
        names: { customfield_1: 'Acceptance Criteria' },
        changelog: call.query.expand === 'changelog' ? { histories } : undefined,
        renderedFields: call.query.expand?.includes('renderedFields')
          ? { description: asHtml(issue.body) }
          : undefined,
        fields: {
          attachment: world.files
            .filter(({ subject }) => subject === issue)
            .map(({ id, name, bytes, size = bytes.length, user }) => ({
              id: String(id),
              filename: name,
              size,
              author: userOf(user),
            })),
          summary: issue.title,
          description: asField(issue.body),
          customfield_1: issue.acceptance ? asField(issue.acceptance) : null,
          project: { key: issue.project },
          components: issue.components.map((name) => ({ name })),
          labels: issue.labellings.map(({ label }) => label),
          assignee: issue.assignee ? userOf(issue.assignee) : null,
          status: issue.isClosed
            ? { name: 'Done', statusCategory: { key: 'done' } }
            : { name: issue.status ?? 'To Do' },
          priority: issue.priority ?? null,
          parent: issue.links[0] && { id: String(issue.links[0].number) },
          creator: userOf('stranger'),
          created: stamp(0),
        },
      };
    },
    'GET /issue/:id/comment': (call) => {
      const { comments } = issueOf(call);
      const startAt = Number(call.query.startAt ?? 0);
      return {
        startAt,
        total: comments.length,
        comments: comments.slice(startAt, startAt + PAGE).map((entry) => comment(entry, call.query.expand)),
      };
    },
    'POST /issue/:id/comment': (call) =>
      comment(world.comment(issueOf(call), call.body.body, 'hula', accept(call.body))),
    'PUT /issue/:id/comment/:comment': (call) =>
      comment(world.editComment(call.comment, call.body.body, accept(call.body))),
    'POST /issue/:id/remotelink': (call) => {
      const issue = issueOf(call);
      issue.remoteLinks = { ...issue.remoteLinks, [call.body.globalId]: call.body.object };
      return { id: 1 };
    },
    'GET /issue/:id/transitions': () => ({
      transitions: ['In Progress', 'In Review', 'Done'].map((name) => ({
        id: name,
        name: `Move to ${name}`,
        to: { name },
      })),
    }),
    'POST /issue/:id/transitions': (call) => {
      issueOf(call).status = call.body.transition.id;
      call.status = 204;
    },
  };

  function search({ jql, fields }, start) {
    const [, project, minutes] = found(/^project = "(\w+)" AND updated >= "-(\d+)m"/.exec(jql));
    const issues = world.issues.filter(
      (issue) => issue.project === project && issue.updatedAt >= Date.now() - minutes * 60_000,
    );
    return {
      total: issues.length,
      issues: issues.slice(start, start + PAGE).map(({ number, priority = null, labellings }) => ({
        id: String(number),
        fields: Object.fromEntries(
          Object.entries({ priority, labels: labellings.map(({ label }) => label) }).filter(([name]) =>
            fields.split(',').includes(name),
          ),
        ),
      })),
    };
  }
  const groupsOf = (user) => [{ name: world.writers.includes(user) ? 'developers' : 'everyone' }];
  return { routes, search, groupsOf };
}

export const jira = {
  prefix: '/rest/api/3',
  api: basic('hula@example.com'),
  connection: () => ({ user: 'hula@example.com', allowGroups: ['developers'] }),

  routes(world) {
    const shownIn = (text) => world.files.find((file) => world.show(file) === text);
    /** Only an image's node has a name. */
    function paragraph(text) {
      const file = shownIn(text);
      if (!file) return { type: 'paragraph', content: text ? [{ type: 'text', text }] : [] };
      const attrs = {
        type: 'file',
        id: file.uuid,
        collection: '',
        alt: isImage(file) ? file.name : undefined,
      };
      return { type: isImage(file) ? 'mediaSingle' : 'mediaGroup', content: [{ type: 'media', attrs }] };
    }
    function asHtml(body) {
      const files = typeof body === 'string' ? body.split('\n\n').flatMap((text) => shownIn(text) ?? []) : [];
      return files
        .map(({ id, uuid, name, isUnrendered }) =>
          isUnrendered
            ? ''
            : `<a href="/rest/api/3/attachment/content/${id}" data-attachment-name="${name}" data-media-services-id="${uuid}">`,
        )
        .join('');
    }
    const { routes, search, groupsOf } = jiraRoutes(world, {
      asHtml,
      userOf: (user) => ({
        accountId: user,
        displayName: user,
        accountType: user === 'robot' ? 'app' : 'atlassian',
      }),
      asField: (body) =>
        typeof body === 'string'
          ? { type: 'doc', version: 1, content: body.split('\n\n').map(paragraph) }
          : body,
    });
    return {
      ...routes,
      'GET /search/jql': ({ query }) => {
        const start = Number(query.nextPageToken ?? 0);
        const { issues, total } = search(query, start);
        return { issues, nextPageToken: start + PAGE < total ? String(start + PAGE) : undefined };
      },
      'GET /user/groups': ({ query }) => groupsOf(query.accountId),
    };
  },
};

export const jiraDataCenter = {
  prefix: '/rest/api/2',
  api: `Bearer ${FORGE_TOKEN}`,
  connection: () => ({ allowGroups: ['developers'] }),

  routes(world) {
    const { routes, search, groupsOf } = jiraRoutes(world, {
      userOf: (name) => ({ name, displayName: name }),
      asField: (body) => body,
    });
    return {
      ...routes,
      'GET /search': ({ query }) => search(query, Number(query.startAt ?? 0)),
      'GET /user': ({ query }) => ({ groups: { items: groupsOf(query.username) } }),
    };
  },
};
