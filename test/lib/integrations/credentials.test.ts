import { createHmac, generateKeyPairSync } from 'node:crypto';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Mirror } from '../../../lib/git/mirror.ts';
import { findForge } from '../../../lib/integrations/index.ts';
import { readWebhook } from '../../../lib/integrations/webhooks.ts';
import { listen } from '../../../lib/system/ports.ts';
import { FORGE_TOKEN, startFake } from '../../support/fakes/index.ts';
import { testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

async function github() {
  const fake = await startFake('github');
  onTestFinished(fake.stop);
  return fake;
}

test('a redirect to another host never gets the token, and is followed only for a log', async () => {
  const seen = [];
  const other = createServer((request, response) =>
    response.end(seen.push(request.headers.authorization) && 'The log'),
  );
  const fake = Object.assign(await github(), {
    logHost: `http://127.0.0.1:${await listen(other, 0, '127.0.0.1')}/log`,
  });
  onTestFinished(() => other.close().closeAllConnections());
  const forge = findForge(
    testSettings({ FORGE_TOKEN }, { connections: [fake.connection] }),
    fake.repoUrl('team/app'),
  );

  fake.faults.push({ method: 'GET', status: 302, headers: { location: fake.logHost } });
  await expect(forge.findPullRequest('a', 'main')).rejects.toThrow('it redirects');
  fake.setStatus('abc', 'test', true, 'Elsewhere');
  expect(await (await forge.listFailures('abc'))[0].readLog()).toBe('The log');
  expect(seen).toEqual([undefined]);
});

test('a GitHub App gets one token for the repository, for the API and for git', async () => {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2_048 });
  const fake = Object.assign(await github(), { appKey: publicKey });
  const KEY = privateKey.export({ type: 'pkcs1', format: 'pem' }).replaceAll('\n', '\\n');
  const settings = testSettings(
    { KEY },
    { connections: [{ type: 'github', url: fake.url, app: { id: 12, privateKeyEnv: 'KEY' } }] },
  );
  const remote = fake.host(Repo.create({ 'a.txt': '' }), 'team/app');

  expect((await new Mirror(remote.url, settings).resolveBase(null)).branch).toBe('main');
  expect(await findForge(settings, remote.url).findPullRequest('a', 'main')).toBeUndefined();
  expect(fake.traffic.filter(({ method }) => method === 'POST').map(({ body }) => body)).toEqual([
    { repositories: ['app'] },
  ]);
  const pull = findForge(settings, remote.url).pullRequest(1);
  expect([await pull.isSelf({ id: 'hula[bot]' }), await pull.isSelf({ id: 'hula' })]).toEqual([true, false]);
});

const hex = (body) => createHmac('sha256', 'secret').update(body).digest('hex');
const hub = (body) => ({ 'x-hub-signature': `sha256=${hex(body)}` });
const REPO = { repository: { full_name: 'Team/App' } };
const LAB = { project: { path_with_namespace: 'a/b/c' } };

test.each([
  [
    'github',
    (body) => ({ 'x-hub-signature-256': `sha256=${hex(body)}` }),
    { ...REPO, issue: { number: 3 } },
    { issue: 'team/app#3' },
  ],
  [
    'gitea',
    (body) => ({ 'x-gitea-signature': hex(body) }),
    { ...REPO, issue: { number: 3, pull_request: {} } },
    { project: 'Team/App' },
  ],
  [
    'gitlab',
    () => ({ 'x-gitlab-token': 'secret' }),
    { ...LAB, object_kind: 'note', issue: { iid: 3 } },
    { issue: 'a/b/c#3' },
  ],
  [
    'gitlab',
    (body) => ({
      'webhook-id': 'id',
      'webhook-timestamp': '1',
      'webhook-signature': `v1,old v1,${createHmac('sha256', 'secret').update(`id.1.${body}`).digest('base64')}`,
    }),
    { ...LAB, object_kind: 'merge_request', object_attributes: { iid: 3 } },
    { project: 'a/b/c' },
    `whsec_${btoa('secret')}`,
  ],
  ['bitbucket', hub, REPO, { project: 'Team/App' }],
  [
    'bitbucket-dc',
    hub,
    { pullRequest: { toRef: { repository: { slug: 'app', project: { key: 'PAY' } } } } },
    { project: 'PAY/app' },
  ],
  ['jira', hub, { issue: { id: '10013' } }, { issue: '10013' }],
  [
    'jira-dc',
    hub,
    { comment: { self: 'https://example.com/rest/api/2/issue/10013/comment/5' } },
    { issue: '10013' },
  ],
  ['github', (body) => ({ 'x-hub-signature-256': `sha256=${hex(body)}` }), { zen: 'A ping' }, {}],
])(
  'a webhook of %s counts only with its signature (case %#)',
  (type, sign, payload, hint, secret = 'secret') => {
    const body = JSON.stringify(payload, null, 1);
    const read = (headers, key = secret) =>
      readWebhook({ type }, key, { header: (name) => headers[name], body: Buffer.from(body) });
    expect([read(sign(body)), read({}), read(sign(body), secret.replace(/.{4}$/, 'AAAA'))]).toEqual([
      hint,
      undefined,
      undefined,
    ]);
  },
);
