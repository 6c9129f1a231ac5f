import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { startApi } from '../../api/server.ts';
import { loadSettings } from '../../lib/config/settings.ts';
import { createLogger } from '../../lib/system/log.ts';
import { GREETER } from '../support/greeter.ts';
import { PNG } from '../support/images.ts';
import { sparePort } from '../support/ports.ts';
import { Repo } from '../support/repo.ts';
import { TOKEN, useSystem } from '../support/system.ts';

const system = useSystem();
const VALID = { repo: '/srv/repo', issue: { title: 'Title' } };

test('health and the OpenAPI document need no token, and all else does', async () => {
  const statusOf = async (path, headers) => (await fetch(system.api.url + path, { headers })).status;
  for (const path of ['/healthz', '/readyz', '/api/v1/openapi.json']) expect(await statusOf(path)).toBe(200);
  for (const authorization of ['', 'Bearer wrong', `Basic ${TOKEN}`])
    expect(await statusOf('/api/v1/tasks', { authorization })).toBe(401);
});

const withFiles = (attachments) => ({ ...VALID, issue: { title: 'T', attachments } });

describe('bad input gets a problem that names the field', () => {
  test.each([
    ['POST', '/tasks', {}, 400, 'issue: is required'],
    ['POST', '/tasks', '{"repo": ', 400, 'not JSON'],
    ['POST', '/tasks', [], 400, 'must be an object'],
    ['POST', '/tasks', { ...VALID, repo: '--upload-pack=id' }, 400, 'repo: must be'],
    ['POST', '/tasks', { ...VALID, base: '--all' }, 400, 'base: must be'],
    ['POST', '/tasks', { ...VALID, issue: { title: ' ' } }, 400, 'issue.title: must not be empty'],
    ['POST', '/tasks', { ...VALID, issue: { title: 'a\0b' } }, 400, 'issue.title: must be one line'],
    [
      'POST',
      '/tasks',
      { ...VALID, issue: { title: 'T', description: 'x'.repeat(100_001) } },
      400,
      'limit of 100000',
    ],
    ['POST', '/tasks', { ...VALID, issue: 'APP-1' }, 400, 'is no link or key of a connected tracker'],
    ['POST', '/tasks', { ...VALID, budget: { calls: -1 } }, 400, 'budget.calls: must be more than 0'],
    [
      'POST',
      '/tasks',
      { ...VALID, strategy: 'magic' },
      400,
      'strategy: must be one of agent, swe-agent, hula',
    ],
    ['POST', '/tasks', { ...VALID, reviwers: [] }, 400, 'reviwers: is not a known field'],
    ['POST', '/tasks', 'x'.repeat(9_000_000), 413, 'limit of 8388608 bytes'],
    [
      'POST',
      '/tasks',
      withFiles([{ name: 'a.png', data: 'data:image/png;base64,AAAA' }]),
      400,
      'issue.attachments.0.data: must be base64',
    ],
    ['POST', '/tasks', withFiles([{ name: 'a.png' }]), 400, 'issue.attachments.0: needs either data'],
    ['POST', '/tasks', withFiles([{ name: 'a.png', blob: 'a'.repeat(64) }]), 400, 'a.png is unknown'],
    ['POST', '/tasks', withFiles(Array(21).fill({ name: 'a', data: 'AAAA' })), 400, '20 attachments at most'],
    ['POST', '/attachments', 'Text.', 400, 'name: is required'],
    ['POST', '/attachments?name=a', 'x'.repeat(11_000_000), 413, 'limit of 10485760 bytes'],
    ['GET', '/tasks?limit=1000', undefined, 400, 'limit: must be at most 200'],
    ['GET', '/tasks?cursor=nonsense', undefined, 400, 'cursor:'],
    ['GET', '/tasks?status=done&status=review', undefined, 400, 'status:'],
    ['GET', '/tasks/nope', undefined, 404, 'no task nope'],
    ['GET', '/tasks/%00', undefined, 404, 'no task'],
    ['GET', '/tasks/%E0', undefined, 400, 'decode'],
    ['GET', '/blobs/abc', undefined, 400, 'hash:'],
    ['DELETE', '/tasks', undefined, 404, 'no route'],
  ])('%s %s (case %#)', async (method, path, body, status, detail) => {
    const answer = await system.request(method, path, body);
    expect(answer.headers.get('content-type')).toContain('application/problem+json');
    expect(answer).toMatchObject({
      status,
      body: { status, code: expect.any(String), detail: expect.stringContaining(detail) },
    });
  });

  test('on a task too', async () => {
    const task = await system.start();
    await task.atRest();
    expect((await task.send('approve')).body.errors).toEqual([{ field: 'revision', message: 'is required' }]);
    expect((await task.send('edit', { revision: 1, files: [], patch: 'x' })).body.detail).toContain(
      'exactly one of',
    );
    expect((await task.send('edit', { revision: 1, files: ['../x'] })).body.detail).toBe(
      'files.0: must not go through ..',
    );
    expect(await task.get('/revisions/99999999999')).toMatchObject({ status: 400 });
    expect(await task.get('/revisions/2')).toMatchObject({ code: 'revision-not-found' });
    expect(await task.get('/diff')).toMatchObject({ code: 'no-code' });
  });
});

test('the actor comes from the token, never from the body', async () => {
  const task = await system.start();
  await task.decide('cancel', { actor: 'someone-else' });
  expect(await task.events('done')).toMatchObject([{ actor: 'admin', verified: true }]);
});

test('events stream live until the task is done, and go on from the last one seen', async () => {
  const task = await system.start({ review: ['plan'] });
  const stream = (headers) =>
    system.request('GET', `/tasks/${task.id}/events`, undefined, { accept: 'text/event-stream', ...headers });
  const eventsIn = ({ body }) => [...body.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));

  const live = stream();
  await task.decide('approve');
  const events = await task.events();
  expect(eventsIn(await live)).toEqual(events);
  expect(eventsIn(await stream({ 'last-event-id': '3' }))).toEqual(events.slice(3));
  expect((await stream({ 'last-event-id': String(events.length) })).status).toBe(204);
});

test('every read in the OpenAPI document answers as it is described', async () => {
  const task = await system.start({ review: ['code'], repo: Repo.create({ ...GREETER, 'logo.png': PNG }) });
  const { code } = await task.atRest();
  const { paths, components } = (await system.request('GET', '/openapi.json')).body;
  const reads = Object.entries(paths).filter(([, operations]) => operations.get);
  expect(reads).toHaveLength(34);
  const instances = [{ id: 'a', repo: task.repo.path, base: 'main', issue: task.issue }];
  const evaluation = (await system.request('POST', '/evaluations', { name: 'a', instances })).body;
  const recipe = await system.store.recipes.propose('key', {
    ...{ repo: task.repo.path, keys: { setup: ['make'] }, inputs: '', task: task.id, model: 'scripted' },
    ...{ problem: 'No tests run.', explanation: 'They need a build.' },
    verification: { commit: code.base, checks: [], dropped: [] },
  });
  const lesson = await system.store.lessons.add(
    { repo: task.repo.path, text: 'Be brief.', paths: [] },
    'admin',
  );
  const repos = [task.repo.path, task.repo.bareCopy().path];
  const group = (await system.request('POST', '/groups', { issue: task.issue, repos })).body;
  const ids = {
    groups: group.id,
    evaluations: evaluation.id,
    lessons: lesson.id,
    recipes: recipe.id,
    tasks: task.id,
  };

  for (const [path, { get }] of reads) {
    const query = get.parameters.filter((parameter) => parameter.required && parameter.in === 'query');
    const id = ids[path.split('/')[1]];
    const address = path.replace('{id}', id).replace('{number}', '3').replace('{hash}', code.patch);
    const answer = await system.request(
      'GET',
      `${address}?${query.map(({ name }) => `${name}=${path.endsWith('/image') ? 'logo.png' : 'README.md'}`).join('&')}`,
    );
    expect(answer.status, path).toBe(200);
    const { schema } = get.responses[answer.status].content[answer.headers.get('content-type').split(';')[0]];
    const described = z.fromJSONSchema(
      schema.$ref ? components.schemas[schema.$ref.split('/').at(-1)] : schema,
    );
    expect(described.safeParse(answer.body).error, path).toBeUndefined();
  }
});

test('with Temporal down, reads still answer and a command says that it may not have arrived', async () => {
  const task = await system.start();
  await task.atRest();
  const env = {
    ...system.env,
    HULA_PORT: String(await sparePort()),
    TEMPORAL_ADDRESS: `127.0.0.1:${await sparePort()}`,
  };
  const api = await startApi(
    system.store,
    () => loadSettings(env, system.home),
    createLogger('test', 'silent'),
  );
  const statusOf = async (path, body) =>
    (
      await fetch(api.url + path, {
        method: body ? 'POST' : 'GET',
        body,
        headers: { authorization: `Bearer ${TOKEN}` },
      })
    ).status;

  const path = `/api/v1/tasks/${task.id}`;
  const statuses = await Promise.all([
    statusOf(path),
    statusOf('/readyz'),
    statusOf(`${path}/approve`, '{"revision": 1}'),
  ]);
  await api.stop();
  expect(statuses).toEqual([200, 503, 503]);
});
