import { chmodSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { structuredPatch } from 'diff';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { followLine, readPatch } from '../../../lib/git/read-patch.ts';
import { Repo } from '../../support/repo.ts';

test('every kind of change is read, whatever the name and the encoding', () => {
  const latin = (text) => iconv.encode(text, 'latin1');
  const odd = 'a b/"ü" b/c.txt';
  const repo = Repo.create({
    [odd]: 'one\rdiff --git a/x b/x\n',
    'gone.txt': '-- a\n',
    'latin.txt': latin('café\n'),
    link: 'text\n',
    'old name.txt': 'the same\n',
    'run.sh': 'echo\n',
  });
  repo.git('mv', 'old name.txt', 'new name.txt');
  for (const name of ['gone.txt', 'link']) rmSync(join(repo.path, name));
  symlinkSync('run.sh', join(repo.path, 'link'));
  chmodSync(join(repo.path, 'run.sh'), 0o755);
  const patch = repo.patchFor({
    [odd]: 'two',
    'latin.txt': latin('thé\n'),
    empty: '',
    'z.png': Buffer.from([0, 1]),
  });

  expect(readPatch(patch)).toMatchObject([
    { path: odd, action: 'modify', added: 1, removed: 1 },
    { path: 'empty', action: 'create', hunks: [] },
    { path: 'gone.txt', action: 'delete', hunks: [{ lines: ['--- a'] }] },
    { path: 'latin.txt', hunks: [{ lines: ['-café', '+thé'] }] },
    { path: 'link', action: 'delete' },
    { path: 'link', action: 'create', newMode: '120000' },
    { path: 'new name.txt', from: 'old name.txt', action: 'rename' },
    { path: 'run.sh', oldMode: '100644', newMode: '100755', hunks: [] },
    { path: 'z.png', action: 'create', binary: true },
  ]);
});

test('a line is followed to where it now stands, or is gone', () => {
  const fates = fc.array(fc.constantFrom('keep', 'keep', 'keep', 'keep', 'remove', 'add'), {
    maxLength: 60,
    size: 'max',
  });
  const property = fc.property(fates, (kinds) => {
    const without = (kind) => kinds.flatMap((other, index) => (other === kind ? [] : [`${index}\n`]));
    const [before, after] = [without('add'), without('remove')];
    const { hunks } = structuredPatch('', '', before.join(''), after.join(''), '', '', { context: 1 });
    expect(before.map((_, index) => followLine(hunks, index + 1))).toEqual(
      before.map((line) => after.indexOf(line) + 1 || null),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
