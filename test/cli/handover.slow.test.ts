import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { addCheckoutCommand } from '../../cli/handover/checkout.ts';
import { addHandbackCommand } from '../../cli/handover/handback.ts';
import { editBlock } from '../../examples/scripted-model.ts';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import { programFolder, scratchFolder, writeFiles } from '../support/files.ts';
import { ANSWERS, changeGreeting, FIXED, GREETER, httpError } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem(() => ({ FORGE_TOKEN }));
const AT_THE_CODE = { review: ['code'], files: ['src/greet.js'] };
let forge;

beforeAll(async () => {
  forge = await startFake('github');
  system.configure({ connections: [forge.connection] });
  for (const [name, value] of Object.entries(system.env)) vi.stubEnv(name, value);
});
afterAll(() => {
  vi.unstubAllEnvs();
  forge.stop();
});

/** Gives all that a command prints. It runs in this process, since a new one for each would double the time. */
async function hula(folder, ...args) {
  let output = '';
  const spies = [
    vi.spyOn(process, 'cwd').mockReturnValue(folder.path ?? folder),
    ...[process.stdout, process.stderr].map((stream) =>
      vi.spyOn(stream, 'write').mockImplementation((text) => {
        output += text;
        return true;
      }),
    ),
  ];
  const program = new Command();
  addCheckoutCommand(program);
  addHandbackCommand(program);
  const error = await program.parseAsync(args, { from: 'user' }).then(
    () => '',
    ({ message }) => `error: ${message}`,
  );
  for (const spy of spies) spy.mockRestore();
  return output + error;
}

function cloneOf(remote, ...flags) {
  const path = scratchFolder();
  remote.git('clone', ...flags, `file://${remote.path}`, path);
  return new Repo(path);
}

const read = (clone, path) => readFileSync(join(clone.path, path), 'utf8');
const pathsIn = ({ code }) => code.files.map(({ path }) => path);
const offeredIn = (output) => /git merge (\w+)/.exec(output)?.[1] ?? expect.fail(output);

test("every kind of change comes back byte for byte, whatever the person's git settings are", async () => {
  const long = 'line\n\n'.repeat(30);
  const origin = Repo.create({ ...GREETER, 'old.txt': long, 'dos.txt': 'a\r\nb\r\n', 'run.sh': 'true\n' });
  const remote = origin.bareCopy();
  const clone = cloneOf(remote, '--depth=1');
  origin.commit({ 'later.txt': 'Not in the clone yet.\n', '.gitignore': '*.log\n' });
  origin.git('push', remote.path, 'main');
  const task = await system.start({ ...AT_THE_CODE, repo: remote });
  const first = await task.atRest();

  const ran = join(scratchFolder(), 'ran');
  const hooks = ['post-checkout', 'reference-transaction', 'post-index-change', 'tool'];
  const programs = programFolder(Object.fromEntries(hooks.map((name) => [name, `touch ${ran}`])));
  const tool = join(programs, 'tool');
  const settings = `[core]\nhooksPath=${programs}\nautocrlf=true\nsafecrlf=true\nattributesFile=~/attributes
    [diff]\nnoprefix\nsuppressBlankEmpty\ncontext=0\nrelative\nexternal=${tool}\n[diff "own"]\ntextconv=${tool}
    [color]\nui=always\n[commit]\ngpgSign\n[gpg]\nprogram=${tool}\n[user]\nuseConfigOnly
    [apply]\nwhitespace=error\n[branch]\nautoSetupMerge=inherit\n[status]\nshowUntrackedFiles=no\n`;
  writeFiles(system.home, { '.gitconfig': settings, attributes: '* diff=own\n' });
  const refs = remote.git('for-each-ref');

  const inside = join(clone.path, 'src');
  expect(await hula(inside, 'checkout', task.id)).toContain(`takeover/${task.id}, at revision 3`);
  expect(clone.git('rev-parse', 'HEAD^', 'HEAD^{tree}')).toBe(`${first.base.commit}\n${first.code.tree}`);
  expect(() => clone.git('rev-parse', '@{upstream}')).toThrow('no upstream');
  expect(read(clone, 'src/greet.js')).toBe(FIXED.replaceAll('\n', '\r\n'));
  expect(await hula(inside, 'handback')).toContain('has your work already');

  clone.git('mv', 'old.txt', 'new näme.txt');
  clone.git('commit', '--message', 'Rename');
  const files = { 'new näme.txt': `${long}end`, 'dos.txt': 'a\r\nc\r\n', 'a.bin': Buffer.from([0, 255, 10]) };
  writeFiles(clone.path, { ...files, 'secret.txt': 'x', 'debug.log': 'x', 'empty.txt': '' });
  chmodSync(join(clone.path, 'run.sh'), 0o755);
  symlinkSync('run.sh', join(clone.path, 'link'));
  rmSync(join(clone.path, 'src/farewell.js'));
  expect(await hula(inside, 'handback')).toMatch(/not track 4 files here:\n {2}a.bin\n.*--no-untracked/s);

  clone.git('add', 'a.bin', 'link');
  clone.git('add', '--intent-to-add', 'empty.txt');
  const state = () => [readFileSync(join(clone.path, '.git/index')), clone.git('for-each-ref')];
  const before = state();
  expect(await hula(inside, 'handback', '--no-untracked')).toContain('Handed in a patch');
  expect(state()).toEqual(before);
  expect(await hula(inside, 'handback', '--no-untracked')).toContain('has your work already');
  clone.git('-c', 'core.autocrlf=input', 'commit', '--all', '--message', 'The rest');
  expect((await task.get()).code.tree).toBe(clone.git('rev-parse', 'HEAD^{tree}'));

  const noise = Array.from({ length: 90 }, () => crypto.getRandomValues(new Uint8Array(50_000)));
  writeFiles(clone.path, { 'video.bin': Buffer.concat(noise) });
  expect(await hula(inside, 'handback', '--untracked')).toMatch(
    /limit is 5 MiB.*: video.bin \(5\.\d MiB\)\./,
  );
  rmSync(join(clone.path, 'video.bin'));
  await hula(inside, 'handback', '--untracked');
  expect(await task.get()).toMatchObject({ revision: 5, status: 'review' });
  expect(pathsIn(await task.get())).toContain('secret.txt');
  expect(pathsIn(await task.get())).not.toContain('debug.log');

  expect([existsSync(ran), remote.git('for-each-ref')]).toEqual([false, refs]);
  rmSync(join(system.home, '.gitconfig'));
});

test("nothing of the person's is overwritten, and no revision is replaced unseen", async () => {
  const create = editBlock('out.log', '', 'From the model');
  const code = [`${ANSWERS.code}\n${create}`, changeGreeting('Hello', 'Hi'), changeGreeting('Hi', 'Hey')];
  const task = await system.start({ ...AT_THE_CODE, script: { code } });
  await task.atRest();
  const clone = cloneOf(task.repo);
  const checkout = (...flags) => hula(clone, 'checkout', task.id, ...flags);

  expect(await hula(scratchFolder(), 'checkout', task.id)).toContain('Run this in your clone');
  const other = cloneOf(Repo.create({ a: 'a' }));
  expect(await hula(other, 'checkout', task.id)).toContain('does not seem to be a clone of');
  expect(await hula(clone, 'handback')).toContain('main was not made by');
  expect(await checkout('--branch', 'main')).toContain('was not made for this task');
  expect(await checkout('--branch', 'main/x')).toContain('beside your main');
  writeFiles(clone.path, { 'README.md': 'Mine\n', 'out.log': 'Mine', '.git/info/exclude': '*.log' });
  expect(await checkout()).toContain('Commit or stash');
  clone.git('switch', '--detach');
  clone.commit({});
  expect(await checkout()).toContain('on no branch');
  clone.git('switch', 'main');
  expect(await checkout()).toMatch(/^error: .*would be overwritten.*out.log/s);
  expect([read(clone, 'out.log'), clone.branches()]).toEqual(['Mine', ['main']]);

  const tree = new Repo(scratchFolder());
  clone.git('worktree', 'add', '--detach', tree.path);
  await hula(tree, 'checkout', task.id);
  expect(await checkout()).toContain(`is checked out in ${tree.path}`);
  await task.decide('revise', { feedback: 'Shorter' });
  expect(await hula(tree, 'checkout', task.id)).toContain('at revision 4');

  const mine = tree.commit({ 'README.md': '# Mine\n' });
  await task.decide('revise', { feedback: 'Warmer' });
  expect(await hula(tree, 'checkout', task.id)).toContain('as you left it.\nYour branch lacks revision 5');
  expect(tree.git('rev-parse', 'HEAD')).toBe(mine);
  expect(await hula(tree, 'handback', '--revision', '4')).toContain('the latest is 5');
  tree.git('merge', offeredIn(await hula(tree, 'handback')));
  await hula(tree, 'handback');
  expect(await task.get('/diff')).toMatch(/\+# Mine.*\+ {2}return 'Hey /s);

  await task.decide('edit', { patch: `${task.repo.patchFor({ 'README.md': '# Theirs\n' })}` });
  tree.commit({ 'more.txt': 'More\n' });
  expect(await hula(tree, 'handback')).toContain('lacks revision 7, so nothing was sent');
  await hula(tree, 'handback', '--revision', '7');
  expect((await task.get()).code.tree).toBe(tree.git('rev-parse', 'HEAD^{tree}'));
});

test("a task with no code takes a person's, and follows their newer base without its commits", async () => {
  const refusal = httpError(401, { message: 'No key' });
  const task = await system.start({ review: ['plan', 'code'], script: { code: refusal } });
  await task.atRest();
  const clone = cloneOf(task.repo);
  const pullAfter = (files) => {
    const commit = task.repo.commit(files);
    clone.git('pull', '--rebase', 'origin', 'main');
    return commit;
  };

  expect(await hula(clone, 'checkout', task.id)).toContain('has no code yet');
  clone.commit({ 'src/greet.js': FIXED });
  expect(await hula(clone, 'handback')).toContain('takes code only once its plan is approved');
  const { status, base } = await task.decide('approve');
  expect(status).toBe('blocked');

  pullAfter({ 'one.txt': '1\n' });
  expect(await hula(clone, 'handback')).toContain('Only your own change goes there');
  expect(await task.get()).toMatchObject({ base: { commit: base.commit }, code: { files: [{ added: 1 }] } });

  const commit = pullAfter({ 'two.txt': '2\n' });
  clone.commit({ 'two.txt': '2, and mine\n' });
  expect(await hula(clone, 'handback', '--no-move-base')).toContain('where your change does not apply');
  expect(await hula(clone, 'handback')).toContain('the task moves there first');
  const moved = await task.get();
  expect(moved).toMatchObject({ status: 'review', base: { commit, branch: 'main' } });
  expect(pathsIn(moved)).toEqual(['src/greet.js', 'two.txt']);
  expect(task.requests('code')).toHaveLength(1);
});

test("work on an open pull request builds on other people's commits, and may change them", async () => {
  const local = Repo.create(GREETER);
  const remote = forge.host(local, 'team/app');
  const task = await system.start({ ...AT_THE_CODE, repo: remote.url });
  const { branch } = await task.decide('approve');
  const pushAsColleague = (files) => {
    local.git('fetch', remote.path, branch);
    local.git('reset', '--hard', 'FETCH_HEAD');
    const commit = local.commit(files);
    local.git('push', remote.path, `HEAD:${branch}`);
    return commit;
  };
  const clone = cloneOf(remote, '--single-branch');

  const first = pushAsColleague({ 'NOTES.md': 'Theirs\n', 'README.md': '# Wrong\n' });
  expect(await hula(clone, 'checkout', task.id, '--branch', branch)).toContain('pushes approved code');
  expect(JSON.parse(await hula(clone, 'checkout', task.id, '--json')).commit).toBe(first);
  clone.commit({ 'NOTES.md': 'Theirs, corrected\n', 'README.md': GREETER['README.md'] });
  const second = pushAsColleague({ 'later.txt': 'Later\n' });
  clone.git('merge', offeredIn(await hula(clone, 'handback')));
  expect(await hula(clone, 'handback')).toContain('the task takes those in first');
  const { code } = await task.get();
  expect(code).toMatchObject({ tree: clone.git('rev-parse', 'HEAD^{tree}'), parents: [second] });
  expect(remote.git('rev-parse', branch)).toBe(second);

  // HULA merges this one into the revision, and a second handback must not undo it.
  const third = pushAsColleague({ 'last.txt': 'Last\n' });
  clone.commit({ 'mine.txt': '1\n' });
  await hula(clone, 'handback');
  clone.commit({ 'mine.txt': '2\n' });
  clone.git('merge', offeredIn(await hula(clone, 'handback')));
  await hula(clone, 'handback');
  await task.decide('approve');
  expect(remote.git('rev-parse', `${branch}^`, `${branch}^{tree}`)).toBe(
    `${third}\n${clone.git('rev-parse', 'HEAD^{tree}')}`,
  );
  expect(read(clone, 'last.txt')).toBe('Last\n');
});
