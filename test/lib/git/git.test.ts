import { existsSync, readFileSync, renameSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { loadSettings } from '../../../lib/config/settings.ts';
import { Checkout } from '../../../lib/git/checkout.ts';
import { applyHandPatch } from '../../../lib/git/hand-patch.ts';
import { Mirror } from '../../../lib/git/mirror.ts';
import { pushNewBranch } from '../../../lib/git/push.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { applyPatch, commitTree, diffTrees, listChanges, writeTree } from '../../../lib/git/trees.ts';
import { PassingFault } from '../../../lib/system/errors.ts';
import { listen } from '../../../lib/system/ports.ts';
import { findOnPath } from '../../../lib/system/programs.ts';
import { FORGE_TOKEN, startFake } from '../../support/fakes/index.ts';
import { cleanEnv, programFolder, scratchFolder, testSettings, writeFiles } from '../../support/files.ts';
import { serveGit } from '../../support/git-server.ts';
import { Repo } from '../../support/repo.ts';

const FILES = { 'a.txt': 'one\ntwo\nthree\n' };
const file = (content) => ({ mode: '100644', bytes: Buffer.from(content) });
const blockedBy = (code) => ({ blocked: { code } });

async function prepare(address, settings = testSettings()) {
  const mirror = new Mirror(address, settings);
  const { commit: base } = await mirror.resolveBase(null);
  const tree = await writeTree(mirror, base, new Map([['a.txt', file('changed\n')]]));
  const author = { name: 'HULA', email: 'hula@localhost' };
  return {
    mirror,
    base,
    tree,
    commit: await commitTree(mirror, { tree, parents: [base], message: 'Change', author, time: 1e12 }),
  };
}

function addHook(folder, name, script) {
  writeFiles(folder, { [name]: `#!/bin/sh\n${script}\n` }, 0o755);
}

describe('the base', () => {
  test('is the default branch, whatever its name, or the branch, tag or commit that is given', async () => {
    const repo = Repo.create(FILES, 'trunk');
    const first = repo.git('rev-parse', 'HEAD');
    repo.git('tag', '--annotate', '--message', 'One', 'v1');
    repo.git('branch', 'release/1');
    const mirror = new Mirror(repo.path, testSettings());
    await mirror.resolveBase(null);
    const second = repo.commit({ 'b.txt': 'b' });

    expect(await mirror.resolveBase(null)).toEqual({ commit: second, branch: 'trunk' });
    expect(await mirror.resolveBase('release/1')).toEqual({ commit: first, branch: 'release/1' });
    expect(await mirror.resolveBase('v1')).toEqual({ commit: first, branch: 'trunk' });
    expect(await mirror.resolveBase(first.slice(0, 8))).toEqual({ commit: first, branch: 'trunk' });
    expect(await mirror.commitsBehind({ commit: first, branch: 'trunk' })).toBe(1);
  });

  test('that the default branch lacks has no branch, even by the name of a remote one', async () => {
    const repo = Repo.create(FILES);
    repo.git('switch', '--detach');
    const commit = repo.commit({ 'b.txt': 'b' });
    repo.git('update-ref', 'refs/remotes/origin/release', commit);
    repo.git('switch', 'main');
    expect(await new Mirror(repo.path, testSettings()).resolveBase('origin/release')).toEqual({
      commit,
      branch: null,
    });
  });

  test('may be a detached HEAD', async () => {
    const repo = Repo.create(FILES);
    const mirror = new Mirror(repo.path, testSettings());
    await mirror.resolveBase(null);
    repo.git('switch', '--detach');
    const commit = repo.commit({ 'b.txt': 'b' });
    expect(await mirror.resolveBase(null)).toEqual({ commit, branch: null });
  });

  test('that is missing is named, with the default branch', async () => {
    const mirror = new Mirror(Repo.create(FILES, 'trunk').path, testSettings());
    await expect(mirror.resolveBase('main')).rejects.toThrow(/named main\. Its default branch is trunk/);
    await expect(mirror.resolveBase('f'.repeat(40))).rejects.toMatchObject(blockedBy('base-not-found'));
  });

  test('an empty repository, and a folder that is none, are told apart', async () => {
    const resolve = (path) => new Mirror(path, testSettings()).resolveBase(null);
    await expect(resolve(Repo.create().path)).rejects.toMatchObject(blockedBy('repo-empty'));
    await expect(resolve(scratchFolder())).rejects.toMatchObject(blockedBy('repo-not-found'));
  });

  test('two tasks can make one mirror at once, and locks left by a killed git do no harm', async () => {
    const repo = Repo.create(FILES);
    const settings = testSettings();
    const mirrors = [new Mirror(repo.path, settings), new Mirror(`${repo.path}/`, settings)];
    await Promise.all(mirrors.map((mirror) => mirror.resolveBase(null)));

    writeFiles(mirrors[0].path, { 'refs/heads/main.lock': '' });
    const commit = repo.commit({ 'b.txt': 'b' });
    expect((await mirrors[1].resolveBase(null)).commit).toBe(commit);
  });
});

test('a stored patch gives the same tree on another worker, whatever is in it', async () => {
  const repo = Repo.create({
    ...FILES,
    'old name.txt': 'x\n'.repeat(20),
    'gone.txt': 'gone\n',
    '.gitattributes': '* text=auto\n',
  });
  const { mirror, base } = await prepare(repo.path);
  const changes = new Map([
    ['a.txt', file(Buffer.from('caf\xe9  \r\nno end', 'latin1'))],
    ['naïve "q".bin', file(Buffer.from([0, 1, 255]))],
    ['old name.txt', null],
    ['new/name.txt', file('x\n'.repeat(20))],
    ['gone.txt', null],
  ]);
  const tree = await writeTree(mirror, base, changes);

  const other = await prepare(repo.path);
  expect(await applyPatch(other.mirror, base, await diffTrees(mirror, base, tree))).toBe(tree);
  expect(await (await Snapshot.of(other.mirror, tree)).read('a.txt')).toEqual(changes.get('a.txt').bytes);
  expect(await listChanges(mirror, base, tree)).toEqual([
    { path: 'a.txt', action: 'modify', added: 2, removed: 3 },
    { path: 'gone.txt', action: 'delete', added: 0, removed: 1 },
    { path: 'naïve "q".bin', action: 'create', added: 0, removed: 0 },
    { path: 'new/name.txt', from: 'old name.txt', action: 'rename', added: 0, removed: 0 },
  ]);
});

describe('a patch from a person', () => {
  const AFTER = 'one\ndéjà\nthree\n';
  let repo;
  let patch;
  let apply;
  beforeAll(async () => {
    repo = Repo.create({ ...FILES, 'dos.txt': 'a\r\nb\r\n' });
    patch = `${repo.patchFor({ 'a.txt': AFTER })}`;
    const { mirror, base } = await prepare(repo.path);
    apply = async (bytes, path = 'a.txt') =>
      `${await (await Snapshot.of(mirror, await applyHandPatch(mirror, base, Buffer.from(bytes)))).read(path)}`;
  });

  test.each([
    ['as git wrote it', (text) => text],
    ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['with a byte-order mark', (text) => `\ufeff${text}`],
    [
      'as PowerShell redirects it',
      (text) => iconv.encode(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf-16le'),
    ],
    ['with no final newline', (text) => text.trimEnd()],
    ['with blank lines after it', (text) => `${text}\n\n`],
    ['as a mail', (text) => `From: someone\nSubject: Fix\n\n---\n${text}-- \n2.39.5\n\n`],
  ])('applies %s', async (_name, save) => {
    expect(await apply(save(patch))).toBe(AFTER);
  });

  test('keeps lines that were added by hand, though the counts are then wrong', async () => {
    expect(await apply(`${patch}+four\n`)).toBe(`${AFTER}four\n`);
  });

  test('keeps a binary file at its end, with or without the last empty line, and is refused if that is damaged', async () => {
    const repo = Repo.create(FILES);
    const { mirror, base } = await prepare(repo.path);
    const patch = `${repo.patchFor({ 'a.txt': 'b\n', 'z.png': Buffer.from([0, 1]) })}`;
    for (const saved of [patch, patch.trimEnd()]) {
      const tree = await Snapshot.of(mirror, await applyHandPatch(mirror, base, Buffer.from(saved)));
      expect(await tree.read('z.png')).toEqual(Buffer.from([0, 1]));
    }
    const damaged = Buffer.from(patch.replace('literal 2\n', 'literal 2\n!'));
    await expect(applyHandPatch(mirror, base, damaged)).rejects.toThrow('binary');
  });

  test("keeps a file's own CRLF", async () => {
    expect(await apply(repo.patchFor({ 'dos.txt': 'a\r\nc\r\n' }), 'dos.txt')).toBe('a\r\nc\r\n');
  });

  test('is refused if it does not fit, is no patch, or leaves the tree', async () => {
    const creating = (path) =>
      `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+x\n`;
    await expect(apply(patch.replace('-two', '-2'))).rejects.toThrow(/does not apply.*a\.txt/);
    await expect(apply('hello')).rejects.toThrow(/No valid patches/);
    await expect(apply(creating('../x'))).rejects.toThrow(/invalid path/);
    await expect(apply(creating('.git/hooks/x'))).rejects.toThrow(/invalid path/);
  });
});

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

    const { mirror, commit, base } = await prepare(repo.path);
    expect(await (await Snapshot.of(mirror, base)).readText('a.txt')).toBe(FILES['a.txt']);
    await pushNewBranch(mirror, commit, 'hula/x');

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

    const { mirror, commit, tree } = await prepare(remote.path, settings);
    const folder = scratchFolder();
    await new Checkout(mirror, folder).show(tree);

    expect(commit).toBe(plain.commit);
    expect(readFileSync(join(folder, 'repo/a.txt'), 'utf8')).toBe('changed\n');
    expect(await pushNewBranch(mirror, commit, 'hula/x')).toBe('hula/x');
  });

  test.each([
    ['hula/x', 'hula/x.2'],
    ['hula/x/y', 'hula/x.2'],
    ['hula', 'hula-x'],
  ])('with %s taken, the branch is %s', async (taken, expected) => {
    const repo = Repo.create(FILES);
    repo.git('branch', taken);
    const { mirror, commit, base } = await prepare(repo.path);

    expect(await pushNewBranch(mirror, commit, 'hula/x')).toBe(expected);
    expect(await pushNewBranch(mirror, commit, 'hula/x')).toBe(expected);
    expect(repo.git('rev-parse', taken, expected)).toBe(`${base}\n${commit}`);
    expect(repo.branches()).toHaveLength(3);
  });

  test("a retry leaves a person's commit on our branch alone", async () => {
    const repo = Repo.create(FILES);
    const { mirror, commit } = await prepare(repo.path);
    await pushNewBranch(mirror, commit, 'hula/x');
    repo.git('switch', 'hula/x');
    const theirs = repo.commit({ 'b.txt': 'b' });

    expect(await pushNewBranch(mirror, commit, 'hula/x')).toBe('hula/x');
    expect(repo.git('rev-parse', 'hula/x')).toBe(theirs);
  });

  test("a refusal blocks with the remote's words, and its hook sees no secret", async () => {
    const remote = Repo.create(FILES).bareCopy();
    addHook(
      join(remote.path, 'hooks'),
      'pre-receive',
      'echo "No branches today [$OPENAI_API_KEY$OTHER_SECRET]"; exit 1',
    );
    const { mirror, commit } = await prepare(
      remote.path,
      testSettings({ OPENAI_API_KEY: 'key', OTHER_SECRET: 'other' }),
    );

    const failure = await pushNewBranch(mirror, commit, 'hula/x').catch((error) => error);
    expect(failure).toMatchObject(blockedBy('push-refused'));
    expect(failure.message).toContain('No branches today []');
  });

  test('a push that reports success and left no branch is a failure', async () => {
    const remote = Repo.create(FILES).bareCopy();
    addHook(join(remote.path, 'hooks'), 'post-receive', 'git update-ref -d refs/heads/hula/x');
    const { mirror, commit } = await prepare(remote.path);
    await expect(pushNewBranch(mirror, commit, 'hula/x')).rejects.toBeInstanceOf(PassingFault);
  });

  test('a push that lands and then reports failure is a success', async () => {
    const remote = Repo.create(FILES).bareCopy();
    const git = `${findOnPath('git', process.env.PATH)} "$@"; code=$?; [ "$1" = push ] && exit 128; exit $code`;
    const { mirror, commit } = await prepare(
      remote.path,
      testSettings({ PATH: `${programFolder({ git })}:${process.env.PATH}` }),
    );
    expect(await pushNewBranch(mirror, commit, 'hula/x')).toBe('hula/x');
  });
});

describe('credentials', () => {
  let forge;
  beforeAll(async () => {
    forge = await startFake('github');
  });
  afterAll(() => forge.stop());

  test('a token reaches the server, and is in no argument list and no config', async () => {
    const remote = forge.host(Repo.create(FILES), 'team/token');
    const log = join(scratchFolder(), 'arguments');
    const git = `echo "$@" >> ${log}; exec ${findOnPath('git', process.env.PATH)} "$@"`;
    const settings = testSettings(
      { FORGE_TOKEN, PATH: `${programFolder({ git })}:${process.env.PATH}` },
      { connections: [{ type: 'github', url: forge.url, tokenEnv: 'FORGE_TOKEN' }] },
    );
    const { mirror, commit } = await prepare(remote.url, settings);
    await pushNewBranch(mirror, commit, 'hula/x');

    const written = readFileSync(log, 'utf8') + readFileSync(join(mirror.path, 'config'), 'utf8');
    expect(remote.git('rev-parse', 'hula/x')).toBe(commit);
    expect(written).toContain('push --porcelain');
    expect(written).not.toMatch(new RegExp(`${FORGE_TOKEN}|Authorization`));
  });

  test("with no connection, the operator's credential helper is used, and nothing prompts", async () => {
    const remote = forge.host(Repo.create(FILES), 'team/helper');
    const asked = join(scratchFolder(), 'asked');
    const askpass = join(programFolder({ askpass: `touch ${asked}` }), 'askpass');
    const settings = testSettings({ GIT_ASKPASS: askpass, SSH_ASKPASS: askpass });
    await expect(prepare(remote.url, settings)).rejects.toMatchObject(blockedBy('git-auth'));
    expect(existsSync(asked)).toBe(false);

    writeFiles(settings.home, {
      '.gitconfig': `[credential]\nhelper = "!echo username=x-access-token; echo password=${FORGE_TOKEN}; :"\n`,
    });
    const { mirror, commit } = await prepare(remote.url, settings);
    expect(await pushNewBranch(mirror, commit, 'hula/x')).toBe('hula/x');
  });

  test("ssh runs in batch mode, with the operator's agent", async () => {
    const remote = Repo.create(FILES).bareCopy();
    const log = join(scratchFolder(), 'ssh');
    const ssh = `echo "$SSH_AUTH_SOCK $*" >> ${log}; for last; do :; done; exec sh -c "$last"`;
    const settings = testSettings({
      SSH_AUTH_SOCK: '/agent',
      PATH: `${programFolder({ ssh })}:${process.env.PATH}`,
    });
    const { mirror, commit } = await prepare(`git@localhost:${remote.path}`, settings);

    expect(await pushNewBranch(mirror, commit, 'hula/x')).toBe('hula/x');
    for (const line of readFileSync(log, 'utf8').trim().split('\n'))
      expect(line).toMatch(/^\/agent -o BatchMode=yes/);
  });

  test('a commit that is here already needs no remote', async () => {
    const repo = Repo.create(FILES);
    const { mirror, base } = await prepare(repo.path);
    renameSync(repo.path, `${repo.path}-moved`);
    await expect(mirror.ensureCommit(base)).resolves.toBeUndefined();
  });
});

test('a proxy that is named only in .env is used', async () => {
  const remote = Repo.create({ 'a.txt': 'a' });
  const proxy = createServer((request, response) =>
    serveGit(remote.path, new URL(request.url), request, response),
  );
  onTestFinished(() => proxy.close());
  const home = scratchFolder({ '.env': `HTTP_PROXY=127.0.0.1:${await listen(proxy, 0, '127.0.0.1')}` });
  const mirror = new Mirror('http://git.test/.git', loadSettings(cleanEnv(home), home));
  expect((await mirror.resolveBase(null)).commit).toBe(remote.git('rev-parse', 'HEAD'));
});
