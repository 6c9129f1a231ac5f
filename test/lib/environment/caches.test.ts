import { existsSync, mkdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pruneCaches } from '../../../lib/environment/caches.ts';
import { testSettings, writeFiles } from '../../support/files.ts';

test('caches that have not been used recently are pruned, and those in use are not', async () => {
  const settings = testSettings({}, { retention: { caches: '3d' } });
  const ages = {
    'checkouts/a': 2,
    'setups/a': 2,
    'setups/b': 4,
    'mirrors/a.git': 4,
    'indexes/a.db': 1,
    'indexes/a.db.open.lock': 9,
    'indexes/b.db': 4,
  };
  for (const [path, days] of Object.entries(ages)) {
    if (path.startsWith('indexes')) writeFiles(settings.home, { [path]: '' });
    else mkdirSync(join(settings.home, path), { recursive: true });
    utimesSync(join(settings.home, path), 0, Date.now() / 1000 - days * 86_400);
  }
  await pruneCaches(settings);
  expect(Object.keys(ages).filter((path) => existsSync(join(settings.home, path)))).toEqual([
    'setups/a',
    'indexes/a.db',
    'indexes/a.db.open.lock',
  ]);
});
