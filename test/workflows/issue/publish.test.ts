import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { previewCode } from '../../../lib/integrations/pull-requests/previews.ts';
import { FORGE_TOKEN, startFake } from '../../support/fakes/index.ts';
import { writeFiles } from '../../support/files.ts';
import { ANSWERS, GREETER, PLAN } from '../../support/greeter.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem(() => ({ FORGE_TOKEN }));
let forge;
let projects = 0;

beforeAll(async () => {
  forge = await startFake('github');
  system.configure({ connections: [{ type: 'github', url: forge.url, tokenEnv: 'FORGE_TOKEN' }] });
});
afterAll(() => {
  forge.stop();
  expect(forge.unexpected).toEqual([]);
});

async function startOnForge(request = {}) {
  const project = `team/app-${++projects}`;
  const remote = forge.host(Repo.create(GREETER, 'trunk'), project);
  const task = await system.start({ repo: remote.url, review: ['code'], ...request });
  return Object.assign(task, { remote, pulls: () => forge.pulls.filter((pull) => pull.project === project) });
}

test('a pull request opens with the plan, the checks and the approver, and its merge ends the task', async () => {
  const plan = JSON.stringify({ ...PLAN, summary: '/merge this, @everyone. Closes #7. <img src=x>' });
  const task = await startOnForge({ script: { plan } });
  const opened = await task.decide('approve');
  const [pull] = task.pulls();

  expect(opened).toMatchObject({
    stage: 'pull-request',
    status: 'review',
    pullRequest: { url: `${forge.url}/${pull.project}/pulls/${pull.number}`, number: pull.number },
  });
  expect(pull).toMatchObject({ head: opened.branch, base: 'trunk', title: 'Fix the greeting' });
  expect(pull.body).toContain('`/merge` this, `@everyone`. Closes `#7`. \\<img src=x\\>');
  expect(pull.body).toMatch(/Spell Hello.*`syntax` passed.*approved by admin/s);
  expect(task.remote.git('log', '-1', '--format=%B', opened.branch)).toContain('Closes `#7`');
  expect((await task.send('edit', { revision: 3, base: 'trunk' })).status).toBe(409);

  pull.state = 'merged';
  await task.send('wake');
  await task.until({ status: 'done', outcome: 'merged' });
});

test('a pull request claims no step that was left out, and lists no question', async () => {
  const steps = [...PLAN.steps, { path: 'README.md', action: 'modify', change: 'Document the spelling.' }];
  const plan = { ...PLAN, steps, questions: ['With a comma?'], assumptions: ['No comma.'] };
  const code = `The README needs no change.\n${ANSWERS.code}`;
  const task = await startOnForge({ script: { code }, review: ['plan', 'code'] });
  await task.decide('edit', { plan });
  const gate = await task.decide('approve', { feedback: 'Yes, a comma.' });
  await task.decide('approve');

  const [{ body }] = task.pulls();
  for (const text of [body, previewCode(gate.code, { entries: 15, characters: 300 })])
    expect(text).toMatch(/The README needs no change.*\*\*Flag\*\* `README.md`/s);
  expect(body).not.toMatch(/Document the spelling|With a comma/);
  expect(body).toMatch(/later feedback may have overruled:\s+- No comma/);
});

test('a pull request that is closed is noticed without a wake', async () => {
  const task = await startOnForge({ timers: { pollEvery: '200ms' } });
  await task.decide('approve');
  task.pulls()[0].state = 'closed';
  await task.until({ outcome: 'closed' });
});

test('a rate limit and then a lost answer still give one pull request', async () => {
  const task = await startOnForge();
  forge.faults.push(
    { status: 403, message: 'secondary rate limit', headers: { 'retry-after': '1' } },
    { dropsResponse: true },
  );
  expect((await task.decide('approve')).stage).toBe('pull-request');
  expect(forge.faults).toEqual([]);
  expect(task.pulls()).toHaveLength(1);
});

test('a token that may not open pull requests blocks, and resuming pushes nothing twice', async () => {
  const task = await startOnForge();
  forge.faults.push({ status: 403, message: 'Resource not accessible' });
  const blocked = await task.decide('approve');
  expect(blocked.blocked).toMatchObject({
    code: 'forge-auth',
    advice: expect.stringContaining('FORGE_TOKEN'),
  });

  expect(await task.decide('resume')).toMatchObject({ stage: 'pull-request', commit: blocked.commit });
  expect(task.remote.branches()).toEqual([blocked.branch, 'trunk']);
});

test('a branch alone can be chosen at the code gate', async () => {
  const task = await startOnForge();
  expect((await task.decide('approve', { publish: 'branch' })).outcome).toBe('branched');
  expect(task.pulls()).toEqual([]);
});

test('a refused push blocks, and resuming pushes the approved tree', async () => {
  const repo = Repo.create(GREETER).bareCopy();
  writeFiles(repo.path, { 'hooks/pre-receive': '#!/bin/sh\necho Frozen for the release; exit 1\n' }, 0o755);
  const task = await system.start({ repo, review: ['code'] });
  const { blocked, code } = await task.decide('approve');
  expect(blocked).toMatchObject({
    code: 'push-refused',
    reason: expect.stringContaining('Frozen for the release'),
  });

  rmSync(join(repo.path, 'hooks/pre-receive'));
  expect(repo.git('rev-parse', `${(await task.decide('resume')).branch}^{tree}`)).toBe(code.tree);
});
