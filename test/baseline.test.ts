import { expect, test } from 'vitest';
import { runAgainstBase } from '../lib/checks/baseline.ts';
import { Mirror } from '../lib/git/mirror.ts';
import { testSettings } from './support/files.ts';
import { Repo } from './support/repo.ts';

const OLD_FAULT = 'echo "old.js:1: error"; exit 1';

test.each([
  ['an old fault, on another line', OLD_FAULT, 'echo "old.js:9: error"; exit 1', 'skipped', 'nothing new'],
  [
    'a new fault beside an old one',
    OLD_FAULT,
    `echo "new.js:1: error"; ${OLD_FAULT}`,
    'failed',
    'differently',
  ],
  ['one more of the same fault', OLD_FAULT, `echo "old.js:5: error"; ${OLD_FAULT}`, 'failed', 'differently'],
  ['a mistyped program', 'true', 'ecoh', 'failed', 'It runs on the base'],
  ['a program that the base lacks too', 'no-such-tool', 'no-such-tool # again', 'skipped', 'missing'],
  ['a broken set-up', 'true', 'exit 4', 'failed', 'Set-up failed', ['sh run.sh']],
])('%s', async (_name, before, after, status, words, setup = []) => {
  const settings = testSettings({ HULA_SANDBOX: 'none' });
  const repo = Repo.create({ 'run.sh': before });
  const parents = [repo.git('rev-parse', 'HEAD')];
  repo.commit({ 'run.sh': after });
  const mirror = new Mirror(repo.path, settings);
  await mirror.resolveBase(null);

  const change = { parents, tree: repo.git('rev-parse', 'HEAD^{tree}') };
  const runs = await runAgainstBase(settings, mirror, change, {
    setup,
    checks: [{ name: 'lint', run: 'sh run.sh' }],
  });
  expect(runs).toMatchObject([
    { status, summary: expect.stringContaining(words), findings: status === 'failed' ? 1 : 0 },
  ]);
});
