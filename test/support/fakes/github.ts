import { verify } from 'node:crypto';
import { repositoryIdOf } from './files.ts';
import { basic, FORGE_TOKEN, found, iso, numberedPage, Refusal } from './world.ts';

const REPO = '/repos/:owner/:name';
const projectOf = ({ owner, name }) => `${owner}/${name}`;

/** The routes that GitHub and Gitea have in common. */
function sharedRoutes(world, { page, userOf, duplicate, statusField, assetsOf }) {
  const subjectOf = (call) =>
    found(
      [...world.issues, ...world.pulls].find(
        ({ project, number }) => project === projectOf(call) && number === Number(call.number),
      ),
    );
  const shapes = {
    comment: ({ id, body, user, at, editedAt = at }) => ({
      id,
      body,
      user: userOf(user),
      created_at: iso(at),
      updated_at: iso(editedAt),
      html_url: `${world.url}/comments#issuecomment-${id}`,
      assets: assetsOf?.((file) => file.comment === id),
    }),
    pull: ({ project, number, state, base }) => ({
      number,
      html_url: `${world.url}/${project}/pulls/${number}`,
      state: state === 'open' ? 'open' : 'closed',
      merged_at: state === 'merged' ? iso(0) : null,
      base: { ref: base },
    }),
    issue: ({ project, number, title, body, labellings, assignee, isClosed }) => ({
      number,
      html_url: `${world.url}/${project}/issues/${number}`,
      state: isClosed ? 'closed' : 'open',
      title,
      body,
      labels: labellings.map(({ label }) => ({ name: label })),
      assignees: assignee ? [userOf(assignee)] : [],
      assets: assetsOf?.((file) => file.subject.number === number && !file.comment),
    }),
  };
  const routes = {
    'GET /user': () => userOf(world.self()),
    [`PATCH ${REPO}/issues/comments/:id`]: ({ id, body }) => shapes.comment(world.editComment(id, body.body)),
    [`PATCH ${REPO}/issues/:number`]: (call) => {
      const issue = world.issue(projectOf(call), call.number);
      if (call.body.state === 'closed') world.close(issue, 'hula');
      return shapes.issue(issue);
    },
    [`GET ${REPO}`]: (call) => ({
      id: repositoryIdOf(projectOf(call)),
      private: !world.publicProjects.includes(projectOf(call)),
      permissions: { admin: true, push: world.writers.includes('hula') },
    }),
    [`GET ${REPO}/issues`]: (call) =>
      page(
        call,
        world.issues
          .filter(
            (issue) =>
              issue.project === projectOf(call) && issue.updatedAt >= Date.parse(call.query.since ?? 0),
          )
          .reverse()
          .map(shapes.issue),
      ),
    [`GET ${REPO}/issues/comments`]: () => [],
    [`GET ${REPO}/issues/:number`]: (call) => shapes.issue(world.issue(projectOf(call), call.number)),
    [`GET ${REPO}/issues/:number/comments`]: (call) =>
      page(
        call,
        subjectOf(call)
          .comments.filter(({ path, verdict }) => !path && !verdict)
          .map(shapes.comment),
      ),
    [`POST ${REPO}/issues/:number/comments`]: (call) =>
      shapes.comment(world.comment(subjectOf(call), call.body.body, 'hula')),
    [`GET ${REPO}/collaborators/:user/permission`]: ({ user }) => ({
      permission: world.writers.includes(user) ? 'write' : 'read',
    }),
    [`POST ${REPO}/pulls`]: (call) => {
      world.refuseSecondPull(projectOf(call), call.body.head, duplicate);
      return shapes.pull(
        world.addPull(projectOf(call), { draft: call.body.title.startsWith('WIP: '), ...call.body }),
      );
    },
    [`GET ${REPO}/pulls/:number`]: (call) => shapes.pull(world.pull(projectOf(call), call.number)),
    [`POST ${REPO}/pulls/:number/requested_reviewers`]: (call) => {
      if (call.body.reviewers.some((user) => !world.users.includes(user)))
        throw new Refusal(422, 'Not a collaborator');
      const pull = Object.assign(world.pull(projectOf(call), call.number), call.body);
      return statusField === 'state' ? shapes.pull(pull) : [];
    },
    [`GET ${REPO}/commits/:commit/status`]: (call) => {
      const statuses = world.statuses.filter(
        ({ commit, log }) => commit === call.commit && (!log || statusField === 'status'),
      );
      return {
        statuses: page(
          call,
          statuses.map(({ name, hasFailed }) => ({
            context: name,
            [statusField]: hasFailed ? 'failure' : 'success',
            description: '',
          })),
        ),
      };
    },
  };
  return { routes, shapes, subjectOf };
}

export const github = {
  prefix: '/api/v3',
  api: `Bearer ${FORGE_TOKEN}`,
  git: basic('x-access-token'),
  gitWith: (token) => basic('x-access-token', token),

  admits(world, authorization = '', path) {
    const token = authorization.replace('Bearer ', '');
    if (!/installation|^\/app$/.test(path)) return token === world.appToken;
    const [head, claims, signature = ''] = token.split('.');
    return (
      world.appKey &&
      verify('sha256', Buffer.from(`${head}.${claims}`), world.appKey, Buffer.from(signature, 'base64url'))
    );
  },

  routes(world) {
    const page = (call, items) =>
      numberedPage(
        call,
        items,
        (next) => next && { link: `<${world.url}/elsewhere?page=${next}>; rel="next"` },
      );
    const userOf = (login) => ({ login, id: world.idOf(login), type: login === 'robot' ? 'Bot' : 'User' });
    const { routes, shapes, subjectOf } = sharedRoutes(world, {
      page,
      userOf,
      duplicate: 422,
      statusField: 'state',
    });
    /** Only images get signed addresses, and only in the HTML. */
    function rendered({ accept }, { body }) {
      const sign = (_, uuid) =>
        `src="${world.url}/storage/user/1/files/${uuid}?v=1&amp;token=${world.files.find((file) => file.uuid === uuid)?.secret}"`;
      const html = body.replace(/src="[^"]*\/user-attachments\/assets\/([\w-]+)"/g, sign);
      return accept.includes('full') ? { body_html: html } : {};
    }
    const renderComment = (isOfKind) => (call) =>
      rendered(
        call,
        found(
          [...world.issues, ...world.pulls]
            .flatMap(({ comments }) => comments)
            .find((comment) => comment.id === Number(call.id) && isOfKind(comment)),
        ),
      );
    return {
      ...routes,
      [`GET ${REPO}/issues/:number`]: (call) => {
        const issue = world.issue(projectOf(call), call.number);
        return { ...shapes.issue(issue), ...rendered(call, issue) };
      },
      [`GET ${REPO}/issues/comments/:id`]: renderComment(({ path, verdict }) => !path && !verdict),
      [`GET ${REPO}/pulls/comments/:id`]: renderComment(({ path }) => path),
      [`GET ${REPO}/pulls/:number/reviews/:id`]: renderComment(({ verdict }) => verdict),
      'GET /app': () => ({ slug: 'hula' }),
      [`GET ${REPO}/installation`]: () => ({ id: 7 }),
      'POST /app/installations/7/access_tokens': () => {
        world.appToken = `ghs_${++world.lastId}`;
        return { token: world.appToken, expires_at: iso(Date.now() + 3_600_000) };
      },
      [`GET ${REPO}/issues/:number/parent`]: (call) => shapes.issue(found(subjectOf(call).links[0])),
      [`GET ${REPO}/issues/:number/events`]: (call) =>
        page(
          call,
          subjectOf(call).events.map(({ id, kind, label, user, at, commit = null }) => ({
            id,
            event: kind.replace('labelled', 'labeled'),
            commit_id: commit,
            actor: userOf(user),
            created_at: iso(at),
            label: label && { name: label },
          })),
        ),
      [`GET ${REPO}/pulls`]: (call) =>
        world.pulls
          .filter(
            ({ project, head }) => project === projectOf(call) && `${call.owner}:${head}` === call.query.head,
          )
          .map(shapes.pull),
      [`GET ${REPO}/pulls/:number/reviews`]: (call) =>
        page(
          call,
          subjectOf(call)
            .comments.filter(({ verdict }) => verdict)
            .map(({ id, body, user, at, verdict }) => ({
              id,
              body,
              user: userOf(user),
              state: verdict,
              submitted_at: iso(at),
            })),
        ),
      [`GET ${REPO}/pulls/:number/comments`]: (call) =>
        page(
          call,
          subjectOf(call)
            .comments.filter(({ path }) => path)
            .map((comment) => ({
              ...shapes.comment(comment),
              path: comment.path,
              line: comment.line,
              side: comment.isOld ? 'LEFT' : 'RIGHT',
            })),
        ),
      [`GET ${REPO}/commits/:commit/check-runs`]: (call) => ({
        check_runs: page(
          call,
          world.statuses.filter(({ commit, log }) => commit === call.commit && log),
        ).map(({ id, name, hasFailed }) => ({
          id,
          name,
          conclusion: hasFailed ? 'failure' : 'success',
          html_url: `${world.url}/runs/${id}`,
          app: { slug: 'github-actions' },
          output: { title: null, summary: null },
        })),
      }),
      [`GET ${REPO}/actions/jobs/:job/logs`]: (call) => {
        if (world.logHost) Object.assign(call, { status: 302, headers: { location: world.logHost } });
        return world.statuses.find(({ id }) => id === Number(call.job)).log;
      },
    };
  },
};

export const gitea = {
  prefix: '/api/v1',
  api: `token ${FORGE_TOKEN}`,
  git: basic('x-access-token'),

  routes(world) {
    const page = (call, items) => numberedPage(call, items, (_next, total) => ({ 'x-total-count': total }));
    const userOf = (login) => ({ login, id: login === 'robot' ? -2 : world.idOf(login) });
    const assetsOf = (isWanted) =>
      world.files
        .filter(isWanted)
        .map(({ uuid, name, bytes, size = bytes.length }) => ({ uuid, name, size }));
    const { routes, shapes, subjectOf } = sharedRoutes(world, {
      page,
      userOf,
      assetsOf,
      duplicate: 409,
      statusField: 'status',
    });
    return {
      ...routes,
      [`GET ${REPO}/issues/comments/:id/assets`]: ({ id }) => assetsOf((file) => file.comment === Number(id)),
      [`GET ${REPO}/issues/:number/dependencies`]: (call) =>
        page(call, subjectOf(call).links.map(shapes.issue)),
      [`GET ${REPO}/issues/:number/timeline`]: (call) =>
        numberedPage(
          call,
          subjectOf(call).events.flatMap((event) =>
            event.commit ? [{ ...event, id: event.id + 1e6, kind: 'referenced' }, event] : event,
          ),
          () => ({}),
        ).map((event) => ({
          ...shapes.comment(event),
          type: { closed: 'close', reopened: 'reopen', referenced: 'commit_ref' }[event.kind] ?? 'label',
          body: event.kind === 'labelled' ? '1' : '',
          label: event.label ? { name: event.label } : null,
        })),
      [`GET ${REPO}/pulls/:number/reviews`]: (call) =>
        page(
          call,
          subjectOf(call).comments.filter(({ path, verdict }) => path || verdict),
        ).map(({ id, body, user, at, path, verdict = 'COMMENT' }) => ({
          id,
          body: path ? '' : body,
          user: userOf(user),
          state: verdict,
          submitted_at: iso(at),
          comments_count: path ? 1 : 0,
          html_url: `${world.url}/comments#issuecomment-${path ? id + 1e6 : id}`,
        })),
      [`GET ${REPO}/pulls/:number/reviews/:review/comments`]: (call) =>
        subjectOf(call)
          .comments.filter(({ id }) => id === Number(call.review))
          .map(({ path, line, isOld, ...comment }) => ({
            ...shapes.comment(comment),
            assets: undefined,
            path,
            position: isOld ? 0 : line,
            original_position: isOld ? line : 0,
          })),
      [`GET ${REPO}/pulls/:base/*head`]: (call) =>
        shapes.pull(
          found(
            world.pulls.find(
              ({ project, base, head }) =>
                project === projectOf(call) && base === call.base && head === call.head,
            ),
          ),
        ),
    };
  },
};
