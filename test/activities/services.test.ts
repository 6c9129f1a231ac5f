import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { notify } from '../../activities/notify/webhook.ts';
import { checkPullRequest } from '../../activities/publish/follow.ts';
import { openStore } from '../../lib/store/store.ts';
import { listen } from '../../lib/system/ports.ts';
import { addTask } from '../../lib/tasks/create.ts';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import { testSettings } from '../support/files.ts';

async function stepWith(settings, repo, title) {
  const store = await openStore(settings);
  onTestFinished(() => store.close());
  const { task } = await addTask(
    store,
    settings,
    { repo, issue: { title, description: '' } },
    { requester: 'writer' },
  );
  return { store, settings, task, key: 'step', signal: new AbortController().signal };
}

test('a notice in the format text has no other field, and mentions nobody', async () => {
  const received = [];
  // As Google Chat does.
  const chat = createServer(async (request, response) => {
    const { text, ...others } = await json(request);
    response.writeHead(Object.keys(others).length > 0 ? 400 : received.push(text) && 200).end();
  });
  const address = `http://127.0.0.1:${await listen(chat, 0, '127.0.0.1')}/chat`;
  onTestFinished(() => chat.close().closeAllConnections());
  const settings = testSettings(
    { FULL: address, TEXT: address, HULA_URL: 'https://hula.example.com' },
    { notifications: [{ urlEnv: 'FULL' }, { urlEnv: 'TEXT', format: 'text' }] },
  );
  const step = await stepWith(settings, 'https://example.com/team/app.git', 'A & B for <users/all> @here');
  const event = { id: 1, type: 'review-requested', text: 'Waiting', data: {} };

  await expect(notify(step, 'FULL', event)).rejects.toThrow('answered 400');
  await notify(step, 'TEXT', event);
  expect(received).toEqual([
    `A & B for <\u200busers/all> @\u200bhere: Waiting\nhttps://hula.example.com/tasks/${step.task.id}`,
  ]);
});

test('a pull request whose builds may not be listed is followed, and its timeline says so once', async () => {
  const fake = Object.assign(await startFake('bitbucket-dc'), { isUnlicensed: true });
  onTestFinished(fake.stop);
  const step = await stepWith(
    testSettings({ FORGE_TOKEN }, { connections: [fake.connection] }),
    fake.repoUrl('team/app'),
    'Fix it',
  );
  const { number } = fake.addPull('team/app', { head: 'a', base: 'main' });

  for (const key of ['first', 'second'])
    expect(
      await checkPullRequest({ ...step, key }, { number, branch: 'a', revision: 1, wantsNews: false }),
    ).toBe('open');
  expect(await step.store.timeline.list(step.task.id, { types: ['note'] })).toMatchObject([
    { text: expect.stringMatching(/^HULA may not list builds, so failing CI starts no revision/) },
  ]);
});
