import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { submoduleAddress } from '../../../lib/git/checkout/submodule-address.ts';
import { Checkout } from '../../../lib/git/checkout.ts';
import { Mirror } from '../../../lib/git/mirror.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { listChanges, scratchCommit, writeTree } from '../../../lib/git/trees.ts';
import { listen } from '../../../lib/system/ports.ts';
import { scratchFolder, testSettings, writeFiles } from '../../support/files.ts';
import { serveGit } from '../../support/git-server.ts';
import { Repo } from '../../support/repo.ts';
import { FILES, file } from './support.ts';

async function checkOut(address, { settings = testSettings(), ref = null, changes } = {}) {
  const mirror = new Mirror(address, settings);
  const { commit } = await mirror.resolveBase(ref);
  const tree = changes ? await writeTree(mirror, commit, new Map(Object.entries(changes))) : commit;
  const folder = scratchFolder();
  const checkout = new Checkout(mirror, folder, await Snapshot.of(mirror, commit));
  await checkout.show(tree);
  await checkout.ignoreSetupOutput();
  await checkout.attachHistory(changes ? await scratchCommit(mirror, tree, [commit]) : commit);
  const work = new Repo(join(folder, 'repo'));
  const changedIn = async (captured) => (await listChanges(mirror, commit, captured)).map(({ path }) => path);
  return { checkout, tree, work, changedIn, read: (path) => readFileSync(join(work.path, path), 'utf8') };
}

const gitmodules = (path, url) => `[submodule "${path}"]\n\tpath = ${path}\n\turl = ${url}\n`;

function withSubmodule(path, url, commit, text = gitmodules(path, url)) {
  const repo = Repo.create({ ...FILES, '.gitmodules': text });
  repo.git('update-index', '--add', '--cacheinfo', `160000,${commit},${path}`);
  // `git commit` refuses a broken .gitmodules.
  const added = repo.git('commit-tree', repo.git('write-tree'), '-p', 'HEAD', '-m', 'Add a submodule');
  repo.git('update-ref', 'HEAD', added);
  return repo;
}

const headOf = (repo) => repo.git('rev-parse', 'HEAD');

async function serve(root) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.headers.authorization);
    serveGit(root, new URL(request.url, 'http://localhost'), request, response);
  });
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${await listen(server, 0, '127.0.0.1')}`, requests };
}

describe('submodules', () => {
  test('nested and relative ones are at the commits that the tree names, and only their own host gets a token', async () => {
    const [root, otherRoot] = [scratchFolder(), scratchFolder()];
    const [forge, other] = [await serve(root), await serve(otherRoot)];
    const inner = Repo.create({ 'inner.c': 'pinned' });
    const library = withSubmodule('deps/inner', `${other.url}/inner.git`, headOf(inner));
    const later = inner.commit({ 'inner.c': 'later' });
    const text = `\uFEFF${gitmodules('vendor/lib', '../lib.git').replaceAll('\n', '\r\n')}`;
    inner.bareCopy(join(otherRoot, 'inner.git'));
    library.bareCopy(join(root, 'team/lib.git'));
    withSubmodule('vendor/lib', '', headOf(library), text).bareCopy(join(root, 'team/app.git'));
    const settings = testSettings(
      { FORGE_TOKEN: 'made-up-token' },
      { connections: [{ name: 'forge', type: 'gitlab', url: forge.url, tokenEnv: 'FORGE_TOKEN' }] },
    );

    const { checkout, work, read } = await checkOut(`${forge.url}/team/app.git`, { settings });
    expect(checkout.problems).toEqual([]);
    expect(read('vendor/lib/deps/inner/inner.c')).toBe('pinned');
    expect(forge.requests).not.toContain(undefined);
    expect([...new Set(other.requests)]).toEqual([undefined]);

    // Build scripts often run this, and have no network.
    work.git('-c', 'protocol.allow=never', 'submodule', 'update', '--init', '--recursive');
    expect(work.git('status', '--porcelain')).toBe('');
    expect(() => work.git('-C', 'vendor/lib/deps/inner', 'cat-file', '-e', later)).toThrow();
  });

  test('a change chooses the commit, and never the address', async () => {
    const [library, elsewhere] = [Repo.create({ 'lib.c': 'old' }), Repo.create({ 'lib.c': 'elsewhere' })];
    const app = withSubmodule('lib', library.path, headOf(library));
    const changes = {
      '.gitmodules': file(gitmodules('lib', elsewhere.path) + gitmodules('added', elsewhere.path)),
      lib: { mode: '160000', oid: library.commit({ 'lib.c': 'new' }) },
      added: { mode: '160000', oid: headOf(elsewhere) },
    };
    const { checkout, work, read } = await checkOut(app.path, { changes });
    expect(read('lib/lib.c')).toBe('new');
    expect(readdirSync(join(work.path, 'added'))).toEqual([]);
    expect(checkout.problems).toEqual([expect.stringMatching(/added is missing.*not in the base's/)]);
  });

  test('one that cannot be fetched is left empty, with the cause', async () => {
    const library = Repo.create(FILES);
    const cases = [
      [withSubmodule('lib', `${library.path}-gone`, headOf(library)), 'There is no git repository'],
      [withSubmodule('lib', library.path, '1'.repeat(40)), 'is no longer in'],
      [withSubmodule('lib', '', headOf(library), '[submodule'), 'cannot be parsed'],
      [withSubmodule('lib', library.path, headOf(library)), 'policy.repositories', true],
    ];
    for (const [app, cause, hasPolicy] of cases) {
      const settings = testSettings({}, hasPolicy ? { policy: { repositories: [app.path] } } : {});
      const { checkout, work } = await checkOut(app.path, { settings });
      expect(checkout.problems).toEqual([expect.stringContaining(cause)]);
      expect(readdirSync(join(work.path, 'lib'))).toEqual([]);
    }
  });

  test.each([
    ['https://git.test/team/app.git', '../lib.git', 'https://git.test/team/lib.git'],
    ['https://git.test/team/app', './lib/', 'https://git.test/team/app/lib'],
    ['https://git.test/team/app', '../../../../other.test/lib', 'https://git.test/other.test/lib'],
    ['git@git.test:team/app.git', '../../tools/lib.git', 'git@git.test:tools/lib.git'],
    ['https://git.test/team/app', 'git@git.test:team/lib.git', 'https://git.test/team/lib.git'],
    ['https://git.test/team/app', 'git@other.test:team/lib.git', 'git@other.test:team/lib.git'],
    ['https://git.test/team/app', 'https://login:word@other.test/lib', 'https://other.test/lib'],
    ['/srv/git/app.git', '../lib.git', '/srv/git/lib.git'],
    ['https://git.test/team/app', '/srv/git/lib.git', /local path/],
    ['https://git.test/team/app', 'file:///srv/git/lib.git', /local path/],
    ['https://git.test/team/app', 'ext::true', /must be an absolute path/],
    ['https://git.test/team/app', '--option', /must be an absolute path/],
  ])('in %s, %s gives %s', async (parent, url, expected) => {
    const address = submoduleAddress(testSettings(), parent, url);
    if (expected instanceof RegExp) await expect(address).rejects.toThrow(expected);
    else expect(await address).toBe(expected);
  });

  test("a working copy's relative address starts from its origin", async () => {
    const app = Repo.create(FILES);
    app.git('remote', 'add', 'origin', 'https://git.test/team/app.git');
    expect(await submoduleAddress(testSettings(), app.path, '../lib')).toBe('https://git.test/team/lib');
  });

  test('edits inside one are reported and undone, and a link in its place is not followed', async () => {
    const library = Repo.create({ 'lib.c': 'old', 'same.c': 'same' });
    const app = withSubmodule('vendor/lib', library.path, headOf(library));
    const { checkout, tree, work, read, changedIn } = await checkOut(app.path);
    const { mtimeMs } = statSync(join(work.path, 'vendor/lib/same.c'));
    writeFiles(work.path, { 'vendor/lib/lib.c': 'edited', 'vendor/lib/new.c': '', 'vendor/lib/lib.o': '' });

    const captured = await checkout.capture();
    expect(captured).toMatchObject({ leftOut: [], inSubmodules: ['vendor/lib/lib.c', 'vendor/lib/new.c'] });
    expect(await changedIn(captured.tree)).toEqual([]);
    await checkout.show(tree);
    expect(read('vendor/lib/lib.c')).toBe('old');
    expect(statSync(join(work.path, 'vendor/lib/same.c')).mtimeMs).toBe(mtimeMs);

    const outside = scratchFolder();
    rmSync(join(work.path, 'vendor/lib'), { recursive: true });
    symlinkSync(outside, join(work.path, 'vendor/lib'));
    await checkout.attachHistory(tree);
    await checkout.show(tree);
    expect(readdirSync(outside)).toEqual([]);
    expect(read('vendor/lib/lib.c')).toBe('old');
  });
});

describe('tags', () => {
  /** Imports commits one second apart. Each is `[mark, ...parents]`. */
  function history(commits) {
    const repo = Repo.create();
    const stream = commits.flatMap(([mark, first, second]) => [
      `commit refs/heads/main\nmark :${mark}\ncommitter tester <tester@example.com> ${1e9 + mark} +0000\ndata 0`,
      ...(first ? [`from :${first}`] : []),
      ...(second ? [`merge :${second}`] : []),
      `M 100644 inline a.txt\ndata <<END\n${mark}\nEND\n\nreset refs/marks/${mark}\nfrom :${mark}\n`,
    ]);
    repo.feed(`${stream.join('\n')}\n`, 'fast-import');
    return repo;
  }
  const line = (length) => Array.from({ length }, (_, index) => [index + 1, index]);

  test('`git describe` says what it says in a full clone, and nothing past the base is there', async () => {
    // A branch forks at 3, before the tag at 7, and is merged after it.
    const repo = history([[1], [2, 1], [3, 2], [4, 3], [5, 3], [6, 5], [7, 6], [8, 7, 4], [9, 8], [10, 9]]);
    repo.git('tag', '--annotate', '--message', 'Release', 'v1.0', 'refs/marks/7');
    repo.git('tag', 'docs-v3', 'refs/marks/8');
    repo.git('tag', '--annotate', '--message', 'Later', 'v2.0', 'refs/marks/10');
    const base = repo.git('rev-parse', 'refs/marks/9');

    const { work } = await checkOut(repo.path, { ref: base });
    expect(work.git('tag').split('\n')).toEqual(['docs-v3', 'v1.0']);
    expect(work.git('describe', '--dirty')).toBe(repo.git('describe', base));
    expect(work.git('describe', '--tags')).toBe(repo.git('describe', '--tags', base));
    work.git('fsck', '--strict');

    const reachable = repo.git('rev-list', '--objects', '--no-object-names', base, 'v1.0').split('\n');
    const present = work.git('cat-file', '--batch-all-objects', '--batch-check=%(objectname)').split('\n');
    expect(reachable).toEqual(expect.arrayContaining(present));
  });

  test('a change is described from a tag that is far back', async () => {
    const repo = history(line(700));
    repo.git('tag', 'v0.1', 'refs/marks/5');
    repo.git('tag', 'v0.2', 'refs/marks/50');
    repo.git('tag', 'nightly', 'refs/marks/690');
    const { work } = await checkOut(repo.path, { changes: { 'a.txt': file('changed') } });
    expect(work.git('describe', '--tags', '--dirty', '--match', 'v*')).toMatch(/^v0\.2-651-g\w+$/);
    expect(work.git('rev-list', '--count', 'HEAD')).toBe('653');
  });

  test.each([true, false])('a copy that lacks an old file is checked out (tagged: %s)', async (isTagged) => {
    const repo = Repo.create({ 'a.txt': 'kept', 'large.bin': 'stripped' });
    if (isTagged) repo.git('tag', 'v1');
    repo.commit({ 'large.bin': 'smaller' });
    repo.git('config', 'uploadpack.allowFilter', 'true');
    const [partial, copy] = [new Repo(scratchFolder()), new Repo(scratchFolder())];
    partial.git('clone', '--filter=blob:limit=8', `file://${repo.path}`, '.');
    copy.git('clone', partial.path, '.');
    const { work } = await checkOut(copy.path);
    expect([work.git('status', '--short'), work.git('show', 'HEAD^:a.txt')]).toEqual(['', 'kept']);
  });

  test('a shallow clone keeps its tag', async () => {
    const origin = history(line(5));
    origin.git('tag', 'v1', 'refs/marks/3');
    const clone = new Repo(scratchFolder());
    clone.git('clone', '--depth=3', `file://${origin.path}`, '.');
    const { work } = await checkOut(clone.path);
    expect(work.git('describe', '--tags')).toMatch(/^v1-2-/);
    expect(work.git('rev-list', '--count', 'HEAD')).toBe('3');
  });
});

describe('ignored files', () => {
  const IGNORING = {
    '.gitignore': 'lib/\nbuild/\ndist/\n.cache/\n*.log\n_version.py\n',
    'src/index.ts': '',
    'src/util/text.ts': '',
  };

  test('new source is reported once, and what tools write is not', async () => {
    const { checkout, tree, work } = await checkOut(Repo.create(IGNORING).path);
    const source = ['lib/mine.py', 'src/build/steps.ts', 'src/lib/h.js', 'src/lib/index.ts'];
    const output = [
      'lib/index.js',
      'lib/index.d.ts',
      'lib/esm/util/text.js',
      'lib/app.min.js',
      'lib/chunk.js',
    ];
    const others = ['lib/chunk.js.map', 'dist/main.js', '.cache/a.js', 'node_modules/a/b.js', 'debug.log'];
    writeFiles(
      work.path,
      Object.fromEntries([...source, ...output, ...others].map((path) => [path, 'code'])),
    );
    writeFiles(work.path, { 'src/_version.py': '# file generated by a build\n' });
    expect(await checkout.capture()).toMatchObject({ ignored: source, leftOut: [] });

    await checkout.show(tree);
    expect((await checkout.capture()).ignored).toEqual([]);
    expect(existsSync(join(work.path, 'src/lib/h.js'))).toBe(true);
  });

  test('`git add -f` keeps one, with its later edits', async () => {
    const { checkout, work, changedIn } = await checkOut(Repo.create(IGNORING).path);
    writeFiles(work.path, {
      'src/lib/h.js': 'one',
      'dist/[a] b.json': '{}',
      'dist/a b.json': '',
      'lib/gone.js': '',
    });
    work.git('add', '-f', 'src/lib/h.js', ':(literal)dist/[a] b.json', 'lib/gone.js');
    rmSync(join(work.path, 'lib/gone.js'));
    const first = await checkout.capture();
    expect(first).toMatchObject({ ignored: [], leftOut: [] });
    expect(await changedIn(first.tree)).toEqual(['dist/[a] b.json', 'src/lib/h.js']);

    await checkout.show(first.tree);
    writeFiles(work.path, { 'src/lib/h.js': 'edited', '.git/index': 'not an index' });
    const second = await checkout.capture();
    expect(second.tree).not.toBe(first.tree);
    expect(await changedIn(second.tree)).toEqual(['dist/[a] b.json', 'src/lib/h.js']);
  });
});
