import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ApiClient } from '../../cli/client.ts';
import { requireAllowedRepo } from '../../lib/config/repositories.ts';
import { actorOf } from '../../lib/integrations/comment-commands.ts';
import { scratchFolder, testSettings } from '../support/files.ts';
import { sparePort } from '../support/ports.ts';
import { hula } from '../support/processes.ts';
import { TOKEN, useSystem } from '../support/system.ts';
import { addTask } from '../support/timelines.ts';

const system = useSystem(() => ({ PROXY_SECRET: 'only-the-proxy-knows' }));

async function restartApi(config) {
  system.configure(config);
  await system.api.stop();
  system.env.HULA_PORT = String(await sparePort());
  await system.startApi();
}

test('every route that changes something requires a role', async () => {
  const users = {
    viewer: await system.addUser('viewer-1', 'viewer'),
    reviewer: await system.addUser('reviewer-1'),
  };
  const { paths } = (await system.request('GET', '/openapi.json')).body;
  const forbidden = { viewer: [], reviewer: [] };
  const open = [];
  for (const [path, operations] of Object.entries(paths).filter(
    ([name]) => !/^.(webhooks|sample)/.test(name),
  ))
    for (const method of Object.keys(operations).map((name) => name.toUpperCase()))
      for (const [role, as] of Object.entries(users)) {
        const { status } = await as(method, path.replace(/\{\w+\}/g, '1'));
        if (status === 403) forbidden[role].push(`${method} ${path}`);
        else if (role === 'viewer' && method !== 'GET') open.push(`${method} ${path}`);
      }

  expect(open).toEqual(['POST /session', 'DELETE /session', 'POST /tokens', 'DELETE /tokens/{id}']);
  expect(forbidden.viewer.filter((route) => route.startsWith('GET'))).toEqual(['GET /users']);
  expect(forbidden.reviewer).toEqual([
    'DELETE /recipes/{id}',
    'POST /recipes/{id}/approve',
    'POST /recipes/{id}/reject',
    'POST /evaluations',
    'POST /evaluations/{id}/cancel',
    'GET /users',
    'POST /users',
    'PATCH /users/{name}',
    'DELETE /users/{name}',
  ]);
  expect((await users.reviewer('POST', '/tokens', { user: 'viewer-1' })).status).toBe(403);
  expect((await users.reviewer('DELETE', `/tokens/${users.viewer.id}`)).status).toBe(404);
  expect((await system.request('POST', '/users', { name: 'Policy' })).body.detail).toContain(
    'is a reserved name',
  );
});

test('a token is stored as a hash, and revoking it ends its session and its stream', async () => {
  const env = { ...system.env, HULA_URL: system.api.url };
  const { stdout: token } = await hula(['user', 'add', 'Second-Reviewer'], env);
  for (const file of ['hula.db', 'hula.db-wal'])
    expect(readFileSync(join(system.home, file)).includes(token)).toBe(false);

  const link = await fetch(`${system.api.url}/?token=${token}`, { redirect: 'manual' });
  const session = { authorization: '', cookie: link.headers.get('set-cookie').split(';')[0] };
  const whoAmI = () => system.request('GET', '/session', undefined, session);
  expect((await whoAmI()).body).toEqual({ user: 'second-reviewer', role: 'reviewer' });
  await system.request('PATCH', '/users/second-reviewer', { role: 'viewer' });
  expect((await whoAmI()).body.role).toBe('viewer');

  const task = await system.start();
  const stream = await fetch(`${system.api.url}/api/v1/tasks/${task.id}/events`, {
    headers: { ...session, accept: 'text/event-stream' },
  });
  const own = { ...env, HULA_TOKEN: token };
  expect((await hula(['api'], own)).stderr).toContain('HULA_TOKEN: is a token of second-reviewer');
  const { tokens } = JSON.parse((await hula(['token', 'list', '--json'], own)).stdout);
  expect(tokens).toHaveLength(1);
  await hula(['token', 'revoke', tokens[0].id], own);
  expect((await whoAmI()).status).toBe(401);
  await task.decide('approve');
  expect(await stream.text()).not.toContain('Waiting for review of the plan');
});

test('a token that expires takes its session, its stream and the tokens that it made with it', async () => {
  const env = { ...system.env, HULA_URL: system.api.url };
  const { stdout } = await hula(['user', 'add', 'guest', '--expires-in', '2h', '--json'], env);
  const { token, createdAt, expiresAt } = JSON.parse(stdout);
  expect(Date.parse(expiresAt) - Date.parse(createdAt)).toBeCloseTo(7_200_000, -4);
  const as = (method, path, body) => system.request(method, path, body, { authorization: `Bearer ${token}` });
  expect((await as('POST', '/tokens', {})).body.expiresAt).toBe(expiresAt);
  expect((await as('POST', '/tokens', { expiresIn: '3h' })).body.detail).toContain('only an admin');
  expect((await as('POST', '/tokens', { expiresIn: 'soon' })).body.detail).toContain('a length of time');

  const signIn = () => fetch(`${system.api.url}/?token=${token}`, { redirect: 'manual' });
  const cookie = (await signIn()).headers.get('set-cookie');
  expect(cookie).toMatch(/Max-Age=7[01]\d\d;/);
  const session = { authorization: '', cookie: cookie.split(';')[0] };
  const id = await addTask(system.store, system.readSettings(), { steps: 1 });
  const stream = await fetch(`${system.api.url}/api/v1/tasks/${id}/events`, {
    headers: { ...session, accept: 'text/event-stream' },
  });

  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse(expiresAt) });
  onTestFinished(() => vi.useRealTimers());
  const detail = expect.stringContaining(`The token expired at ${expiresAt.slice(0, 10)}`);
  for (const answer of [
    await as('GET', '/tasks'),
    await system.request('GET', '/session', undefined, session),
  ])
    expect(answer).toMatchObject({ status: 401, body: { code: 'unauthorized', detail } });
  await expect(new ApiClient(system.api.url, token).status()).rejects.toThrow(
    'HULA_TOKEN: The token expired',
  );
  expect((await signIn()).headers.get('set-cookie')).toBeNull();
  await system.store.timeline.append(id, { key: 'late', type: 'note', text: 'Too late' });
  expect(await stream.text()).not.toContain('Too late');

  const { tokens } = (await system.request('GET', '/tokens')).body;
  expect(tokens.filter(({ user }) => user === 'guest')).toMatchObject([{ expiresAt }, { expiresAt }]);
});

test('the operator can require that someone other than the requester approves, under any of their names', async () => {
  system.configure({ policy: { independentGates: ['code'] } });
  const [requester, colleague] = [
    await system.addUser('requester', 'admin', ['Req (jira)']),
    await system.addUser('colleague'),
  ];
  const { repo, issue } = await system.start();
  const start = (review) =>
    requester('POST', '/tasks', { repo: repo.path, issue: { ...issue, key: 'OWN-1' }, review });
  expect((await start([])).body.code).toBe('gate-required');
  const task = system.task((await start(['plan', 'code'])).body.id);
  system.configure({});

  const approve = async (as) =>
    as('POST', `/tasks/${task.id}/approve`, { revision: (await task.atRest()).revision, actor: 'colleague' });
  await approve(requester);
  await task.until({ stage: 'code', status: 'review', independentApproval: { gates: ['code'] } });
  const turnOf = async (as, turn) => (await as('GET', `/tasks?turn=${turn}&search=OWN-1`)).body.tasks.length;
  expect([
    await turnOf(requester, 'mine'),
    await turnOf(requester, 'others'),
    await turnOf(colleague, 'mine'),
  ]).toEqual([0, 1, 1]);
  await approve(requester);
  await task.workflow.signal('approve', {
    revision: 3,
    actor: actorOf({ name: 'jira' }, { id: 'req', name: 'Someone [else] (jira)' }),
  });
  await expect
    .poll(() => task.timeline())
    .toMatch(/(Someone other than the requester must approve the code.*){2}/s);
  await approve(colleague);
  await task.until({ outcome: 'branched', requester: 'requester' });
  expect((await task.events('approved')).map(({ actor, verified }) => [actor, verified])).toEqual([
    ['policy', true],
    ['requester', true],
    ['colleague', true],
  ]);
});

test('only the listed repositories may be used, wherever a link or a path leads', async () => {
  const [inside, outside] = [scratchFolder({ 'app/a': '' }), scratchFolder()];
  symlinkSync(outside, join(inside, 'link'));
  const policy = { repositories: ['https://example.com/team/*', 'example.org/group/**', `${inside}/*`] };
  const settings = testSettings({}, { policy });
  for (const repo of [
    'git@example.com:team/app.git',
    'https://EXAMPLE.org/group/a/b',
    `file://${inside}/app`,
  ])
    requireAllowedRepo(settings, repo);
  for (const repo of [
    'https://example.com/team/../other/app',
    'https://example.com.test/team/app',
    'https://example.com/team/a/b',
    `${inside}/link`,
    `${inside}/..`,
  ])
    expect(() => requireAllowedRepo(settings, repo), repo).toThrow('policy.repositories');

  system.configure({ policy });
  const issue = { title: 'Any' };
  for (const [path, body] of [
    ['/tasks', { repo: outside, issue }],
    ['/suggestions', { repo: outside, issue }],
    ['/evaluations', { name: 'a', instances: [{ id: 'a', repo: outside, base: 'main', issue }] }],
  ])
    expect((await system.request('POST', path, body)).body.code, path).toBe('repo-not-allowed');
  system.configure({});
});

test("a sign-in proxy's header is trusted only from its address and with its secret", async () => {
  const signInProxy = { header: 'X-User', addresses: ['127.0.0.0/8'], secretEnv: 'PROXY_SECRET' };
  const via = (user, more = {}, method = 'GET') =>
    system.request(method, '/session', undefined, {
      authorization: '',
      'x-user': user,
      'x-hula-proxy-secret': 'only-the-proxy-knows',
      ...more,
    });
  expect((await via('a@example.com')).status).toBe(401);

  await restartApi({ signInProxy });
  await system.addUser('lead@example.com', 'admin');
  expect((await via('A@example.com')).body).toEqual({ user: 'a@example.com', role: 'viewer' });
  expect((await via('lead@example.com')).body.role).toBe('admin');
  expect((await via('lead@example.com', {}, 'POST')).body.code).toBe('cross-site');
  expect((await via('lead@example.com', { 'x-hula-proxy-secret': 'guess' })).status).toBe(401);
  expect((await via('admin')).status).toBe(403);

  await restartApi({ signInProxy: { ...signInProxy, addresses: ['10.0.0.1'] } });
  expect((await via('lead@example.com')).status).toBe(401);
});

test('each user has a rate limit of their own', async () => {
  await restartApi({ limits: { writesPerMinute: 2 } });
  const [busy, other] = [await system.addUser('busy'), await system.addUser('other')];
  const answers = [];
  for (const as of [busy, busy, busy, other]) answers.push(await as('POST', '/session'));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 429, 200]);
  expect(Number(answers[2].headers.get('retry-after'))).toBeGreaterThan(0);
  expect((await busy('GET', '/session')).status).toBe(200);
  system.configure({});
});

test('metrics need a token, and count tasks and calls with no id in a label', async () => {
  const task = await system.start();
  await task.atRest();
  const read = (token) =>
    fetch(`${system.api.url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
  expect((await read('wrong')).status).toBe(401);
  const text = await (await read(TOKEN)).text();
  expect(text).toMatch(/^hula_open_tasks\{status="review",stage="files"\} [1-9]/m);
  expect(text).toMatch(/^hula_model_calls_last_hour\{model="scripted"\} [1-9]/m);
  expect(text).toContain('route="/tasks/:id"');
  expect(text).not.toContain(task.id);
});
