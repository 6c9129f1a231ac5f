import { describe, expect, test } from 'vitest';
import { Mirror } from '../../../lib/git/mirror.ts';
import { scratchFolder, testSettings, writeFiles } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';
import { blockedBy, FILES } from './support.ts';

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
    expect(await mirror.countCommits(first, second)).toBe(1);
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
