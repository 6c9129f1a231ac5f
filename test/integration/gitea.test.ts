import { afterAll, beforeAll, expect, test } from 'vitest';
import { ensurePullRequest } from '../../lib/integrations/forge.ts';
import { findForge } from '../../lib/integrations/index.ts';
import { GREETER } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { startGitea } from '../support/servers.ts';
import { useSystem } from '../support/system.ts';

let gitea;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea?.stop());

const system = useSystem(() => ({ GITEA_TOKEN: gitea.tokens.team }));

async function openPullRequest(name, branch) {
  system.configure({ connections: [{ type: 'gitea', url: gitea.url, tokenEnv: 'GITEA_TOKEN' }] });
  await gitea.request('POST', '/user/repos', { name, private: true, default_branch: branch });
  const repo = `${gitea.url}/team/${name}.git`;
  const header = `http.extraHeader=Authorization: token ${gitea.tokens.team}`;
  Repo.create(GREETER, branch).git('-c', header, 'push', repo, branch);

  const task = await system.start({ repo, review: ['code'] });
  const api = (method, path, body) => gitea.request(method, `/repos/team/${name}${path}`, body);
  return { task, api, opened: await task.decide('approve') };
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
    expect((await api('GET', '/pulls?state=all')).body).toMatchObject([{ title: 'Edited' }]);

    await task.send('wake');
    await task.until({ status: 'done', outcome: 'closed' });
  },
);
