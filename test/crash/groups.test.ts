import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { markerOf } from '../../lib/integrations/markers.ts';
import { ROOT } from '../../lib/system/installation.ts';
import { Part } from '../support/cluster.ts';
import { scratchFolder } from '../support/files.ts';
import { APPLICATION, answerForGroup, LIBRARY, RECEIPT_ISSUE } from '../support/library.ts';
import { Repo } from '../support/repo.ts';
import { startGitea, startPostgres } from '../support/servers.ts';
import { useSystem } from '../support/system.ts';
import { around, deathsIn } from './points.ts';

const PATIENTLY = { timeout: 300_000, interval: 500 };
const POINTS = [
  ...around('openPart', 'takeGroupCommand', 'announceGroup', 'closeGroup'),
  'after readGroup',
  'after openPullRequest',
];
let gitea;
let postgres;

beforeAll(async () => {
  [gitea, postgres] = await Promise.all([startGitea(), startPostgres()]);
});
afterAll(() => Promise.all([gitea?.stop(), postgres?.stop()]));
const system = useSystem(() => ({
  GITEA_TOKEN: gitea.tokens.hula,
  HULA_DATABASE_URL: postgres.urlOf('postgres'),
}));

async function host(name, files) {
  await gitea.createRepo(name);
  return gitea.push(Repo.create(files), name);
}

test('on Gitea, one issue becomes two merges in order, on a worker that keeps dying', {
  timeout: 1_500_000,
}, async () => {
  await system.worker.stop();
  const usual = system.answer.bind(system);
  system.answer = (request) => {
    const answer = usual(request);
    return answerForGroup(request, 'merge') ?? answer;
  };
  const repos = [await host('shop', APPLICATION), await host('money', LIBRARY)];
  const [shop, money] = [gitea.apiOf('shop'), gitea.apiOf('money')];
  const projects = repos.map((repo) => ({ project: 'team/shop', repo, review: ['plan', 'code'] }));
  system.configure({
    strategy: 'agent',
    connections: [{ type: 'gitea', url: gitea.url, tokenEnv: 'GITEA_TOKEN', pollEvery: '10s', projects }],
    timers: { pollEvery: '1d' },
  });
  const crashLog = scratchFolder();
  const { HOME: _home, HULA_HOME: _data, ...shared } = system.env;
  const env = {
    ...shared,
    HULA_CONFIG: join(system.home, 'hula.yml'),
    CRASH_AT: POINTS.join('|'),
    CRASH_LOG: crashLog,
  };
  const worker = new Part([join(ROOT, 'test/crash/mortal-worker.js')], env);
  onTestFinished(() => worker.stop());

  await shop('POST', '/issues', { title: RECEIPT_ISSUE.title, body: RECEIPT_ISSUE.description });
  await shop('POST', '/issues/1/comments', { body: '/hula group' });
  const group = async () => (await system.request('GET', '/groups')).body.groups[0];
  const approve = async (index, stage) => {
    await expect
      .poll(async () => (await group())?.tasks[index], PATIENTLY)
      .toMatchObject({ stage, status: 'review' });
    await system.task((await group()).tasks[index].id).decide('approve');
  };
  const takeToMerge = async (index, name) => {
    await approve(index, 'plan');
    await approve(index, 'code');
    await expect.poll(async () => (await group()).tasks[index].pullRequest, PATIENTLY).toBeTruthy();
    const { id, pullRequest } = (await group()).tasks[index];
    expect((await group()).tasks).toHaveLength(index + 1);
    expect(await shop('GET', '/issues/1')).toMatchObject({ state: 'open' });
    const merge = () =>
      gitea.request('POST', `/repos/team/${name}/pulls/${pullRequest.number}/merge`, { Do: 'squash' });
    await expect.poll(merge, PATIENTLY).toMatchObject({ status: 200 });
    await system.task(id).send('wake');
  };

  await approve(0, 'plan');
  const { id } = await group();
  const drop = () => system.request('POST', `/groups/${id}/drop`, { id: 'once', part: 9 });
  await expect.poll(drop, { ...PATIENTLY, interval: 10_000 }).toMatchObject({ status: 409 });
  await takeToMerge(1, 'money');
  await takeToMerge(2, 'shop');
  await expect.poll(group, PATIENTLY).toMatchObject({ outcome: 'merged' });
  expect(await system.temporal.workflow.getHandle(id).result()).toBe('merged');

  const [[library], [application]] = await Promise.all(
    [money, shop].map((api) => api('GET', '/pulls?state=all')),
  );
  expect(library.merged_at <= application.created_at).toBe(true);
  expect(atob((await shop('GET', '/contents/src/receipt.js')).content)).toContain('inEuros(total(prices))');
  expect(await shop('GET', '/issues/1')).toMatchObject({ state: 'closed' });
  for (const [api, number, link] of [
    [money, library.number, application.html_url],
    [shop, application.number, library.html_url],
    [shop, 1, 'Every part of'],
  ]) {
    const texts = (await api('GET', `/issues/${number}/comments`)).map(({ body }) => body);
    const markers = texts.flatMap((text) => markerOf({ text }) ?? []);
    expect(markers).toEqual([...new Set(markers)]);
    expect(texts.filter((text) => text.includes(link))).toHaveLength(1);
  }

  const { tasks, history } = await group();
  expect(tasks.map(({ outcome }) => outcome)).toEqual(['split', 'merged', 'merged']);
  expect(history).toHaveLength(8);
  expect(system.requests.map(({ step }) => step).join(' ')).toBe(
    'plan plan files plan code files plan code code',
  );
  expect(new Set(deathsIn({ crashLog }))).toEqual(new Set(POINTS));
  console.log(`${deathsIn({ crashLog }).length} kills`);
});
