import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Checkout } from '../../../lib/git/checkout.ts';
import { Mirror } from '../../../lib/git/mirror.ts';
import { pushNewBranch } from '../../../lib/git/push.ts';
import { git } from '../../../lib/git/run.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { scratchFolder, testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';
import { addHook, FILES, prepare } from './support.ts';

function cloneWith(flag) {
  const origin = Repo.create(FILES);
  const first = origin.git('rev-parse', 'HEAD');
  origin.commit({ 'a.txt': 'second\n' });
  origin.git('config', 'uploadpack.allowFilter', 'true');
  const clone = new Repo(scratchFolder());
  clone.git('clone', flag, `file://${origin.path}`, '.');
  return { clone, first };
}

async function checkOutAndPush(repo, settings) {
  const { mirror, base, outgoing } = await prepare(repo.path, settings);
  const checkout = new Checkout(mirror, scratchFolder(), await Snapshot.of(mirror, base));
  await checkout.show(base);
  await checkout.ignoreSetupOutput();
  await checkout.attachHistory(base);
  return repo.git('show', `${await pushNewBranch(mirror, outgoing, 'hula/x')}:a.txt`);
}

test('a partial clone blocks with advice that works', async () => {
  const [{ clone }, settings] = [cloneWith('--filter=blob:none'), testSettings()];
  // Older versions of git would fetch the missing objects instead.
  clone.git('config', 'remote.origin.uploadpack', 'false');
  const { blocked } = await checkOutAndPush(clone, settings).catch((error) => error);
  expect(blocked).toMatchObject({ code: 'repo-partial', reason: expect.stringContaining('partial clone') });

  clone.git('config', '--unset', 'remote.origin.uploadpack');
  clone.git(...blocked.advice.match(/`git (.*?)`/)[1].split(' '));
  expect(await checkOutAndPush(clone, settings)).toBe('changed');
});

test('a copy of a partial clone works while it has the files of the base', async () => {
  const copy = new Repo(scratchFolder());
  copy.git('clone', cloneWith('--filter=blob:none').clone.path, '.');
  expect(await checkOutAndPush(copy, testSettings())).toBe('changed');
});

test('a shallow clone works, and says how to get a base from before its history', async () => {
  const [{ clone, first }, settings] = [cloneWith('--depth=1'), testSettings()];
  expect(await checkOutAndPush(clone, settings)).toBe('changed');

  const resolve = () => new Mirror(clone.path, settings).resolveBase(first.slice(0, 10));
  expect((await resolve().catch((error) => error)).blocked.advice).toContain('git fetch --unshallow');
  clone.git('fetch', '--unshallow');
  expect(await resolve()).toEqual({ commit: first, branch: 'main' });
});

test("git's progress lines are in no message", async () => {
  const remote = Repo.create(FILES).bareCopy();
  addHook(join(remote.path, 'hooks'), 'pre-receive', 'echo Not today; exit 1');
  const { mirror, commit } = await prepare(remote.path);
  const args = ['push', '--progress', remote.path, `${commit}:refs/heads/x`];
  const { message } = await git(args, { cwd: mirror.path }).catch((error) => error);
  expect(message).toContain('Not today');
  expect(message).not.toMatch(/objects|Total|%/);
});
