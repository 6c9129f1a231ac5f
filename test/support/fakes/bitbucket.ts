import { basic, FORGE_TOKEN, found, iso, PAGE, Refusal } from './world.ts';

const STATES = { open: 'OPEN', merged: 'MERGED', closed: 'DECLINED' };
const projectOf = ({ owner, name }) => `${owner}/${name}`;

export const bitbucket = {
  prefix: '/2.0',
  api: basic('hula@example.com'),
  git: basic('x-bitbucket-api-token-auth'),
  connection: (world) => ({ apiUrl: `${world.url}/2.0`, user: 'hula@example.com' }),

  routes(world) {
    const REPO = '/repositories/:owner/:name';
    function page({ url, query }, items) {
      const number = Number(query.page ?? 1);
      const next = new URL(url);
      next.searchParams.set('page', String(number + 1));
      return {
        values: items.slice((number - 1) * PAGE, number * PAGE),
        next: number * PAGE < items.length ? next.href : undefined,
      };
    }
    const userOf = (user) => ({
      type: user === 'robot' ? 'app_user' : 'user',
      account_id: user,
      uuid: `{${user}}`,
      display_name: user,
    });
    const pull = ({ project, number, state, head, base }) => ({
      type: 'pullrequest',
      id: number,
      state: STATES[state],
      links: { html: { href: `${world.url}/${project}/pull-requests/${number}` } },
      source: { branch: { name: head }, repository: { type: 'repository', full_name: project } },
      destination: { branch: { name: base }, repository: { type: 'repository', full_name: project } },
    });
    const comment = ({ id, body, user, at, path, line, isOld }) => ({
      type: 'pullrequest_comment',
      id,
      user: userOf(user),
      content: { raw: body },
      created_on: iso(at),
      links: { html: { href: `${world.url}/comments#comment-${id}` } },
      inline: path && { path, [isOld ? 'from' : 'to']: line },
    });

    function rawOf({ body }) {
      if ('type' in body) throw new Refusal(400, 'type: extra keys not allowed');
      return body.content.raw;
    }

    return {
      'GET /user': () => userOf(world.self()),
      [`PUT ${REPO}/pullrequests/:number/comments/:id`]: (call) =>
        comment(world.editComment(call.id, rawOf(call))),
      [`GET ${REPO}`]: (call) => {
        call.headers['x-oauth-scopes'] = world.writers.includes('hula') ? 'pullrequest:write' : 'repository';
        return { type: 'repository' };
      },
      [`GET ${REPO}/pullrequests`]: (call) => {
        const states = call.url.searchParams.getAll('state');
        const isWanted = ({ project, head, state }) =>
          project === projectOf(call) &&
          call.query.q === `source.branch.name="${head}"` &&
          states.includes(STATES[state]);
        return page(call, world.pulls.filter(isWanted).map(pull));
      },
      // As Bitbucket does, this overwrites the open pull request of the same branch.
      [`POST ${REPO}/pullrequests`]: (call) => {
        const { title, description, draft, source, destination, reviewers } = call.body;
        const fields = {
          title,
          body: description,
          draft,
          head: source.branch.name,
          base: destination.branch.name,
          reviewers: reviewers.map((user) => user.account_id),
        };
        const open = world.pulls.find(
          ({ project, head, state }) =>
            project === projectOf(call) && head === fields.head && state === 'open',
        );
        return pull(open ? Object.assign(open, fields) : world.addPull(projectOf(call), fields));
      },
      [`GET ${REPO}/pullrequests/:number`]: (call) => pull(world.pull(projectOf(call), call.number)),
      [`GET ${REPO}/pullrequests/:number/comments`]: (call) =>
        page(call, world.pull(projectOf(call), call.number).comments.map(comment)),
      [`POST ${REPO}/pullrequests/:number/comments`]: (call) =>
        comment(world.comment(world.pull(projectOf(call), call.number), rawOf(call), 'hula')),
      [`GET ${REPO}/commit/:commit/statuses`]: (call) =>
        page(
          call,
          world.statuses
            .filter(({ commit }) => commit === call.commit)
            .map(({ id, name, hasFailed, log }) => ({
              type: 'build',
              key: name,
              state: hasFailed ? 'FAILED' : 'SUCCESSFUL',
              url: `${world.url}/${log ? 'pipelines/results' : 'ci'}/${id}`,
            })),
        ),
      [`GET ${REPO}/pipelines/:build/steps`]: (call) =>
        page(call, [{ uuid: '{step}', state: { result: { name: 'FAILED' } } }]),
      [`GET ${REPO}/pipelines/:build/steps/:step/log`]: ({ build }) =>
        world.statuses.find(({ id }) => id === Number(build)).log,
      'GET /workspaces/:owner/permissions/repositories/:name': (call) =>
        page(
          call,
          world.users.map((user) => ({
            type: 'repository_permission',
            permission: world.writers.includes(user) ? 'write' : 'read',
            user: userOf(user),
          })),
        ),
    };
  },
};

export const bitbucketDataCenter = {
  prefix: '/rest',
  gitPrefix: '/scm',
  api: `Bearer ${FORGE_TOKEN}`,
  git: `Bearer ${FORGE_TOKEN}`,

  routes(world) {
    const PULLS = '/api/latest/projects/:owner/repos/:name/pull-requests';
    function page({ query }, items) {
      const end = Number(query.start ?? 0) + PAGE;
      return {
        values: items.slice(end - PAGE, end),
        isLastPage: end >= items.length,
        nextPageStart: end < items.length ? end : undefined,
      };
    }
    const userOf = (name) => ({
      name,
      slug: name,
      displayName: name,
      type: name === 'robot' ? 'SERVICE' : 'NORMAL',
    });
    const pull = ({ number, state, base }) => ({
      id: number,
      state: STATES[state],
      toRef: { displayId: base },
    });
    const comment = ({ id, body, user, at, edits = 0 }) => ({
      id,
      version: edits,
      text: body,
      author: userOf(user),
      createdDate: at,
      comments: [],
    });
    const branchOf = (ref) => ref.id.replace('refs/heads/', '');

    const commentOf = (call) =>
      comment(
        found(world.pull(projectOf(call), call.number).comments.find(({ id }) => id === Number(call.id))),
      );

    return {
      [`GET ${PULLS}/:number/comments/:id`]: commentOf,
      [`PUT ${PULLS}/:number/comments/:id`]: (call) => {
        if (call.body.version !== commentOf(call).version)
          throw new Refusal(409, 'The comment is out of date');
        return comment(world.editComment(call.id, call.body.text));
      },
      [`GET ${PULLS}`]: (call) => {
        if (!world.hidesSelf) call.headers['x-ausername'] = 'hula';
        const isWanted = ({ project, head, state }) =>
          project === projectOf(call) &&
          call.query.at === `refs/heads/${head}` &&
          (call.query.state === 'ALL' || state === 'open');
        return page(call, world.pulls.filter(isWanted).map(pull));
      },
      [`POST ${PULLS}`]: (call) => {
        const { title, description, draft = false, fromRef, toRef, reviewers } = call.body;
        world.refuseSecondPull(projectOf(call), branchOf(fromRef), 409);
        return pull(
          world.addPull(projectOf(call), {
            title,
            body: description,
            draft,
            head: branchOf(fromRef),
            base: branchOf(toRef),
            reviewers: reviewers.map(({ user }) => user.name),
          }),
        );
      },
      [`GET ${PULLS}/:number`]: (call) => pull(world.pull(projectOf(call), call.number)),
      [`GET ${PULLS}/:number/activities`]: (call) => {
        const activities = world
          .pull(projectOf(call), call.number)
          .comments.map(({ path, line, isOld, ...made }) => ({
            action: 'COMMENTED',
            commentAction: 'ADDED',
            comment: comment(made),
            commentAnchor: path && { path, line, fileType: isOld ? 'FROM' : 'TO' },
          }));
        return page(call, [...activities.toReversed(), { action: 'OPENED' }]);
      },
      [`POST ${PULLS}/:number/comments`]: (call) =>
        comment(world.comment(world.pull(projectOf(call), call.number), call.body.text, 'hula')),
      'GET /api/latest/users': (call) =>
        page(
          call,
          [...world.writers, 'stranger-than-most']
            .filter((user) => user.includes(call.query.filter))
            .map(userOf),
        ),
      'GET /api/latest/repos': (call) => page(call, world.writers.includes('hula') ? [{ slug: 'app' }] : []),
      'GET /build-status/latest/commits/:commit': (call) => {
        if (world.isUnlicensed) throw new Refusal(401, 'You are not permitted to access this resource');
        return page(
          call,
          world.statuses
            .filter(({ commit }) => commit === call.commit)
            .map(({ name, hasFailed }) => ({
              key: name,
              state: hasFailed ? 'FAILED' : 'SUCCESSFUL',
              url: world.url,
            })),
        );
      },
    };
  },
};
