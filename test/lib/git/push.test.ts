import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Checkout } from '../../../lib/git/checkout.ts';
import { pushNewBranch } from '../../../lib/git/push.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { TransientError } from '../../../lib/system/errors.ts';
import { findOnPath } from '../../../lib/system/programs.ts';
import { programFolder, scratchFolder, testSettings, writeFiles } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';
import { addHook, blockedBy, FILES, prepare } from './support.ts';

describe('pushing', () => {
  test("a person's working copy keeps its files, index, stash and branch, and its hooks stay silent", async () => {
    const repo = Repo.create(FILES);
    writeFiles(repo.path, { 'a.txt': 'stashed\n' });
    repo.git('stash');
    writeFiles(repo.path, { 'staged.txt': 'staged\n' });
    repo.git('add', 'staged.txt');
    writeFiles(repo.path, { 'a.txt': 'unsaved\n', 'untracked.txt': 'mine\n' });

    const trace = join(scratchFolder(), 'ran');
    for (const hook of [
      'pre-receive',
      'update',
      'post-receive',
      'post-update',
      'reference-transaction',
      'post-checkout',
    ]) {
      addHook(join(repo.path, '.git/hooks'), hook, `echo ${hook} >> ${trace}`);
    }
    const look = () => [
      repo.git('--no-optional-locks', 'status', '--branch', '--porcelain'),
      repo.git('stash', 'list'),
      ...['a.txt', '.git/index', '.git/config'].map((path) => readFileSync(join(repo.path, path))),
    ];
    const before = look();

    const { mirror, outgoing, commit, base } = await prepare(repo.path);
    expect(await (await Snapshot.of(mirror, base)).readText('a.txt')).toBe(FILES['a.txt']);
    await pushNewBranch(mirror, outgoing, 'hula/x');

    expect(repo.git('rev-parse', 'hula/x')).toBe(commit);
    expect(look()).toEqual(before);
    expect(existsSync(trace)).toBe(false);
  });

  test("the machine's hooks, filters, autocrlf and signing change nothing", async () => {
    const remote = Repo.create({ ...FILES, '.gitattributes': '*.txt filter=shout\n' });
    const plain = await prepare(remote.path);

    const settings = testSettings();
    const hooks = join(settings.home, 'hooks');
    for (const hook of ['pre-push', 'pre-commit', 'post-checkout', 'reference-transaction'])
      addHook(hooks, hook, 'exit 1');
    const config = [
      `[core]\nautocrlf = true\nhooksPath = ${hooks}`,
      '[filter "shout"]\nclean = tr a-z A-Z\nsmudge = tr a-z A-Z\nrequired = true',
      '[commit]\ngpgSign = true\n[push]\ngpgSign = true\n[gpg]\nprogram = false',
      '[safe]\nbareRepository = explicit',
      '[user]\nuseConfigOnly = true\n[diff]\nnoprefix = true\n[clone]\ndefaultRemoteName = up',
    ];
    writeFiles(settings.home, { '.gitconfig': `${config.join('\n')}\n` });

    const { mirror, outgoing, commit, tree } = await prepare(remote.path, settings);
    const folder = scratchFolder();
    await new Checkout(mirror, folder, await Snapshot.of(mirror, tree)).show(tree);

    expect(commit).toBe(plain.commit);
    expect(readFileSync(join(folder, 'repo/a.txt'), 'utf8')).toBe('changed\n');
    expect(await pushNewBranch(mirror, outgoing, 'hula/x')).toBe('hula/x');
  });

  test.each([
    ['hula/x', 'hula/x.2'],
    ['hula/x/y', 'hula/x.2'],
    ['hula', 'hula-x'],
  ])('with %s taken, the branch is %s', async (taken, expected) => {
    const repo = Repo.create(FILES);
    repo.git('branch', taken);
    const { mirror, outgoing, commit, base } = await prepare(repo.path);

    expect(await pushNewBranch(mirror, outgoing, 'hula/x')).toBe(expected);
    expect(await pushNewBranch(mirror, outgoing, 'hula/x')).toBe(expected);
    expect(repo.git('rev-parse', taken, expected)).toBe(`${base}\n${commit}`);
    expect(repo.branches()).toHaveLength(3);
  });

  test("a retry leaves a person's commit on our branch alone", async () => {
    const repo = Repo.create(FILES);
    const { mirror, outgoing } = await prepare(repo.path);
    await pushNewBranch(mirror, outgoing, 'hula/x');
    repo.git('switch', 'hula/x');
    const theirs = repo.commit({ 'b.txt': 'b' });

    expect(await pushNewBranch(mirror, outgoing, 'hula/x')).toBe('hula/x');
    expect(repo.git('rev-parse', 'hula/x')).toBe(theirs);
  });

  test("a refusal blocks with the remote's words, and its hook sees no secret", async () => {
    const remote = Repo.create(FILES).bareCopy();
    addHook(
      join(remote.path, 'hooks'),
      'pre-receive',
      'echo "No branches today [$OPENAI_API_KEY$OTHER_SECRET]"; exit 1',
    );
    const { mirror, outgoing } = await prepare(
      remote.path,
      testSettings({ OPENAI_API_KEY: 'key', OTHER_SECRET: 'other' }),
    );

    const failure = await pushNewBranch(mirror, outgoing, 'hula/x').catch((error) => error);
    expect(failure).toMatchObject(blockedBy('push-refused'));
    expect(failure.message).toContain('No branches today []');
  });

  test('a push that reports success and left no branch is a failure', async () => {
    const remote = Repo.create(FILES).bareCopy();
    addHook(join(remote.path, 'hooks'), 'post-receive', 'git update-ref -d refs/heads/hula/x');
    const { mirror, outgoing } = await prepare(remote.path);
    await expect(pushNewBranch(mirror, outgoing, 'hula/x')).rejects.toBeInstanceOf(TransientError);
  });

  test('a push that lands and then reports failure is a success', async () => {
    const remote = Repo.create(FILES).bareCopy();
    const git = `${findOnPath('git', process.env.PATH)} "$@"; code=$?; [ "$1" = push ] && exit 128; exit $code`;
    const { mirror, outgoing } = await prepare(
      remote.path,
      testSettings({ PATH: `${programFolder({ git })}:${process.env.PATH}` }),
    );
    expect(await pushNewBranch(mirror, outgoing, 'hula/x')).toBe('hula/x');
  });
});
