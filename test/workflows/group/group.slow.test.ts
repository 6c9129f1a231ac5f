import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { groupSchema } from '../../../contracts/groups.ts';
import { FORGE_TOKEN, startFake } from '../../support/fakes/index.ts';
import { scratchFolder } from '../../support/files.ts';
import { GREETER, PLAN } from '../../support/greeter.ts';
import { APPLICATION, answerForGroup, LIBRARY, overallPlan, RECEIPT_ISSUE } from '../../support/library.ts';
import { hula } from '../../support/processes.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem(() => ({ FORGE_TOKEN }));
let forge;
beforeAll(async () => {
  forge = await startFake('github');
  const usual = system.answer.bind(system);
  system.answer = (request) => {
    const answer = usual(request);
    return (request.prompt.includes(RECEIPT_ISSUE.title) && answerForGroup(request)) || answer;
  };
});
afterAll(() => forge.stop());

const read = async (id) => groupSchema.strict().parse((await system.request('GET', `/groups/${id}`)).body);

async function until(id, expected) {
  await expect.poll(() => read(id)).toMatchObject(expected);
  return read(id);
}

async function taskOfPart(id, number) {
  await expect.poll(async () => (await read(id)).parts[number - 1]?.state).toBe('running');
  return system.task((await read(id)).parts[number - 1].task);
}

async function merge(task) {
  const { pullRequest } = await task.get();
  forge.pulls.find(({ number }) => number === pullRequest.number).state = 'merged';
  await task.send('wake');
  await task.until({ outcome: 'merged' });
}

test('one issue becomes two linked pull requests on one budget, and only the last merge closes it', async () => {
  const [shop, money] = [
    forge.host(Repo.create(APPLICATION), 'team/shop').url,
    forge.host(Repo.create({ ...LIBRARY, 'AGENTS.md': 'Never break the API.' }), 'team/money').url,
  ];
  const projects = [shop, money].map((repo) => ({ project: 'team/shop', repo }));
  system.configure({
    strategy: 'agent',
    connections: [{ ...forge.connection, projects }],
    budget: { calls: 6 },
    lessons: { propose: false },
  });
  const issue = forge.addIssue('team/shop', { title: RECEIPT_ISSUE.title });
  const request = { issue: `${forge.url}/team/shop/issues/${issue.number}`, review: ['plan', 'code'] };

  const {
    status,
    body: { id, tasks },
  } = await system.request('POST', '/groups', request);
  expect(status).toBe(201);
  expect(await system.request('POST', '/groups', { ...request, repos: [money, shop] })).toMatchObject({
    status: 200,
    body: { id },
  });
  const lead = system.task(tasks[0].id);
  const gate = await lead.atRest();
  expect(gate).toMatchObject({ stage: 'plan', status: 'review', group: id, part: null, startsParts: true });
  expect(gate.plan.split.map(({ repo }) => repo)).toEqual([money, shop]);
  expect(lead.prompts()[0]).toMatch(
    /The tree of shop.*receipt\.js.*guide for agents of money.*Never break.*The tree of money.*money\.js/s,
  );
  expect(lead.prompts()[1]).toContain('prices.reduce');
  expect(lead.requests()[0].body.tools.map((tool) => tool.function.name)).not.toContain('shell');

  const elsewhere = { ...gate.plan, split: [{ title: 'Elsewhere', repo: '/etc' }] };
  expect((await lead.send('edit', { revision: gate.revision, plan: elsewhere })).body.detail).toContain(
    'one of: shop, money',
  );
  const attachments = [{ name: 'rates.txt', data: btoa('One euro is 100 cents.') }];
  const approval = { feedback: 'Round half up.', attachments };
  expect(await lead.decide('approve', approval)).toMatchObject({ outcome: 'split' });

  const first = await taskOfPart(id, 1);
  await first.decide('approve');
  expect(first.prompts()[0]).toMatch(/Round half up\..*One euro is 100 cents/s);
  expect((await read(id)).parts[1]).toMatchObject({ state: 'waiting', task: null });
  const opened = await first.decide('approve');

  // Two calls made the overall plan, and three the first part.
  const second = await taskOfPart(id, 2);
  expect((await second.atRest()).blocked).toMatchObject({
    code: 'budget',
    reason: expect.stringContaining('6 used of 6'),
  });
  await second.decide('resume', { budget: { calls: 12 } });
  await second.decide('approve');
  expect(second.prompts()[0]).toMatch(
    /inEuros\(cents: number\).*assumes:\n- Prices are cents.*approved change of part 1, in money.*\+export const inEuros/s,
  );
  expect(second.prompts('code')[1]).toMatch(/In money:\n.*cents \/ 100/s);
  expect(second.prompts('code')[1]).toMatch(/create works only in shop.*In shop:\nRefused/s);
  expect(await second.timeline()).toContain('after part 1, which was not known to be merged');
  const last = await second.decide('approve');
  expect([opened, last].map((task) => task.issue.key)).toEqual(
    [1, 2].map((part) => `team/shop#${issue.number}-${part}`),
  );

  const [library, application] = forge.pulls;
  const said = (pull) => pull.comments.map(({ body }) => body).join('\n');
  await expect.poll(() => said(library)).toContain(last.pullRequest.url);
  await expect.poll(() => said(application)).toContain(opened.pullRequest.url);
  for (const { body } of forge.pulls) expect(body).not.toMatch(/closes/i);

  await merge(first);
  await until(id, { parts: [{ state: 'finished' }, { state: 'running' }] });
  expect(issue.isClosed).toBeFalsy();
  await merge(second);
  await until(id, { outcome: 'merged', budget: { calls: 12 }, usage: { calls: 9 } });
  expect(issue.isClosed).toBe(true);
  expect(forge.unexpected).toEqual([]);
});

test("an approved split goes on as part 1, and its other parts obey today's policy and outlive a cancelled one", async () => {
  system.configure({});
  const split = [{ title: 'Spell it' }, { title: 'Shout it' }, { title: 'Wave', after: [] }];
  const script = { plan: JSON.stringify({ ...PLAN, split }) };
  const lead = await system.start({ script, review: ['plan'], issue: { key: 'PAY-7' } });
  expect(await lead.atRest()).toMatchObject({ startsParts: true, group: null });
  lead.repo.git('branch', 'release');
  await lead.decide('edit', { base: 'release' });

  system.configure({ policy: { independentGates: ['plan'] } });
  const { group: id, ...ended } = await lead.decide('approve');
  expect(ended).toMatchObject({ outcome: 'branched', part: 1 });
  const third = await taskOfPart(id, 3);
  expect(await third.atRest()).toMatchObject({
    issue: { key: 'PAY-7-3' },
    base: { branch: 'release' },
    requester: 'admin',
    startsParts: false,
  });
  expect((await third.send('approve', { revision: 2 })).body.detail).toContain('other than the requester');
  await third.decide('cancel');
  await until(id, {
    status: 'blocked',
    parts: [{ state: 'finished' }, { state: 'held' }, { state: 'stopped' }],
  });

  const run = (...args) => hula(['group', ...args], system.env);
  expect((await run('show', id)).stdout).toMatch(
    /2\. Shout it.*held\. Part 1 ended at the branch.*group start \S+ 2/s,
  );
  expect((await run('start', id, '1')).stderr).toContain('Part 1 is finished');

  // A command brings back a workflow that was ended from outside.
  await system.temporal.workflow.getHandle(id).terminate();
  await system.request('POST', `/groups/${id}/drop`, { id: 'once', part: 2 });
  const repeat = (name, part) => system.request('POST', `/groups/${id}/${name}`, { id: 'once', part });
  expect((await repeat('drop', 2)).status).toBe(200);
  expect((await repeat('start', 3)).body.code).toBe('id-reused');
  await system.request('POST', `/groups/${id}/start`, { part: 3 });
  const again = await taskOfPart(id, 3);
  expect(again.id).toBe(`${third.id}-2`);
  await system.request('POST', `/groups/${id}/cancel`, { reason: 'Not now.' });
  const { history } = await until(id, { outcome: 'cancelled' });
  expect(await again.events('done')).toMatchObject([
    { actor: 'admin', verified: true, data: { outcome: 'cancelled' } },
  ]);
  expect(history).toContainEqual(expect.objectContaining({ actor: 'admin', text: 'Dropped part 2.' }));
  expect(await system.request('POST', `/groups/${id}/start`, { part: 3 })).toMatchObject({ status: 409 });
});

test('the issue hears of a stopped part, its comments steer the group, and closing it ends the group', async () => {
  const { url: repo } = forge.host(Repo.create(GREETER), 'team/split');
  const projects = [{ project: 'team/split', repo, review: ['plan'] }];
  system.configure({
    connections: [{ ...forge.connection, projects, pollEvery: '1s' }],
    limits: { tasksInProgress: 1 },
  });
  const split = [{ title: 'Spell it' }, { title: 'Shout it' }];
  const marker = randomUUID();
  const planFor = (prompt) => (prompt.includes('This task is part') ? PLAN : { ...PLAN, steps: [], split });
  system.scripts.set(marker, { plan: { from: (prompt) => JSON.stringify(planFor(prompt)) } });
  const [older, issue] = ['Can wait.', marker].map((body) => forge.addIssue('team/split', { body }));
  for (const [subject, label] of [
    [older, 'hula'],
    [issue, 'hula'],
    [issue, 'P0'],
  ])
    forge.label(subject, label);
  const hear = (pattern) =>
    expect.poll(() => issue.comments.map(({ body }) => body).join('\n')).toMatch(pattern);

  // The urgent issue of a poll gets the only place.
  await hear(/Review the plan/);
  await expect.poll(() => older.comments[0]?.body).toContain('Queued');
  forge.close(older);
  forge.comment(issue, '/hula approve');
  await hear(/Part 1, in team\/split\*\*: Spell it/);
  const [{ id }] = (await system.request('GET', '/groups?open=true')).body.groups;

  forge.comment(issue, '/hula cancel Wrong way.');
  await hear(/Part 1 of \[the group\].* waits for a person.*Its task was cancelled/);
  forge.comment(issue, '/hula');
  await hear(/\[A group\].* is open for this issue/);
  forge.comment(issue, '/hula resume');
  await (await taskOfPart(id, 1)).atRest();

  forge.close(issue);
  const { history, tasks } = await until(id, {
    outcome: 'cancelled',
    parts: [{ state: 'dropped' }, { state: 'dropped' }],
  });
  expect(tasks.map(({ part }) => part)).toEqual([null, 1, 1]);
  expect(history.map(({ actor, text }) => `${actor}: ${text}`).join('\n')).toMatch(
    /writer \(github\): Part 1: Cancelled: Wrong way.*writer \(github\): Asked for part 1.*Dropped part 2\. writer \(github\) closed the issue/s,
  );
});

test('no policy approves a split into tasks', async () => {
  system.configure({});
  const split = [{ title: 'One' }, { title: 'Two' }];
  const start = (plan) => system.start({ script: { plan: JSON.stringify({ ...plan, split }) }, review: [] });
  const [planned, unplanned] = await Promise.all([start(PLAN), start({ ...PLAN, steps: [] })]);
  expect(await planned.atRest()).toMatchObject({ outcome: 'branched', group: null });
  expect(await unplanned.atRest()).toMatchObject({ status: 'review', stage: 'plan', startsParts: true });
});

test('a model with no tools gets a part for each repository, which a person can edit in the CLI', async () => {
  system.configure({ models: { plain: { model: 'scripted', tools: false } } });
  const folder = scratchFolder();
  const repos = ['shop', 'money'].map((name) => Repo.create(GREETER).bareCopy(join(folder, name)).path);
  const { stdout } = await hula(
    ['start', `Greet ${randomUUID()}`, '--repos', repos.join(), '--model', 'plain'],
    system.env,
  );
  expect(stdout).toMatch(
    /read only shop.*In shop\. Starts at once.*modify src\/greet\.js.*In money\. Starts when.*Approving starts/s,
  );

  const lead = system.task(/Task +(\S+)/.exec(stdout)[1]);
  const { plan } = await lead.decide('edit', { plan: { ...overallPlan('merge'), steps: [] } });
  expect(plan.split).toMatchObject([{ repo: repos[1] }, { repo: repos[0], waitsFor: 'merge' }]);
  await until((await lead.decide('cancel')).group, { outcome: 'cancelled', parts: [] });
});

test.each([
  [{ repos: ['/srv/a'] }, 'repos: needs at least 2 entries'],
  [{}, 'repos: is required'],
  [{ repos: ['/srv/a', '/srv/a/.git'] }, 'named twice'],
  [{ repos: ['/srv/a', '/srv/b'], review: [] }, 'requires a person at code'],
  [{ repos: ['/srv/a', '/etc'] }, 'policy.repositories'],
])('%j is refused', async (request, cause) => {
  system.configure({ policy: { requiredGates: ['code'], repositories: ['/srv/*'] } });
  const { status, body } = await system.request('POST', '/groups', { issue: RECEIPT_ISSUE, ...request });
  expect([Math.floor(status / 100), body.detail]).toEqual([4, expect.stringContaining(cause)]);
});
