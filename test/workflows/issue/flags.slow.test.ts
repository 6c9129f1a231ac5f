import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { PASSWORD, patchFrom, sideFrom } from '../../lib/evidence/support.ts';
import { calling, greet, submit } from '../../support/agent.ts';
import { FORGE_TOKEN, startFake } from '../../support/fakes/index.ts';
import { GREETER, PLAN } from '../../support/greeter.ts';
import { Repo } from '../../support/repo.ts';
import { lastingPort } from '../../support/servers.ts';
import { useSystem } from '../../support/system.ts';

const hookPort = await lastingPort();
const system = useSystem(() => ({ FORGE_TOKEN, HOOK: `http://127.0.0.1:${hookPort}` }));
const chatted = [];
const chat = createServer(async (request, response) => {
  chatted.push(await text(request));
  response.end();
});
let forge;

beforeAll(async () => {
  await once(chat.listen(hookPort, '127.0.0.1'), 'listening');
  forge = await startFake('github');
  system.configure({ connections: [forge.connection], notifications: [{ urlEnv: 'HOOK' }] });
});
afterAll(() => {
  forge.stop();
  chat.close().closeAllConnections();
});

test("a person's patch is flagged, with sections read from the base", async () => {
  const diffs = {
    'docs/setup.cfg': ' [flake8]\n a = 1\n b = 2\n c = 3\n d = 4\n+exclude = src',
    'test/greet.test.js': "-it('greets', () => {\n+it.skip('greets', () => {\n   greet();\n });",
  };
  const before = Object.entries(diffs).map(([path, diff]) => [path, sideFrom(diff, '+')]);
  const repo = Repo.create({ ...GREETER, ...Object.fromEntries(before) });
  const task = await system.start({ repo, review: ['code'] });
  expect((await task.atRest()).code.evidence.flags).toEqual([]);

  const { code } = await task.decide('edit', { patch: patchFrom(diffs).toString() });
  expect(code.evidence.flags).toMatchObject([
    { kind: 'test-skipped', path: 'test/greet.test.js', line: 1, side: 'new' },
    { kind: 'checks-changed', path: 'docs/setup.cfg', line: 6, text: expect.stringContaining('[flake8]') },
    { kind: 'step-not-done', path: 'src/greet.js' },
  ]);
});

test('a secret that the model quotes is posted nowhere, even after it has left the patch', async () => {
  const remote = forge.host(Repo.create(GREETER), 'team/app');
  const said = `It logs in with ${PASSWORD} now.`;
  const line = `export const password = '${PASSWORD}';`;
  const script = {
    plan: calling(['submit', { ...PLAN, summary: said }]),
    code: [
      calling(
        greet('Helo', 'Hello'),
        ['create', { path: 'src/login.js', content: `${line}\n` }],
        submit(said),
      ),
      calling(['ask', { question: `Remove ${PASSWORD}?`, options: [`Keep ${PASSWORD}`, 'Yes'] }]),
      calling(['edit', { path: 'src/login.js', old_text: line, new_text: '' }], submit(said)),
    ],
  };
  const start = { repo: remote.url, strategy: 'agent', review: ['code'], files: ['src/greet.js'], script };
  const task = await system.start(start);
  const { code } = await task.atRest();
  expect(code.evidence.flags).toMatchObject([{ kind: 'secret', path: 'src/login.js', line: 1 }]);
  expect(await task.get('/diff')).toContain(PASSWORD);

  await task.decide('approve');
  const pull = forge.pulls.at(-1);
  forge.comment(pull, 'No passwords, please.');
  await task.send('wake');
  await task.until({ status: 'blocked' });
  await expect.poll(() => chatted.join()).toContain('Remove [secret]?');
  expect((await task.decide('resume', { feedback: 'Yes' })).code.evidence.flags).toEqual([]);
  await task.decide('approve');
  await expect.poll(() => pull.comments.at(-1).body).toMatch(/^Pushed/);

  const messages = remote.git('log', '--all', '--format=%B');
  expect(messages.match(/with \[secret] now/g)).toHaveLength(2);
  for (const posted of [pull.body, pull.comments.at(-1).body]) expect(posted).toContain('with [secret] now');
  const writes = forge.traffic.filter(({ method }) => method !== 'GET');
  expect(JSON.stringify([writes, chatted, messages]).replaceAll('\\', '')).not.toContain(PASSWORD);
});
