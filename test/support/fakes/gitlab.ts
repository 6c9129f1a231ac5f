import { basic, FORGE_TOKEN, found, iso, numberedPage, Refusal } from './world.ts';

const PROJECT = '/projects/:project';

export const gitlab = {
  prefix: '/api/v4',
  api: `Bearer ${FORGE_TOKEN}`,
  git: basic('oauth2'),

  routes(world) {
    const page = (call, items) => numberedPage(call, items, (next) => ({ 'x-next-page': next ?? '' }));
    const userOf = (user) => ({
      id: world.idOf(user),
      username: user === 'robot' ? 'project_1_bot_ab12' : user,
    });
    const subjectOf = ({ kind, project, number }) =>
      kind === 'issues' ? world.issue(project, number) : world.pull(project, number);
    const request = ({ project, number, state, base }) => ({
      iid: number,
      web_url: `${world.url}/${project}/-/merge_requests/${number}`,
      state: state === 'open' ? 'opened' : state,
      target_branch: base,
      source_project_id: 1,
      target_project_id: 1,
    });
    const issue = ({ project, number, title, body, labellings, assignee, isClosed }) => ({
      iid: number,
      web_url: `${world.url}/${project}/-/issues/${number}`,
      state: isClosed ? 'closed' : 'opened',
      title,
      description: body,
      labels: labellings.map(({ label }) => label),
      assignees: assignee ? [userOf(assignee)] : [],
    });
    const note = ({
      id,
      body,
      user,
      at,
      editedAt = at,
      reactedAt = at,
      path,
      line,
      isOld,
      system = false,
      isPrivate,
    }) => ({
      id,
      body,
      author: userOf(user),
      created_at: iso(at),
      updated_at: iso(Math.max(editedAt, reactedAt)),
      system,
      internal: isPrivate,
      position: path && {
        new_path: path,
        old_path: path,
        new_line: isOld ? null : line,
        old_line: isOld ? line : null,
      },
    });

    return {
      'GET /personal_access_tokens/self': () => ({
        scopes: world.writers.includes('hula') ? ['api'] : ['read_api'],
      }),
      'GET /user': () => userOf(world.self()),
      'GET /users': ({ query }) => world.users.filter((user) => user === query.username).map(userOf),
      [`GET ${PROJECT}`]: () => ({
        permissions: { project_access: world.isShared ? null : { access_level: 30 }, group_access: null },
      }),
      'POST /graphql': ({ body }) => {
        const comment = [...world.issues, ...world.pulls]
          .flatMap(({ comments }) => comments)
          .find(({ id }) => body.variables.id === `gid://gitlab/Note/${id}`);
        const lastEditedAt = comment.editedAt ? iso(comment.editedAt) : note(comment).updated_at;
        return {
          data: {
            note: { lastEditedAt, lastEditedBy: comment.editedAt ? { id: 'gid://gitlab/User/2' } : null },
          },
        };
      },
      [`GET ${PROJECT}/members/all/:user`]: ({ user }) =>
        found(world.writers.includes(world.users[user - 1]) && { access_level: 30 }),
      [`GET ${PROJECT}/issues`]: (call) =>
        page(
          call,
          world.issues
            .filter(
              ({ project, updatedAt }) =>
                project === call.project && updatedAt >= Date.parse(call.query.updated_after ?? 0),
            )
            .reverse()
            .map(issue),
        ),
      [`GET ${PROJECT}/issues/:number`]: ({ project, number }) => issue(world.issue(project, number)),
      [`GET ${PROJECT}/issues/:number/links`]: ({ project, number }) =>
        world.issue(project, number).links.map((other) => ({ ...issue(other), link_type: 'relates_to' })),
      [`GET ${PROJECT}/issues/:number/resource_label_events`]: (call) =>
        page(
          call,
          world.issue(call.project, call.number).events.filter(({ label }) => label),
        ).map(({ id, kind, label, user, at }) => ({
          id,
          action: kind === 'labelled' ? 'add' : 'remove',
          user: userOf(user),
          created_at: iso(at),
          label: { name: label },
        })),
      [`GET ${PROJECT}/issues/:number/resource_state_events`]: (call) =>
        page(
          call,
          world.issue(call.project, call.number).events.filter(({ label }) => !label),
        ).map(({ id, kind, user, at, commit = null }) => ({
          id,
          state: kind,
          user: userOf(user),
          created_at: iso(at),
          source_commit: commit,
          source_merge_request_id: null,
        })),
      [`PUT ${PROJECT}/issues/:number`]: ({ project, number, body }) => {
        if (body.state_event === 'close') world.close(world.issue(project, number), 'hula');
        return issue(world.issue(project, number));
      },
      [`PUT ${PROJECT}/:kind/:number/notes/:id`]: ({ id, body }) => note(world.editComment(id, body.body)),
      [`GET ${PROJECT}/:kind/:number/notes`]: (call) =>
        page(
          call,
          [
            { id: 1, body: 'assigned it', user: 'writer', at: 0, system: true },
            ...subjectOf(call).comments,
          ].map(note),
        ),
      [`POST ${PROJECT}/:kind/:number/notes`]: (call) =>
        note(world.comment(subjectOf(call), call.body.body, 'hula')),
      [`GET ${PROJECT}/merge_requests`]: (call) =>
        page(
          call,
          world.pulls
            .filter(({ project, head }) => project === call.project && head === call.query.source_branch)
            .map(request),
        ),
      [`GET ${PROJECT}/merge_requests/:number`]: ({ project, number }) => {
        const { tested, ...pull } = world.pull(project, number);
        return { ...request(pull), head_pipeline: tested && { sha: tested.sha } };
      },
      [`GET ${PROJECT}/repository/commits/:commit`]: ({ commit }) => ({
        parent_ids: [found(world.pulls.find(({ tested }) => tested?.sha === commit)).tested.parent],
      }),
      [`POST ${PROJECT}/merge_requests`]: ({
        project,
        body: { source_branch: head, target_branch: base, title, description, reviewer_ids },
      }) => {
        if (world.unseenBranch === head)
          throw Object.assign(new Refusal(400), { detail: { source_branch: ['does not exist'] } });
        world.refuseSecondPull(project, head, 409);
        return request(
          world.addPull(project, {
            head,
            base,
            title,
            body: description,
            draft: title.startsWith('Draft: '),
            reviewers: reviewer_ids.map((id) => world.users[id - 1]),
          }),
        );
      },
      [`GET ${PROJECT}/repository/commits/:commit/statuses`]: (call) =>
        page(
          call,
          world.statuses.filter(({ commit }) => commit === call.commit),
        ).map(({ id, name, hasFailed }) => ({
          id,
          name,
          status: hasFailed ? 'failed' : 'success',
          allow_failure: false,
        })),
      [`GET ${PROJECT}/jobs/:job/trace`]: ({ job }) =>
        found(world.statuses.find(({ id }) => id === Number(job)).log),
    };
  },
};
