import { createServer, request as forward } from 'node:http';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { listen } from '../../lib/system/ports.ts';
import { ANSWERS, changeGreeting, GREETER, resolvingTo } from '../support/greeter.ts';
import { hula, startWorkerOnEmptyDisk } from '../support/processes.ts';
import { Repo } from '../support/repo.ts';
import { startGitea, startPostgres } from '../support/servers.ts';
import { useSystem } from '../support/system.ts';

const SECRET = 'made-up-for-this-test';
const PATIENTLY = { timeout: 120_000, interval: 300 };
let gitea;
let postgres;

beforeAll(async () => {
  [gitea, postgres] = await Promise.all([startGitea(), startPostgres()]);
});
afterAll(() => Promise.all([gitea?.stop(), postgres?.stop()]));

const system = useSystem(() => ({
  GITEA_TOKEN: gitea.tokens.hula,
  SECRET,
  HULA_DATABASE_URL: postgres.urlOf('postgres'),
}));
beforeAll(() => system.worker.stop());

/** Proxies requests to Gitea, but withholds the response to creating a pull request. */
async function startInterceptor(onCreated) {
  const server = createServer((request, response) => {
    const { method, url, headers } = request;
    const passed = forward(gitea.url + url, { method, headers }, (answer) => {
      if (method === 'POST' && url.endsWith('/pulls')) onCreated();
      else answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    request.pipe(passed);
  });
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${await listen(server, 0, '127.0.0.1')}/api/v1`;
}

test.each([
  ['webhook', { webhookSecretEnv: 'SECRET', pollEvery: '1d' }, '1d'],
  ...(process.env.FULL ? [['polling', { pollEvery: '1s' }, '2s']] : []),
])(
  'by %s, an issue goes from its label to a merge',
  { timeout: 600_000 },
  async (name, delivery, pollEvery) => {
    const api = gitea.apiOf(name);
    await gitea.createRepo(name, { default_branch: 'trunk' });
    const local = Repo.create(
      { ...GREETER, '.gitea/pull_request_template.md': '## Summary\n\n## Checklist\n- [ ] Docs\n' },
      'trunk',
    );
    const push = () => gitea.push(local, name, 'trunk');
    push();

    let worker;
    const apiUrl = await startInterceptor(() => worker.kill('SIGKILL'));
    const connection = {
      type: 'gitea',
      name,
      url: gitea.url,
      apiUrl,
      tokenEnv: 'GITEA_TOKEN',
      projects: [`team/${name}`],
      ...delivery,
    };
    system.configure({ connections: [connection], timers: { pollEvery } });
    worker = startWorkerOnEmptyDisk(system);
    if (name === 'webhook') {
      const config = {
        url: `${system.api.url}/api/v1/webhooks/${name}`,
        content_type: 'json',
        secret: SECRET,
      };
      await api('POST', '/hooks', {
        type: 'gitea',
        active: true,
        config,
        events: ['issues', 'issue_comment', 'pull_request', 'push', 'status'],
      });
    }
    const { findings } = JSON.parse((await hula(['doctor', '--json'], system.env)).stdout);
    expect(
      findings.filter((finding) => /^Connection|^Links/.test(finding.name)).map(({ level }) => level),
    ).toEqual(['ok', 'warning']);

    const later = [
      changeGreeting('Hello', 'Hi'),
      changeGreeting('Hi', 'Hi,'),
      resolvingTo("  return 'Hi, ' + name.trim();"),
    ];
    system.scripts.set(`Seen by ${name}`, { code: [ANSWERS.code, ...later] });
    const label = await api('POST', '/labels', { name: 'hula', color: '#00aabb' });
    await api('POST', '/issues', {
      title: 'Fix the greeting',
      body: `greet says Helo. Seen by ${name}.`,
      assignees: ['team'],
    });
    await api('POST', '/issues/1/labels', { labels: [label.id] });

    const ours = async (number) =>
      (await api('GET', `/issues/${number}/comments`))
        .filter(({ user }) => user.login === 'hula')
        .map(({ body }) => body);
    const hear = (pattern, number = 1) =>
      expect.poll(async () => (await ours(number)).join('\n'), PATIENTLY).toMatch(pattern);
    async function approve(stage, revision, number = 1) {
      await hear(`@team\n\n### Review the ${stage} (revision ${revision})`, number);
      await api('POST', `/issues/${number}/comments`, { body: '/hula approve' });
    }
    async function nextCommit(revision) {
      await approve('code', revision, 2);
      await hear(new RegExp(`Pushed .*Revision ${revision} of`, 's'), 2);
      return (await api('GET', `/branches/${pull.head.ref}`)).commit.id;
    }

    await hear('Review the files');
    await api('POST', '/issues/1/comments', { body: '/hula cancel' }, 'stranger');
    await hear('@stranger\n\nHULA accepts commands only');
    await approve('files', 1);
    await approve('plan', 2);
    await approve('code', 3);

    expect((await worker).signal).toBe('SIGKILL');
    worker = startWorkerOnEmptyDisk(system);
    await hear('has its [pull request]');
    const [pull, ...others] = await api('GET', '/pulls?state=all');
    expect(others).toEqual([]);
    expect(pull).toMatchObject({ head: { ref: 'hula/1-fix-the-greeting' }, base: { ref: 'trunk' } });
    expect(pull.body).toMatch(
      new RegExp(
        `^Closes team/${name}#1.*## Summary\n\nThe greeting is misspelt.*- \\[ \\] Docs.*approved by team \\(${name}\\)`,
        's',
      ),
    );

    await api('POST', '/pulls/2/reviews', {
      event: 'REQUEST_CHANGES',
      body: 'One thing.',
      comments: [{ path: 'src/greet.js', new_position: 2, body: 'Shorter, please.' }],
    });
    const reviewed = await nextCommit(4);
    await api('POST', `/statuses/${reviewed}`, {
      state: 'failure',
      context: 'punctuation',
      description: 'A comma is missing',
    });
    await nextCommit(5);
    local.commit({ 'src/greet.js': GREETER['src/greet.js'].replace('name;', 'name.trim();') });
    push();
    await nextCommit(6);

    // Gitea refuses a merge until it has looked for conflicts again.
    await expect
      .poll(() => gitea.request('POST', `/repos/team/${name}/pulls/2/merge`, { Do: 'merge' }), PATIENTLY)
      .toMatchObject({ status: 200 });
    await hear('The pull request was merged');
    expect(atob((await api('GET', '/contents/src/greet.js')).content)).toContain(
      "return 'Hi, ' + name.trim();",
    );
    await expect.poll(async () => (await api('GET', '/issues/1')).state).toBe('closed');

    const [{ id }, ...moreTasks] = await system.store.tasks.listOfTicket(name, `team/${name}#1`);
    const prompts = system.task(id).prompts('code');
    expect([moreTasks, prompts.length]).toEqual([[], 4]);
    expect(prompts[1]).toContain('on src/greet.js, line 2: Shorter, please.');
    expect(prompts[2]).toContain('A comma is missing');
    expect([(await ours(1)).length, (await ours(2)).length]).toEqual([5, 7]);
  },
);
