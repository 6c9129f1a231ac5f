import { existsSync, mkdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { pruneCaches } from '../../../lib/environment/caches.ts';
import { provideTools } from '../../../lib/environment/runtimes/tools.ts';
import { programFolder, testSettings, writeFiles } from '../../support/files.ts';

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

test('a runtime that the operator installs is found, though tasks never stop asking for it', async () => {
  const folder = programFolder({ bun: 'echo 1.0.0' });
  const settings = testSettings({ HULA_SANDBOX: 'none', PATH: `${folder}:/bin` });
  const environment = { runtimes: { bun: '>=1.2' }, packages: [], services: {} };
  const clock = vi.spyOn(performance, 'now');
  onTestFinished(() => clock.mockRestore());
  const problemsAt = async (minute) => {
    clock.mockReturnValue(1 + minute * 60_000);
    // The cache keeps its reading of the clock for a millisecond.
    await sleep(2);
    return (await provideTools({ settings, mirror: { repo: folder }, environment })).problems;
  };

  expect(await problemsAt(0)).toEqual([expect.stringContaining('this worker has 1.0.0')]);
  writeFiles(folder, { bun: '#!/bin/sh\necho 1.2.0\n' });
  expect(await problemsAt(6)).toHaveLength(1);
  expect(await problemsAt(12)).toEqual([]);
});
