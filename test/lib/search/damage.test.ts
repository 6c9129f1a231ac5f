import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { expect, test } from 'vitest';
import { openLocal } from '../../../lib/git/local.ts';
import { openCorpus } from '../../../lib/search/index/corpus.ts';
import { scratchFolder } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

const PAGE = 4096;
const source = Array.from(
  { length: 400 },
  (_, index) => `def step${index}(order):\n    return ${index}\n`,
).join('');

test.each(
  Object.entries({
    'zeroed pages': (bytes) => bytes.fill(0, PAGE),
    'zeroes inside a value': (bytes) => bytes.fill(0, 5 * PAGE + 4, 6 * PAGE),
    'its end cut off': (bytes) => bytes.subarray(0, 3 * PAGE),
  }),
)('an index with %s is rebuilt, with several tasks at once', async (_, damage) => {
  const repo = Repo.create({ 'steps.py': source });
  const [objects, commit] = [await openLocal(repo.path), repo.git('rev-parse', 'HEAD')];
  const [home, damagedHome] = [scratchFolder(), scratchFolder({ 'indexes/.keep': '' })];
  const open = async (folder) => (await openCorpus(objects, folder, commit)).files;
  const expected = await open(home);

  const name = join(
    'indexes',
    readdirSync(join(home, 'indexes')).find((file) => file.endsWith('.db')),
  );
  const index = new Sqlite(join(home, name));
  index.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  index.close();
  writeFileSync(join(damagedHome, name), damage(readFileSync(join(home, name))));
  expect(await Promise.all([open(damagedHome), open(damagedHome)])).toEqual([expected, expected]);
});
