import { expect, test } from 'vitest';
import { Mirror } from '../lib/git/mirror.ts';
import { Snapshot } from '../lib/git/snapshot.ts';
import { shortlist } from '../lib/search/shortlist.ts';
import { termsOf } from '../lib/search/terms.ts';
import { testSettings } from './support/files.ts';
import { Repo } from './support/repo.ts';

test('identifiers are split, and scripts without spaces give pairs', () => {
  expect(termsOf('the parseHTTPDate max_size')).toEqual([
    'parse',
    'http',
    'date',
    'parsehttpdate',
    'max',
    'size',
    'maxsize',
  ]);
  expect(termsOf('登录失败')).toEqual(['登录', '录失', '失败', '登录失败']);
});

test('the shortlist ranks source by BM25, puts named files first, and keeps places for tests and settings', async () => {
  const filler = Object.fromEntries(
    Array.from({ length: 30 }, (_, index) => [`src/m${index}.py`, 'def other(): return date']),
  );
  const repo = Repo.create({
    ...filler,
    'src/dates.py': 'def parse_date(text): return drop_zone(text)',
    'src/cli.py': 'def main(): pass',
    'tests/test_dates.py': 'parse_date parse_date zone zone',
    'config.yml': 'zone: UTC',
    'node_modules/dates/index.js': 'parse_date zone',
    'logo.png': Buffer.from('parse_date\0zone'),
  });
  const mirror = new Mirror(repo.path, testSettings());
  const snapshot = await Snapshot.of(mirror, (await mirror.resolveBase(null)).commit);

  const found = await shortlist(snapshot, 'parseDate loses the zone. File "/opt/app/src/cli.py", line 3');
  const paths = found.map(({ path }) => path);
  expect(paths.slice(0, 2)).toEqual(['src/cli.py', 'src/dates.py']);
  expect(paths.slice(20)).toEqual(['tests/test_dates.py', 'config.yml']);
  expect(found[1].reason).toContain('parsedate');
});
