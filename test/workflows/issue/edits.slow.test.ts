import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editBlock } from '../../../examples/scripted-model.ts';
import { scratchFolder } from '../../support/files.ts';
import { ANSWERS, FIXED, GREETER, PLAN } from '../../support/greeter.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();

test('a corrected file list is a new revision, and is what the planner reads', async () => {
  const task = await system.start();
  const edited = await task.decide('edit', {
    files: ['src/greet.js', { path: './src/farewell.js', reason: 'Mine.' }],
  });
  expect(edited).toMatchObject({ stage: 'files', status: 'review', revision: 2 });
  expect(edited.files.map(({ reason }) => reason)).toEqual(['Holds the greeting.', 'Mine.']);
  expect(await task.get('/revisions/2')).toMatchObject({ author: 'admin' });

  await task.decide('approve');
  expect(task.prompts('plan')[0]).toContain("farewell = 'Bye'");
});

test('an edit that does not fit the repository is refused, and the gate stays as it was', async () => {
  const task = await system.start({ review: ['code'] });
  await task.atRest();
  const edits = [
    [{ files: ['src/nope.js'] }, 'files: src/nope.js is not in the repository'],
    [
      { plan: { summary: 'S', steps: [{ path: 'README.md', action: 'create', change: '' }] } },
      'plan: Cannot create README.md',
    ],
    [{ patch: 'not a patch' }, 'patch: does not apply'],
    [{ base: 'nowhere' }, 'no branch, tag or commit named nowhere'],
    [{ candidate: 2 }, 'candidate: this revision has only 1 attempt'],
    [{ checks: ['lint'] }, 'checks: there is no check named lint'],
    [{ issue: { key: 'OTHER-1' } }, 'issue: its key cannot change'],
  ];
  for (const [edit, reason] of edits) {
    expect(await task.send('edit', { revision: 3, ...edit })).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining(reason) },
    });
  }
  expect((await task.send('approve', { revision: 3 })).status).toBe(200);
});

test("an edited plan's deletions and renames are carried out, and what strays from it is flagged", async () => {
  const code = ANSWERS.code + editBlock('notes.txt', '', 'Not asked for');
  const task = await system.start({ review: ['plan', 'code'], script: { code } });
  const steps = [
    { path: 'src/greet.js', action: 'rename', to: 'lib/greet.js', change: 'Move it, and fix it.' },
    { path: 'src/farewell.js', action: 'delete', change: 'Unused.' },
    { path: 'README.md', action: 'modify', change: 'Tell of it.' },
  ];
  expect(await task.decide('edit', { plan: { ...PLAN, steps } })).toMatchObject({
    stage: 'plan',
    revision: 3,
  });

  expect((await task.decide('approve')).code).toMatchObject({
    outsidePlan: ['notes.txt'],
    untouched: ['README.md'],
  });
  const { branch } = await task.decide('approve');
  expect(task.repo.git('ls-tree', '-r', '--name-only', branch)).toBe('README.md\nlib/greet.js\nnotes.txt');
  expect(task.repo.git('show', `${branch}:lib/greet.js`)).toBe(FIXED.trim());
});

test("a person's patch is checked, never repaired, kept out of history, and pushed byte for byte", async () => {
  const task = await system.start({ review: ['code'] });
  await task.atRest();
  const files = {
    'src/greet.js': 'export function greet( {\n',
    'legacy.txt': Buffer.from('caf\xe9\r\n'.repeat(50_000), 'latin1'),
    'logo.bin': Buffer.from([0, 1, 2]),
  };
  const patch = task.repo.patchFor(files);

  const { code, revision } = await task.decide('edit', { patch: { base64: patch.toString('base64') } });
  expect(code).toMatchObject({
    stopReason: 'unrepaired',
    outsidePlan: ['legacy.txt', 'logo.bin'],
    checks: [{ status: 'failed' }],
  });
  expect(await task.get(`/revisions/${revision}`)).toMatchObject({ author: 'admin' });
  expect((await system.request('GET', `/tasks/${task.id}/diff`)).bytes.equals(patch)).toBe(true);
  expect(task.prompts('repair')).toEqual([]);

  const { branch } = await task.decide('approve');
  expect(task.repo.bytes('show', `${branch}:legacy.txt`).equals(files['legacy.txt'])).toBe(true);
  expect(task.repo.git('log', '-1', '--format=%B', branch)).toContain(
    'Approved with failing checks: syntax.',
  );
  expect((await task.workflow.describe()).historySize).toBeLessThan(100_000);
});

test('an amended issue starts again from the files, or from the stage that is named', async () => {
  const task = await system.start();
  await task.decide('approve');

  const amended = await task.decide('edit', { issue: { title: 'Greet warmly' }, stage: 'plan' });
  expect(amended).toMatchObject({
    stage: 'plan',
    revision: 4,
    issue: { ...task.issue, title: 'Greet warmly' },
  });
  expect(task.prompts('plan')[1]).toContain('Greet warmly');

  expect(await task.decide('edit', { issue: { description: 'New words' } })).toMatchObject({
    stage: 'files',
    revision: 6,
  });
  expect(task.prompts('files')[1]).toContain('Greet warmly\n\nNew words');
  expect((await system.request('GET', '/tasks?search=warmly')).body.tasks).toMatchObject([{ id: task.id }]);
});

test('moving the base takes the code along as a new revision, or has it written again if it conflicts', async () => {
  const again = editBlock('src/greet.js', "  return 'Helo, ' + name;", "  return 'Hello, ' + name;");
  const task = await system.start({ review: ['code'], script: { code: [ANSWERS.code, again] } });
  await task.atRest();

  const moved = task.repo.commit({ 'README.md': '# Moved\n' });
  expect(await task.decide('edit', { base: 'main' })).toMatchObject({
    status: 'review',
    revision: 5,
    code: { parents: [moved] },
  });
  expect(task.prompts('code')).toHaveLength(1);

  const conflicting = task.repo.commit({ 'src/greet.js': GREETER['src/greet.js'].replace('Helo', 'Helo,') });
  expect(await task.decide('edit', { base: 'main' })).toMatchObject({
    revision: 7,
    code: { parents: [conflicting] },
  });
  expect(await task.get('/diff')).toContain("+  return 'Hello, '");
});

test('chosen checks run again as a new revision, and the others show as turned off', async () => {
  const log = join(scratchFolder(), 'runs');
  const checks = [
    { name: 'one', run: `echo one >> ${log}; ! grep Hello src/greet.js` },
    { name: 'two', run: `echo two >> ${log}` },
  ];
  const repo = Repo.create({ ...GREETER, '.hula.yml': JSON.stringify({ checks }) });
  const task = await system.start({ review: ['code'], repo, script: { repair: 'No.' } });
  const before = (await task.atRest()).code;
  rmSync(log);

  const { code, revision } = await task.decide('edit', { checks: ['two'] });
  expect([revision, code.tree, readFileSync(log, 'utf8')]).toEqual([4, before.tree, 'two\n']);
  const off = {
    status: 'skipped',
    turnedOff: true,
    summary: 'A person turned it off. It failed when it last ran on this change.',
    log: null,
  };
  expect(code).toMatchObject({ stopReason: 'incomplete', checks: [{}, off, before.checks[2]] });

  const again = await task.decide('edit', { checks: ['syntax', 'two'] });
  expect(again.code.checks[1]).toMatchObject(off);
  expect(readFileSync(log, 'utf8')).toBe('two\ntwo\n');

  const all = await task.decide('edit', { checks: ['one', 'two'] });
  expect(all.code.checks).toEqual(before.checks);
});

test('an edit of the issue or the base that changes nothing is refused', async () => {
  const task = await system.start();
  const { revision } = await task.atRest();
  for (const edit of [{ issue: {} }, { base: 'main' }]) {
    expect((await task.send('edit', { revision, ...edit })).body.detail).toContain('changes nothing');
  }
});

test('the text that an amendment replaces stays readable, as revision 0', async () => {
  const task = await system.start();
  await task.decide('edit', { issue: { title: 'Greet in French', description: 'Bonjour.' } });
  expect(await task.get('/revisions/0')).toMatchObject({
    kind: 'issue',
    issue: task.issue,
    superseded: true,
  });
  expect((await task.get('/revisions')).revisions.map(({ number }) => number)).toEqual([0, 1, 2, 3]);
});
