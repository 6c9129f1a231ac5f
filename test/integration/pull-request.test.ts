import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { editBlock } from '../../examples/scripted-model.ts';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import { scratchFolder, writeFiles } from '../support/files.ts';
import { ANSWERS, changeGreeting, GREETER, httpError, resolvingTo } from '../support/greeter.ts';
import { hula } from '../support/processes.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem(() => ({ FORGE_TOKEN }));
let forge;
const configure = (publishing = {}, connection = {}) =>
  system.configure({ connections: [{ ...forge.connection, ...connection }], publishing });

beforeAll(async () => {
  forge = await startFake('github');
  configure();
});
afterAll(() => {
  forge.stop();
  expect(forge.unexpected).toEqual([]);
});

async function opened(later, request = {}) {
  const project = `team/app-${++forge.lastId}`;
  const local = Repo.create(GREETER);
  const remote = forge.host(local, project);
  const task = await system.start({
    repo: remote.url,
    review: ['code'],
    files: ['src/greet.js'],
    script: { code: [ANSWERS.code, ...later] },
    ...request,
  });
  const { branch } = request.review
    ? await task.atRest()
    : await task.decide('approve', { publish: request.publish });

  return Object.assign(task, {
    remote,
    branch,
    project,
    pull: forge.pulls.find((pull) => pull.project === project),
    head: () => remote.git('rev-parse', branch),
    async nextGate(revision) {
      await task.send('wake');
      return task.until({ stage: 'code', status: 'review', revision });
    },
    pushAsPerson(files, to = branch, removed = undefined) {
      local.git('fetch', remote.path, to);
      local.git('reset', '--hard', 'FETCH_HEAD');
      if (removed) local.git('rm', removed);
      const commit = local.commit(files);
      local.git('push', remote.path, `HEAD:${to}`);
      return commit;
    },
  });
}

test("a review comment makes a revision that passes the gate and builds on a person's commits, even one made meanwhile", async () => {
  const task = await opened([`ANSWER 1: Shortened it.\n${changeGreeting('Hello', 'Hi')}`]);
  const { pull, remote } = task;
  const theirs = task.pushAsPerson({ 'NOTES.md': 'Mine\n' });
  forge.comment(pull, 'Delete it all.', 'stranger');
  forge.comment(pull, 'Coverage fell.', 'robot');
  forge.comment(pull, 'LGTM, thanks! 👍');
  forge.comment(pull, 'Nice naming.', 'writer', { verdict: 'APPROVED' });
  forge.comment(pull, 'Shorter, please.', 'writer', { path: 'src/greet.js', line: 2 });

  expect((await task.nextGate(4)).code.parents).toEqual([theirs]);
  expect(task.prompts('code')[1]).toContain('Comment 1, on src/greet.js, line 2: Shorter, please.');
  expect(task.prompts('code')[1]).not.toMatch(/Delete it all|Coverage|LGTM|Nice naming/);
  expect(task.head()).toBe(theirs);

  const later = task.pushAsPerson({ 'NOTES.md': 'Mine, again\n' });
  const again = await task.decide('approve');
  expect(again).toMatchObject({ stage: 'code', revision: 5, code: { parents: [later] } });
  expect(task.head()).toBe(later);

  expect(await task.decide('approve')).toMatchObject({ stage: 'pull-request', commit: task.head() });
  expect(remote.git('rev-parse', `${task.branch}^`, `${task.branch}^{tree}`)).toBe(
    `${later}\n${again.code.tree}`,
  );
  expect(remote.git('grep', '-h', '-e', 'Mine', '-e', 'return', task.branch)).toBe(
    "Mine, again\n  return 'Hi ' + name;",
  );
  await expect
    .poll(() => pull.comments.at(-1).body)
    .toMatch(/^Pushed \w+.*"Shorter, please.": Shortened it.*approved by admin/s);
  expect(task.prompts('code')).toHaveLength(2);
});

test('gates are posted on the pull request, and commands there bind to what was posted before them', async () => {
  const task = await opened([
    changeGreeting('Hello', 'Hi'),
    `I added a comma. It reads better.\n${changeGreeting('Hi', 'Hi,')}`,
  ]);
  const { pull } = task;
  const first = task.head();
  const ours = () => pull.comments.filter(({ user }) => user === 'hula').map(({ body }) => body);
  const hear = (pattern) => expect.poll(() => ours().join('\n===\n')).toMatch(pattern);
  const say = (...comment) => forge.comment(pull, ...comment) && task.send('wake');

  forge.comment(pull, 'Shorter.', 'writer', { path: 'src/greet.js', line: 2 });
  await say('And friendlier.');
  await hear(
    /^@writer\s+HULA is \[working on your review][^=]*===\s+@writer\s+### Review the code \(revision 4\)/,
  );
  const gate = pull.comments.at(-1);

  forge.comment(pull, '/hula approve', 'writer', { at: gate.at - 1 });
  forge.comment(pull, '/hula approve 4', 'writer', { at: pull.comments[0].at });
  forge.comment(pull, '/hula approve', 'stranger');
  forge.comment(pull, '/hula cancel', 'stranger');
  forge.comment(pull, '/hula approve', 'robot');
  forge.comment(pull, '/hula approve', 'writer', { verdict: 'COMMENTED' });
  forge.comment(pull, '/hula approve', 'writer', { editedAt: Date.now() + 60_000 });
  await say('/hula ask Why Hi?');
  await hear('The model answers');
  for (const reply of [
    'Nothing had been posted here',
    'was not up for review',
    'An edited comment',
    'an ordinary comment',
  ])
    await hear(reply);
  expect(ours().filter((body) => body.includes('accepts commands only'))).toHaveLength(1);
  expect(await task.get()).toMatchObject({ status: 'review', stage: 'code', revision: 4 });

  forge.comment(pull, '/hula revise Add a comma.');
  await say('/hula approve');
  await hear(/That `approve` was refused/);
  await hear(/Review the code \(revision 5\)/);
  await hear(/\[Revision 4].*, the code\. Sent back by writer \(github\)\.\n\n\[\/\/]/);
  expect(task.prompts('code')[2]).toContain('Add a comma.');
  expect(task.head()).toBe(first);

  await say('/hula approve');
  await hear(/Pushed \w+.*approved by writer \(github\)/s);
  expect(task.remote.git('log', '-1', '--format=%s', task.branch)).toBe('Added a comma');
  expect((await task.events('approved')).at(-1)).toMatchObject({ actor: 'writer (github)', verified: true });

  await task.decide('edit', { checks: ['syntax'] });
  await say('One more thing.');
  await hear(/HULA takes this up once the revision/);
  await say('/hula cancel');
  await task.workflow.result();
  expect(ours().at(-1)).toContain('no longer follows');
  expect(task.prompts('code')).toHaveLength(3);
});

test("a block is posted on the pull request and resumed there, and a colleague's side of a conflict is named", async () => {
  const task = await opened([], {
    script: {
      code: [ANSWERS.code, httpError(401, { message: 'Bad key' }), changeGreeting('Hello', 'Hi')],
      repair: resolvingTo("  return 'Hey ' + name;"),
    },
  });
  await task.decide('revise', { feedback: 'Shorter.' });
  await expect.poll(() => task.pull.comments.at(-1)?.body).toMatch(/is blocked.*`\/hula resume`/s);
  forge.comment(task.pull, '/hula resume');
  await task.nextGate(4);

  task.pushAsPerson({ 'src/greet.js': GREETER['src/greet.js'].replace('Helo', 'Hey') });
  expect((await task.decide('approve')).revision).toBe(5);
  expect(task.prompts('repair')[0]).toMatch(
    /is your change\. .* is what other people have pushed to the pull request's branch.*newest commits: "\w/,
  );
});

test('a revision can be dropped, and a merge ends the task at any gate', async () => {
  const task = await opened([changeGreeting('Hello', 'Hi')]);
  const head = task.head();
  const { code } = await task.get();
  await task.decide('revise', { feedback: 'Shorter.' });
  expect((await hula(['show', task.id], system.env)).stdout).toContain("+  return 'Hi '");
  expect(await task.decide('approve', { publish: 'none' })).toMatchObject({
    code,
    stage: 'pull-request',
    status: 'review',
  });

  forge.comment(task.pull, '/hula revise Shorter after all.');
  await task.nextGate(5);
  task.pull.state = 'merged';
  await task.send('wake');
  await task.until({ outcome: 'merged' });
  expect(task.head()).toBe(head);
});

test('a settings error does not block a task that waits for its pull request', async () => {
  const task = await opened([]);
  await expect.poll(() => task.timeline()).toContain('Opened');
  writeFiles(system.home, { 'hula.yml': 'tires: 3' });
  task.pull.state = 'merged';
  await task.send('wake');
  await task.until({ outcome: 'merged' });
  configure();
});

test('failing CI is fixed from its log, for a limited number of rounds', async () => {
  configure({ automaticRounds: 1 });
  const task = await opened([changeGreeting('Hello', 'Hi')], { review: [] });
  const first = task.head();
  forge.setStatus(first, 'test', true, '2026-01-01T00:00:00.0Z \u001b[31mExpected Hi');
  await task.send('wake');
  await expect.poll(task.head).not.toBe(first);
  expect(task.prompts('code')[1]).toMatch(/"test" fails.*\nExpected Hi/s);

  forge.setStatus(task.head(), 'test', true);
  await task.send('wake');
  await expect.poll(() => task.timeline()).toContain('After 1 automatic round, HULA waits');
  expect(task.prompts('code')).toHaveLength(2);
  configure();
});

test('a moved base that conflicts is merged in', async () => {
  // The first answer leaves the markers in, which the checks send back.
  const script = {
    code: [ANSWERS.code, 'It looks fine.'],
    repair: resolvingTo("  return 'Hello ' + name.trim();"),
  };
  const task = await opened([], { script });
  const ours = task.head();
  task.pushAsPerson({ 'other.txt': '' }, 'main');
  const tip = task.pushAsPerson(
    { 'src/greet.js': GREETER['src/greet.js'].replace('name;', 'name.trim();') },
    'main',
  );
  expect(await task.nextGate(4)).toMatchObject({
    base: { commit: tip },
    code: { parents: [ours, tip], stopReason: 'passed', files: [{ path: 'src/greet.js' }] },
  });
  expect(task.prompts('code')[1]).toMatch(/Merge conflicts.*CONFLICT \(content\)/s);
  const [, mine] = /^<{7} (\w+)\n {2}return 'Hello/m.exec(task.prompts('code')[1]);
  expect(task.prompts('code')[1]).toContain(
    `From "<<<<<<< ${mine}" to "=======" is your change. From there to ">>>>>>> ${tip}" is what other people have pushed to main`,
  );

  await task.decide('approve');
  expect(task.remote.git('log', '-1', '--format=%P %s', task.branch)).toBe(`${ours} ${tip} Merge main`);
});

test('a branch that a person finishes gets its pull request later, signed and from the templates', async () => {
  const key = join(scratchFolder(), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  configure(
    { branch: 'fix/{key}', commit: 'fix({key}): {title}', draft: true, signing: { format: 'ssh', key } },
    { pullRequestReviewers: ['writer'] },
  );
  const task = await opened([], { publish: 'branch', issue: { key: 'PAY-7' } });
  expect(task.remote.git('cat-file', 'commit', 'fix/PAY-7')).toMatch(
    /BEGIN SSH SIGNATURE.*\n\nfix\(PAY-7\): Fix the greeting\n/s,
  );

  for (const _ of [1, 2])
    expect((await system.request('POST', `/tasks/${task.id}/pull-request`)).body.pullRequest).not.toBeNull();
  expect(forge.pulls.filter(({ project }) => project === task.project)).toMatchObject([
    { draft: true, reviewers: ['writer'], title: 'PAY-7: Fix the greeting' },
  ]);
  configure();
});

test('a pull request that a person raises is linked, and its merge is recorded', async () => {
  const task = await opened([], { publish: 'branch' });
  const { number } = forge.addPull(task.project, { head: task.branch, base: 'main', state: 'merged' });
  configure({}, { pollEvery: '200ms' });
  await task.until({ outcome: 'merged', pullRequest: { number } });
  configure();
});

test('a second task does not adopt the pull request of a deleted branch', async () => {
  const first = await opened([], { issue: { key: 'PAY-9' } });
  first.pull.state = 'merged';
  first.remote.git('branch', '-D', first.branch);
  await first.send('wake');
  await first.until({ outcome: 'merged' });

  const second = await system.start({ repo: first.remote.url, review: [], issue: { key: 'PAY-9' } });
  const { branch, pullRequest } = await second.until({ stage: 'pull-request' });
  expect(branch).toBe(`${first.branch}.2`);
  expect(pullRequest.number).not.toBe(first.pull.number);
});

test("a person's deletion wins over a revision of that file, and a new plan's deletion is made", async () => {
  const task = await opened([
    editBlock('src/farewell.js', "export const farewell = 'Bye';", 'export {};'),
    'Done.',
  ]);
  await task.decide('revise', { feedback: 'Empty the farewell.' });
  task.pushAsPerson({}, task.branch, 'src/farewell.js');
  const { code } = await task.decide('approve');
  expect(code.notes).toContain('src/farewell.js was dropped');
  expect(code.files).toContainEqual(expect.objectContaining({ path: 'src/farewell.js', action: 'delete' }));

  await task.decide('edit', {
    plan: { summary: 'Tidy.', steps: [{ path: 'README.md', action: 'delete', change: '' }] },
  });
  const tidied = await task.decide('approve');
  expect(tidied.code.files).toContainEqual(expect.objectContaining({ path: 'README.md', action: 'delete' }));
});

test('no policy approves a conflict that is left, and an ignored account starts nothing', async () => {
  configure({}, { ignore: ['Writer'] });
  const task = await opened([], { review: [], script: { code: [ANSWERS.code, 'Fine.'], repair: 'Fine.' } });
  const head = task.head();
  forge.comment(task.pull, 'Build 1 finished.');
  task.pushAsPerson({ 'src/greet.js': GREETER['src/greet.js'].replace('Helo', 'Hey') }, 'main');
  expect((await task.nextGate(4)).checks[0].status).toBe('failed');
  expect(task.head()).toBe(head);
  expect(await task.timeline()).not.toContain('Build 1');
  configure();
});
