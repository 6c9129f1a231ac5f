import { expect, test } from 'vitest';
import { withOwnSetup } from '../../../lib/environment/context.ts';
import { withWorkspace } from '../../../lib/environment/workspace.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { checkChange, openContext } from '../../support/checks.ts';
import { testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

function tagged(config) {
  const repo = Repo.create({ '.hula.yml': JSON.stringify(config) });
  repo.git('tag', '--annotate', '--message', 'Release', 'v1.0');
  return repo;
}

test('a build can read its version from git, at set-up and in a check', async () => {
  const repo = tagged({
    setup: 'git describe > version',
    checks: [{ name: 'build', run: 'cat version; git describe --dirty' }],
  });
  const { runs } = await checkChange(testSettings({ HULA_SANDBOX: 'none' }), repo, { 'a.txt': 'new' });
  expect(runs.build.output).toMatch(/^v1\.0\nv1\.0-1-g\w+\n$/);
});

test("an evaluation's commands see no later tag, not even through a later commit's set-up", async () => {
  const repo = tagged({ setup: 'git tag > tags', checks: [] });
  const earlier = repo.commit({ Makefile: '' });
  repo.commit({ 'a.txt': 'the fix' });
  repo.git('tag', 'v2.0');
  const tagsIn = (context) =>
    withWorkspace(context, context.base.treeish, async (workspace) => {
      await workspace.commit(await context.mirror.text(['rev-parse', `${context.base.treeish}^{tree}`]));
      return (await workspace.run('cat tags; git tag')).output;
    });

  const latest = await openContext(testSettings({ HULA_SANDBOX: 'none' }), repo);
  expect(await tagsIn(latest)).toBe('v1.0\nv2.0\nv1.0\nv2.0\n');
  const base = await Snapshot.of(latest.mirror, earlier);
  expect(await tagsIn(withOwnSetup({ ...latest, base }))).toBe('v1.0\nv1.0\n');
});
