import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { editBlock } from '../../examples/scripted-model.ts';
import { findTracker } from '../../lib/integrations/index.ts';
import { composeIssue } from '../../lib/integrations/issue-text.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { GREETER } from '../support/greeter.ts';
import { picture } from '../support/images.ts';
import { Repo } from '../support/repo.ts';
import { startGitea } from '../support/servers.ts';
import { useSystem } from '../support/system.ts';

const PATIENTLY = { timeout: 60_000, interval: 100 };

let gitea;
beforeAll(async () => {
  gitea = await startGitea();
  for (const name of ['app', 'secrets']) await gitea.createRepo(name, { private: true });
  gitea.push(Repo.create(GREETER), 'app');
});
afterAll(() => gitea?.stop());

const system = useSystem(() => ({ GITEA_TOKEN: gitea.tokens.hula }));
beforeAll(() => {
  const profiles = ['chat', 'responses', 'messages'].map((api) => [
    api,
    { model: 'scripted', api, baseUrl: system.model.url },
  ]);
  system.configure({
    connections: [{ type: 'gitea', url: gitea.url, tokenEnv: 'GITEA_TOKEN', pollEvery: '1s' }],
    models: Object.fromEntries(profiles),
    timers: { pollEvery: '1s' },
  });
});

const api = (...request) => gitea.apiOf('app')(...request);

async function upload(path, name, bytes, project = 'team/app') {
  const body = new FormData();
  body.set('attachment', new Blob([bytes]), name);
  const headers = { authorization: `token ${gitea.tokens.team}` };
  const response = await fetch(`${gitea.url}/api/v1/repos/${project}${path}/assets`, {
    method: 'POST',
    headers,
    body,
  });
  expect(response.status).toBe(201);
  return response.json();
}

/** A screenshot as Gitea's editor pastes it, and a log that the text does not mention. */
async function openIssue(screenshot) {
  const { number } = await api('POST', '/issues', { title: 'Fix the greeting' });
  const { uuid } = await upload(`/issues/${number}`, 'image.png', screenshot);
  await upload(`/issues/${number}`, 'server.log', 'ERROR greet said Helo');
  await api('PATCH', `/issues/${number}`, {
    body: `See <img width="64" alt="image.png" src="attachments/${uuid}">`,
  });
  return number;
}

async function start(number, request) {
  const { status, body } = await system.request('POST', '/tasks', {
    issue: `team/app#${number}`,
    ...request,
  });
  expect(status, body.detail).toBe(201);
  return system.task(body.id);
}

const partsOf = ({ body }) => (body.messages ?? body.input).flatMap(({ content }) => content ?? []);
const dataUrl = (bytes) => `data:image/png;base64,${bytes.toString('base64')}`;
const IMAGE_PARTS = {
  chat: (bytes) => ({ type: 'image_url', image_url: { url: dataUrl(bytes) } }),
  responses: (bytes) => ({ type: 'input_image', image_url: dataUrl(bytes) }),
  messages: (bytes) => ({
    type: 'image',
    source: { type: 'base64', media_type: 'image/png', data: bytes.toString('base64') },
  }),
};
const imagesOf = (request) => partsOf(request).filter(({ type }) => type?.includes('image'));

test.each(Object.keys(IMAGE_PARTS))(
  "a private issue's screenshot and log reach the model in the %s protocol",
  async (model) => {
    const task = await start(await openIssue(picture(model)), { model });
    expect(await task.atRest()).toMatchObject({
      status: 'review',
      issue: { description: 'See [attachment: image.png]' },
    });

    const [request] = task.requests();
    expect(request.path).toMatch(model);
    expect(imagesOf(request)).toMatchObject([IMAGE_PARTS[model](picture(model))]);
    expect(request.prompt).toContain('ERROR greet said Helo');
    await task.decide('cancel');
  },
);

test('a later file, and screenshots in a command and in a review, reach the model', {
  timeout: 240_000,
}, async () => {
  const number = await openIssue(picture('issue'));
  system.scripts.set('later.png', { code: { from: () => editBlock(`${randomUUID()}.txt`, '', 'New') } });
  const task = await start(number, { model: 'chat', review: ['code'] });
  const until = (expected) => expect.poll(() => task.get(), PATIENTLY).toMatchObject(expected);
  const newestImages = () => imagesOf(task.requests().at(-1));
  const images = (...texts) => texts.map(picture).map(IMAGE_PARTS.chat);
  await task.atRest();

  const hear = (revision) =>
    expect
      .poll(async () => JSON.stringify(await api('GET', `/issues/${number}/comments`)), PATIENTLY)
      .toContain(`(revision ${revision})`);

  await upload(`/issues/${number}`, 'later.png', picture('later'));
  await until({ changedIssue: { attachments: [{}, {}, { name: 'later.png' }] } });
  const first = (await task.get()).revision;
  const refresh = await api('POST', `/issues/${number}/comments`, { body: '/hula refresh' });
  await until({
    changedIssue: null,
    stage: 'code',
    status: 'review',
    revision: expect.toSatisfy((now) => now > first),
  });
  expect(newestImages()).toMatchObject(images('issue', 'later'));

  const second = (await task.get()).revision;
  await hear(second);
  // The API adds a file to a comment only afterwards, which is an edit. So the command shows an older one's file.
  const { uuid } = await upload(`/issues/comments/${refresh.id}`, 'image.png', picture('command'));
  await api('POST', `/issues/${number}/comments`, { body: `/hula revise ![image](/attachments/${uuid})` });
  await until({ status: 'review', revision: second + 1 });
  expect(newestImages()).toMatchObject(images('issue', 'later', 'command'));

  const { pullRequest } = await task.decide('approve');
  // No poll may read the review before it has its files.
  await system.worker.stop();
  const reviews = `/pulls/${pullRequest.number}/reviews`;
  const review = await api('POST', reviews, {
    event: 'COMMENT',
    comments: [{ path: 'src/greet.js', new_position: 1, body: 'Like this' }],
  });
  const [{ id }] = await api('GET', `${reviews}/${review.id}/comments`);
  await upload(`/issues/comments/${id}`, 'image.png', picture('line'));
  await upload(`/issues/comments/${review.html_url.split('-').at(-1)}`, 'image.png', picture('review'));
  await system.startWorker();
  await until({ stage: 'code', status: 'review', revision: second + 2 });
  expect(newestImages()).toHaveLength(5);
  expect(newestImages()).toEqual(
    expect.arrayContaining(images('line', 'review').map((part) => expect.objectContaining(part))),
  );
  await task.decide('cancel');
});

test("a link gets its own issue's file whatever its host, and never another repository's", async () => {
  await gitea.apiOf('secrets')('POST', '/issues', { title: 'Keys' });
  const secret = await upload('/issues/1', 'keys.txt', 'Secret', 'team/secrets');
  const { number } = await api('POST', '/issues', { title: 'Links' });
  const { uuid } = await upload(`/issues/${number}`, 'own.log', 'Own');
  await api('PATCH', `/issues/${number}`, {
    body: `[keys](${secret.browser_download_url}) https://root-url.invalid/git/attachments/${uuid}`,
  });

  const settings = system.readSettings();
  const [connection] = settings.config.connections;
  const tracker = findTracker(settings, connection);
  const reading = {
    connection,
    tracker,
    issue: await tracker.issue(`team/app#${number}`).read(),
    comments: [],
  };
  expect((await composeIssue(reading, { blobs: system.store.blobs })).issue).toMatchObject({
    description: '[attachment: keys] [attachment: own.log]',
    attachments: [
      { blob: null, unread: expect.stringContaining('not attached here') },
      { blob: sha256('Own') },
    ],
  });
});
