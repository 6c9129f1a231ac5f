import { readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Checkout } from '../../../lib/git/checkout.ts';
import { grep } from '../../../lib/git/grep.ts';
import { Mirror } from '../../../lib/git/mirror.ts';
import { pushNewBranch } from '../../../lib/git/push.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { applyPatch, diffTrees, scratchCommit } from '../../../lib/git/trees.ts';
import { findOnPath } from '../../../lib/system/programs.ts';
import { restoreChange } from '../../../lib/tasks/changes.ts';
import { programFolder, scratchFolder, testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';
import { blockedBy, FILES, prepare } from './support.ts';

const objectFile = ({ mirror }, name) => {
  const hash = new Repo(mirror.path).git('rev-parse', name);
  return join(mirror.path, 'objects', hash.slice(0, 2), hash.slice(2));
};
const packFile = ({ mirror }) => {
  new Repo(mirror.path).git('repack', '-ad');
  const folder = join(mirror.path, 'objects/pack');
  return join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.pack')),
  );
};
const remove = (path) => rmSync(path, { recursive: true });
/** A new file, since the old one may be a hard link into the repository. */
function zero(path) {
  const { size } = statSync(path);
  remove(path);
  writeFileSync(path, Buffer.alloc(size));
}

async function openChange() {
  const repo = Repo.create({ ...FILES, 'old.txt': 'first\n' });
  repo.commit({ 'old.txt': 'second\n', 'src/b.txt': 'needle\n' });
  const settings = testSettings();
  const prepared = await prepare(repo.path, settings);
  const patch = await diffTrees(prepared.mirror, prepared.base, prepared.tree);
  const store = { blobs: { get: async () => patch } };

  /** Runs work as a step does: on a mirror of its own, and once more if it is told of a rebuild. */
  async function step(work, tries = 2) {
    const mirror = new Mirror(repo.path, settings);
    try {
      await restoreChange(store, mirror, prepared);
      return await work(mirror);
    } catch (error) {
      if (tries === 1 || error.blocked?.code !== 'mirror-rebuilt') throw error;
      return step(work, tries - 1);
    }
  }
  return { ...prepared, repo, step };
}

const readAll = async (mirror, tree) =>
  Object.fromEntries(await (await Snapshot.of(mirror, tree)).readTexts(['a.txt', 'src/b.txt']));
const CHANGED = { 'a.txt': 'changed\n', 'src/b.txt': 'needle\n' };

test.each(
  Object.entries({
    'its pack': (change) => remove(packFile(change)),
    "its pack's bytes": (change) => zero(packFile(change)),
    HEAD: ({ mirror }) => remove(join(mirror.path, 'HEAD')),
    'its whole content': ({ mirror }) =>
      readdirSync(mirror.path).map((name) => remove(join(mirror.path, name))),
    'a tree of the base': (change) => remove(objectFile(change, 'main:src')),
    'a blob of the base': (change) => remove(objectFile(change, 'main:src/b.txt')),
    "a blob's bytes": (change) => zero(objectFile(change, 'main:src/b.txt')),
    'a blob of the change': (change) => remove(objectFile(change, `${change.tree}:a.txt`)),
    "the bytes of the change's tree": (change) => zero(objectFile(change, change.tree)),
  }),
)('a mirror that loses %s is rebuilt, with several tasks at once', async (_, damage) => {
  const change = await openChange();
  damage(change);
  const read = () => change.step((mirror) => readAll(mirror, change.tree));
  expect(await Promise.all([read(), read(), read()])).toEqual([CHANGED, CHANGED, CHANGED]);
});

describe('damage is not taken for', () => {
  test('a search with no hits', async () => {
    const change = await openChange();
    remove(objectFile(change, 'main:src/b.txt'));
    const { hits } = await change.step((mirror) => grep(mirror, change.base, { pattern: 'needle', most: 9 }));
    expect(hits).toMatchObject([{ path: 'src/b.txt' }]);
  });

  test('a missing file, when its listing is cached', async () => {
    const change = await openChange();
    const snapshot = await Snapshot.of(change.mirror, change.base);
    remove(objectFile(change, 'main:src/b.txt'));
    expect(await snapshot.readText('src/b.txt')).toBe('needle\n');
  });

  test('a patch that does not apply', async () => {
    const change = await openChange();
    const patch = change.repo.patchFor({ 'src/b.txt': 'thread\n' });
    remove(objectFile(change, 'main:src/b.txt'));
    const read = async (mirror) => readAll(mirror, await applyPatch(mirror, change.base, patch));
    expect(await change.step(read)).toMatchObject({ 'src/b.txt': 'thread\n' });
  });

  test('a base that is gone', async () => {
    const change = await openChange();
    const first = change.repo.git('rev-parse', 'main~');
    remove(objectFile(change, first));
    expect(await change.mirror.resolveBase(first)).toEqual({ commit: first, branch: 'main' });
  });

  test('a refused push', async () => {
    const change = await openChange();
    remove(objectFile(change, `${change.tree}:a.txt`));
    await change.step(async (mirror) =>
      pushNewBranch(
        mirror,
        { ...change.outgoing, commit: await scratchCommit(mirror, change.tree, [change.base]) },
        'hula/x',
      ),
    );
    expect(change.repo.git('show', 'hula/x:a.txt')).toBe('changed');
  });

  test("a bug, when a checkout's history cannot be read", async () => {
    const change = await openChange();
    const folder = scratchFolder();
    remove(objectFile(change, 'main~:old.txt'));
    await change.step(async (mirror) => {
      const checkout = new Checkout(mirror, folder, await Snapshot.of(mirror, change.base));
      await checkout.show(change.base);
      await checkout.ignoreSetupOutput();
      await checkout.attachHistory(change.base);
    });
    expect(new Repo(join(folder, 'repo')).git('show', 'HEAD~:old.txt')).toBe('first');
  });
});

test('a damaged mirror waits for its remote to come back', async () => {
  const change = await openChange();
  const read = () => change.step((mirror) => readAll(mirror, change.tree));
  remove(objectFile(change, 'main:src/b.txt'));
  renameSync(change.repo.path, `${change.repo.path}-away`);
  await expect(read()).rejects.toMatchObject(blockedBy('repo-not-found'));
  renameSync(`${change.repo.path}-away`, change.repo.path);
  expect(await read()).toEqual(CHANGED);
});

test('an intact mirror is kept, whatever git or a damaged remote says', async () => {
  const { mirror, repo, tree } = await openChange();
  await expect(Snapshot.of(mirror, 'f'.repeat(40))).rejects.toThrow('not a tree object');
  repo.commit({ 'new.txt': 'new\n' });
  const blob = repo.git('rev-parse', 'main:new.txt');
  zero(join(repo.path, '.git/objects', blob.slice(0, 2), blob.slice(2)));

  await expect(mirror.resolveBase(null)).rejects.toMatchObject(blockedBy('git-unavailable'));
  expect(new Repo(mirror.path).git('cat-file', '-t', tree)).toBe('tree');
});

test("a full disk is not taken for the remote's failure", async () => {
  const fail = 'echo "fatal: write error: No space left on device" >&2; exit 128';
  const git = `[ "$1" = clone ] && { ${fail}; }; exec ${findOnPath('git', process.env.PATH)} "$@"`;
  const settings = testSettings({ PATH: `${programFolder({ git })}:${process.env.PATH}` });
  await expect(prepare(Repo.create(FILES).path, settings)).rejects.toMatchObject(blockedBy('disk-full'));
});
