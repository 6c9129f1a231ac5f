import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { checkConnections } from '../../cli/doctor/connections.ts';
import { findTracker } from '../../lib/integrations/index.ts';
import { upsertComment } from '../../lib/integrations/markers.ts';
import { testSettings } from '../support/files.ts';
import { startGitea } from '../support/servers.ts';

let gitea;
const api = async (method, path, body, user) =>
  (await gitea.request(method, `/repos/team/app${path}`, body, user)).body;
const settingsOf = (user) =>
  testSettings(
    { TOKEN: gitea.tokens[user] },
    {
      connections: [
        { type: 'gitea', url: gitea.url, tokenEnv: 'TOKEN', projects: ['team/app'], allow: ['team'] },
      ],
    },
  );

beforeAll(async () => {
  gitea = await startGitea();
  await gitea.createRepo('app', { auto_init: true });
});
afterAll(() => gitea?.stop());

async function open(labels = []) {
  const ids = [];
  for (const name of labels) ids.push((await api('POST', '/labels', { name, color: '#00aabb' })).id);
  const { number } = await api('POST', '/issues', { title: 'Fix it', labels: ids });
  const settings = settingsOf('hula');
  const handle = findTracker(settings, settings.config.connections[0]).issue(`team/app#${number}`);
  return { handle, ids, path: `/issues/${number}` };
}

test('a comment is edited in place and posted again if deleted, and a copy of it is left alone', async () => {
  const { handle, path } = await open();
  const status = (markdown) => upsertComment(handle, { markdown, mentions: [], marker: '0123456789abcdef' });
  const written = async () =>
    (await api('GET', `${path}/comments`)).map(({ user, body }) => `${user.login} ${body.split('\n')[0]}`);

  await status('Planning');
  const [first] = await api('GET', `${path}/comments`);
  await api('POST', `${path}/comments`, { body: first.body }, 'stranger');
  for (const _ of [1, 2]) await status('Coding');
  expect(await written()).toEqual(['hula Coding', 'stranger Planning']);

  await api('DELETE', `/issues/comments/${first.id}`);
  await status('Merged');
  expect(await written()).toEqual(['stranger Planning', 'hula Merged']);
});

test('an issue has a priority, says who stopped it, and is closed once', async () => {
  const { handle, ids, path } = await open(['hula', 'Priority/Critical']);
  const stops = async () => (await handle.listStopEvents('hula')).map(({ kind, by }) => `${kind} ${by.id}`);
  expect([(await handle.read()).priority, await stops()]).toEqual(['urgent', []]);

  await api('DELETE', `${path}/labels/${ids[0]}`);
  for (const state of ['closed', 'open']) await api('PATCH', path, { state });
  expect(await stops()).toEqual(['unlabelled team']);

  for (const _ of [1, 2]) await handle.close();
  expect(await stops()).toEqual(['unlabelled team', 'closed hula']);
  expect((await api('GET', `${path}/timeline`)).filter(({ type }) => type === 'close')).toHaveLength(2);
});

test('a close says whether it came from a commit or a merge', async () => {
  const issues = [await open(), await open(), await open()];
  const [byCommit, byMerge] = issues.map(({ path }) => `Closes #${path.split('/').at(-1)}`);
  await api('POST', '/contents/a.txt', { content: btoa('a'), message: byCommit });
  await api('POST', '/contents/b.txt', { content: btoa('b'), message: 'Add b', new_branch: 'b' });
  const { number } = await api('POST', '/pulls', { head: 'b', base: 'main', title: 'Add b', body: byMerge });
  await api('PATCH', issues[2].path, { state: 'closed' });

  await vi.waitFor(
    async () => {
      // Refused until Gitea has checked for conflicts.
      await api('POST', `/pulls/${number}/merge`, { Do: 'merge' });
      const stops = await Promise.all(issues.map(({ handle }) => handle.listStopEvents('hula')));
      expect(stops.map(([close]) => close?.isFromCode)).toEqual([true, true, false]);
    },
    { timeout: 60_000, interval: 500 },
  );
});

test('the doctor faults an account that may only read', async () => {
  const diagnose = async (user) =>
    (await checkConnections(settingsOf(user))).filter(({ name }) => name.startsWith('Connection'));
  expect(await diagnose('hula')).toMatchObject([{ level: 'ok' }]);
  expect(await diagnose('stranger')).toMatchObject([
    { level: 'error', detail: 'it cannot push in team/app' },
  ]);
});
