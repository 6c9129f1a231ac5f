import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ensurePullRequest } from '../../lib/integrations/forge.ts';
import { findForge } from '../../lib/integrations/index.ts';
import { ANSWERS, changeGreeting, GREETER } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { startGitea } from '../support/servers.ts';
import { useSystem } from '../support/system.ts';

let gitea;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea?.stop());

const system = useSystem(() => ({ GITEA_TOKEN: gitea.tokens.team, BOT_TOKEN: gitea.tokens.hula }));

async function openPullRequest(name, branch) {
  system.configure({ connections: [{ type: 'gitea', url: gitea.url, tokenEnv: 'GITEA_TOKEN' }] });
  await gitea.request('POST', '/user/repos', { name, private: true, default_branch: branch });
  const repo = gitea.push(Repo.create(GREETER, branch), name, branch);

  const task = await system.start({ repo, review: ['code'] });
  return { task, api: gitea.apiOf(name), opened: await task.decide('approve') };
}

test.each(['main', 'release/1.0'])(
  "a retry finds the pull request against %s, even once it is closed, and a person's edit stays",
  async (base) => {
    const { task, api, opened } = await openPullRequest(base.replace('/', '-'), base);
    const forge = findForge(system.readSettings(), opened.repo);
    const retry = () =>
      ensurePullRequest(forge, { branch: opened.branch, base, title: 'Again', body: '', reviewers: [] });

    expect(await retry()).toEqual(opened.pullRequest);
    await api('PATCH', '/pulls/1', { title: 'Edited', state: 'closed' });
    expect(await retry()).toEqual(opened.pullRequest);
    expect(await api('GET', '/pulls?state=all')).toMatchObject([{ title: 'Edited' }]);

    await task.send('wake');
    await task.until({ status: 'done', outcome: 'closed' });
  },
);

test('an issue has one status comment, its pull request takes approvals, and a close ends a task', async () => {
  const api = gitea.apiOf('shop');
  await gitea.createRepo('shop');
  gitea.push(Repo.create(GREETER), 'shop');
  system.configure({
    connections: [
      { type: 'gitea', url: gitea.url, tokenEnv: 'BOT_TOKEN', projects: ['team/shop'], pollEvery: '1s' },
    ],
    timers: { pollEvery: '1s' },
    publishing: { signOff: true },
    author: { name: 'HULA', email: 'hula@example.com' },
  });
  system.scripts.set('In the shop', {
    code: [ANSWERS.code, `Shorten the greeting.\n${changeGreeting('Hello', 'Hi')}`],
  });

  const ours = async (number) =>
    (await api('GET', `/issues/${number}/comments`))
      .filter(({ user }) => user.login === 'hula')
      .map(({ body }) => body.replace(/\s+\[\/\/].*/, ''));
  const eventually = (read) => expect.poll(read, { timeout: 120_000, interval: 300 });
  const hear = (number, pattern) => eventually(async () => (await ours(number)).join('\n')).toMatch(pattern);
  const say = (number, body) => api('POST', `/issues/${number}/comments`, { body });
  const label = await api('POST', '/labels', { name: 'hula', color: '#00aabb' });
  async function start(title, author) {
    const { number } = await api('POST', '/issues', { title, body: 'In the shop.' }, author);
    await api('PATCH', `/issues/${number}`, { assignees: ['team'] });
    await api('POST', `/issues/${number}/labels`, { labels: [label.id] });
    await hear(number, '@team\n\n### Review the files');
    return system.task((await system.store.tasks.listOfTicket('gitea', `team/shop#${number}`))[0].id);
  }

  const task = await start('Fix the greeting');
  await say(1, '/hula approve');
  await hear(1, /Waiting for review of revision 2, the plan.*Review the plan/s);
  await say(1, 'Two l, as on the sign.');
  await say(1, '/hula approve');
  await hear(1, 'Review the code');
  expect(task.prompts('code')[0]).toContain('Two l, as on the sign.');
  await say(1, '/hula approve');
  await hear(1, 'has its [pull request]');

  await api('POST', '/pulls/2/reviews', { event: 'REQUEST_CHANGES', body: 'Shorter, please.' });
  await hear(2, /working on your review.*@team\n\n### Review the code \(revision 4\)/s);
  await say(1, '/hula approve');
  await hear(1, 'Nothing was approved. See the [pull request]');
  await say(2, '/hula approve');
  await hear(2, /\[Revision 4].* Approved by team \(gitea\)\.\nPushed/);
  const { commit } = await api('GET', `/git/commits/${(await task.get()).commit}`);
  expect(commit.message).toMatch(/: Shorten the greeting\n.*\nSigned-off-by: HULA <hula@example.com>\n$/s);
  expect(commit.author).toMatchObject({ name: 'HULA', email: 'hula@example.com' });

  // The task has its pull request, so it outlives the issue.
  await api('PATCH', '/issues/1', { state: 'closed' });
  const other = await start('Fix it again', 'stranger');
  // Gitea's times are whole seconds, and a close counts only if it follows the task's start.
  await sleep(1_000);
  await api('PATCH', '/issues/3', { state: 'closed' }, 'stranger');
  await eventually(() => other.timeline()).toContain('stranger (gitea) closed the issue, but');
  await api('PATCH', '/issues/3', { state: 'open' });
  await api('PATCH', '/issues/3', { state: 'closed' });
  await other.workflow.result();
  expect(await ours(3)).toEqual([
    expect.stringMatching(/^\*\*HULA task .*: Cancelled: team \(gitea\) closed the issue\.$/),
    expect.stringMatching(/^\[Revision 1].*, the files\. The task has ended \(cancelled\)\.$/),
  ]);

  expect(await ours(1)).toEqual([
    expect.stringMatching(/Waiting for its pull request.*Files: .*Plan: .* misspelt.*Code: \[revision 4]/s),
    ...['files', 'plan', 'code'].map((gate) => expect.stringMatching(`^.*the ${gate}. Approved by team.*$`)),
    expect.stringContaining('Nothing was approved'),
  ]);
});
