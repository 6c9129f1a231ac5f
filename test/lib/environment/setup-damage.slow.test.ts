import { readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withWorkspace } from '../../../lib/environment/workspace.ts';
import { openContext } from '../../support/checks.ts';
import { testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

test.each([
  ['repo/deps/tool', rmSync],
  ['repo/deps/tool', truncateSync],
  ['index', truncateSync],
  ['origin', rmSync],
])('a cached set-up with a damaged %s is run again, once', async (path, damage) => {
  const settings = testSettings({ HULA_SANDBOX: 'none' });
  const config = { setup: ['mkdir deps && echo installed > deps/tool'], checks: [] };
  const context = await openContext(settings, Repo.create({ '.hula.yml': JSON.stringify(config) }));
  const read = () =>
    withWorkspace(context, context.base.treeish, async ({ sandbox }) =>
      readFileSync(join(sandbox.folder, 'repo/deps/tool'), 'utf8'),
    );
  await read();

  const setups = join(settings.home, 'setups');
  damage(join(setups, readdirSync(setups)[0], path));
  expect([await read(), await read()]).toEqual(['installed\n', 'installed\n']);
  expect(context.progress.filter((text) => text.startsWith('Setting'))).toHaveLength(2);
});
