import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requireAllowedRepo } from '../../../lib/config/repositories.ts';
import { pushNewBranch } from '../../../lib/git/push.ts';
import { scratchFolder, testSettings, writeFiles } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';
import { blockedBy, FILES, prepare } from '../git/support.ts';

function setUp(pattern = '**') {
  const allowed = scratchFolder();
  const settings = testSettings({}, { policy: { repositories: [`${allowed}/${pattern}`] } });
  return { allowed, app: join(allowed, 'app'), settings, outside: Repo.create(FILES) };
}

test.each(
  Object.entries({
    'app.git is a link': ({ app, outside }) => symlinkSync(outside.bareCopy().path, `${app}.git`),
    'app/.git is a link': ({ app, outside }) => {
      writeFiles(app, FILES);
      symlinkSync(join(outside.path, '.git'), join(app, '.git'));
    },
    'app/.git is a gitfile': ({ app, outside }) =>
      writeFiles(app, { '.git': `gitdir: ${outside.path}/.git\n` }),
    'app is a gitfile with a relative path through a link': ({ allowed, outside }) => {
      symlinkSync(join(outside.path, '.git/refs'), join(allowed, 'link'));
      writeFiles(allowed, { app: 'gitdir: link/..\n' });
    },
    'app is a linked worktree': ({ app, outside }) => outside.git('worktree', 'add', app),
    'app has a commondir': ({ app, outside }) =>
      writeFiles(app, { HEAD: 'ref: refs/heads/main\n', commondir: `${outside.path}/.git\n` }),
    "app's refs and objects are links": ({ app, outside }) => {
      writeFiles(app, { HEAD: 'ref: refs/heads/main\n' });
      for (const part of ['refs', 'objects']) symlinkSync(join(outside.path, '.git', part), join(app, part));
    },
  }),
)('the policy refuses a path that git follows to the outside: %s', (_, arrange) => {
  const places = setUp();
  const { app, settings, outside } = places;
  arrange(places);
  expect(outside.git('ls-remote', app)).toContain(outside.git('rev-parse', 'HEAD'));
  for (const repo of [app, `${app}/`, `file://${app}`])
    expect(() => requireAllowedRepo(settings, repo), repo).toThrow('policy.repositories');
});

test('suffixes and worktrees that stay inside are allowed', () => {
  const exact = setUp('app');
  exact.outside.bareCopy(`${exact.app}.git`);
  expect(() => requireAllowedRepo(exact.settings, exact.app)).not.toThrow();

  const { allowed, app, settings, outside } = setUp('*');
  outside.git('clone', outside.path, app);
  new Repo(app).git('worktree', 'add', join(allowed, 'topic'));
  for (const repo of [app, `${app}/.git`, join(allowed, 'topic')])
    expect(() => requireAllowedRepo(settings, repo), repo).not.toThrow();
});

test('a link that changes after the start gets no push', async () => {
  const { allowed, app, settings, outside } = setUp();
  symlinkSync(outside.bareCopy(join(allowed, 'inside')).path, app);
  const { mirror, outgoing } = await prepare(app, settings);
  rmSync(app);
  symlinkSync(outside.path, app);

  await expect(pushNewBranch(mirror, outgoing, 'hula/x')).rejects.toMatchObject(
    blockedBy('repo-not-allowed'),
  );
  expect(outside.branches()).toEqual(['main']);
});
