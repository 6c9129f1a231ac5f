import { afterAll, beforeAll, expect, test } from 'vitest';
import { editBlock } from '../../../examples/scripted-model.ts';
import { FORGE_TOKEN, startFake } from '../../support/fakes/index.ts';
import { writeFiles } from '../../support/files.ts';
import { ANSWERS, changeGreeting, FIXED, GREETER, resolvingTo } from '../../support/greeter.ts';
import { hula } from '../../support/processes.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';
import { TeamRepo } from '../../support/team-repo.ts';

const system = useSystem(() => ({ FORGE_TOKEN }));
let forge;
const configure = (config) =>
  system.configure({
    connections: [forge.connection],
    limits: { readsPerMinute: 100_000, writesPerMinute: 10_000 },
    ...config,
  });

beforeAll(async () => {
  forge = await startFake('github');
  configure();
});
afterAll(() => forge.stop());

async function openPullRequest(...answers) {
  const team = new TeamRepo(forge);
  const script = { code: [ANSWERS.code, ...answers] };
  const task = await system.start({
    repo: team.remote.url,
    review: ['code'],
    files: ['src/greet.js'],
    script,
  });
  const { branch } = await task.decide('approve');
  const startRound = async (...comment) => {
    forge.comment(team.pull, ...comment);
    await task.send('wake');
    return task.until({ stage: 'code', status: 'review' });
  };
  return { team, task, branch, startRound };
}

test("a dropped round leaves nothing behind that could undo a teammate's commit", async () => {
  const { team, task, branch, startRound } = await openPullRequest(changeGreeting('Hello', 'Hi'));
  const theirs = team.push(branch, { 'NOTES.md': 'Mine\n' });
  await startRound('Shorter.');
  await task.decide('approve', { publish: 'none' });
  await task.decide('edit', { checks: ['syntax'] });
  await task.decide('approve');
  expect(team.heads()[branch]).toBe(theirs);
});

test("undoing a teammate's commit is shown, though the diff against the base has no trace of it", async () => {
  const { team, task, branch, startRound } = await openPullRequest('DELETE FILE: NOTES.md');
  team.push(branch, { 'NOTES.md': 'Mine\n' });
  const { code } = await startRound('No notes, please.');

  expect(code.files).toMatchObject([{ path: 'src/greet.js' }]);
  expect(code.push.files).toMatchObject([{ path: 'NOTES.md', action: 'delete' }]);
  expect(await task.get('/diff?against=branch')).toContain('-Mine');
  expect((await hula(['show', task.id], system.env)).stdout).toMatch(/-Mine\s+Approving pushes this/);
  await expect.poll(() => team.pull.comments.at(-1).body).toContain('`NOTES.md` +0 -1 (deleted)');
});

test('a base that was force-pushed away is not pushed back, and the code moves to a new one', async () => {
  const team = new TeamRepo(forge);
  team.push('main', { 'leaked.txt': 'secret\n' });
  const task = await system.start({ repo: team.remote.url, review: ['code'] });
  await task.atRest();
  const main = team.push('main', { 'other.txt': '' }, 'main^');

  await task.send('wake');
  await task.until({ base: { behind: null } });
  const show = async () => (await hula(['show', task.id], system.env)).stdout;
  expect(await show()).toContain('is no longer on main');
  expect((await task.decide('approve')).blocked).toMatchObject({
    code: 'base-not-found',
    reason: expect.stringContaining('bring it back'),
  });
  expect(team.heads()).toEqual({ main });

  await task.decide('edit', { base: 'main' });
  expect(await show()).not.toContain('is no longer on main');
  expect(team.filesOn((await task.decide('approve')).branch)).not.toContain('leaked.txt');
});

test.each([
  ['kept by another branch', (repo) => repo.git('branch', 'kept', 'feature'), 'branched'],
  ['kept nowhere', () => {}, null],
])('a base whose branch is deleted, and that is %s', async (_, keep, outcome) => {
  const repo = Repo.create(GREETER);
  repo.git('switch', '--create', 'feature');
  repo.commit({ 'draft.txt': '' });
  const task = await system.start({ repo, base: 'feature', review: ['code'] });
  await task.atRest();

  repo.commit({ 'later.txt': '' });
  keep(repo);
  repo.git('switch', 'main');
  repo.git('branch', '--delete', '--force', 'feature');
  expect((await task.decide('approve')).outcome).toBe(outcome);
});

test('a merged-in base that was force-pushed away is taken out again, with its files', async () => {
  const { team, task, branch } = await openPullRequest(resolvingTo("  return 'Hello, ' + name;"));
  const head = team.heads()[branch];
  const tip = team.push('main', { 'leaked.txt': 'secret\n', 'src/greet.js': FIXED.replace('Hello', 'Hey') });
  await task.send('wake');
  await task.until({ stage: 'code', status: 'review', code: { parents: [head, tip] } });

  team.push('main', { 'other.txt': '' }, 'main^');
  const { code } = await task.decide('approve');
  expect(team.heads()[branch]).toBe(head);
  expect(code).toMatchObject({ parents: [head], files: [{ path: 'src/greet.js' }] });
});

test('a comment that is too long for a line reaches the model whole, and one past the limit is said to be cut', async () => {
  const { team, task, startRound } = await openPullRequest(editBlock('new.txt', '', 'New'));
  forge.comment(team.pull, `${'Long. '.repeat(500)}The end.`, 'writer', { path: 'src/greet.js', line: 2 });
  await startRound('Longer. '.repeat(3_000));
  expect(task.prompts('code')[1]).toMatch(/On src\/greet.js, line 2: (Long\. ){500}The end\./);
  await expect
    .poll(() => team.pull.comments.at(-1).body)
    .toContain('**Warning:** Only the first 20,000 characters of a comment');
});

test("a commit message that the remote's hook refuses is made again from the corrected setting", async () => {
  const repo = Repo.create(GREETER).bareCopy();
  const hook = '#!/bin/sh\nread old new ref\ngit log -1 --format=%s $new | grep -q ^fix:\n';
  writeFiles(repo.path, { 'hooks/pre-receive': hook }, 0o755);
  const task = await system.start({ repo, review: [] });
  expect((await task.atRest()).blocked.code).toBe('push-refused');

  configure({ publishing: { commit: 'fix: {title}' } });
  const { branch } = await task.decide('resume');
  expect(repo.git('log', '-1', '--format=%s', branch)).toBe('fix: Fix the greeting');
  configure();
});
