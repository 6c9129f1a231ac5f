import { expect, test } from 'vitest';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { applyPatch, diffTrees, listChanges, writeTree } from '../../../lib/git/trees.ts';
import { Repo } from '../../support/repo.ts';
import { FILES, file, prepare } from './support.ts';

test('a stored patch gives the same tree on another worker, whatever is in it', async () => {
  const repo = Repo.create({
    ...FILES,
    'old name.txt': 'x\n'.repeat(20),
    'gone.txt': 'gone\n',
    '.gitattributes': '* text=auto\n',
  });
  const { mirror, base } = await prepare(repo.path);
  const changes = new Map([
    ['a.txt', file(Buffer.from('caf\xe9  \r\nno end', 'latin1'))],
    ['naïve "q".bin', file(Buffer.from([0, 1, 255]))],
    ['old name.txt', null],
    ['new/name.txt', file('x\n'.repeat(20))],
    ['gone.txt', null],
  ]);
  const tree = await writeTree(mirror, base, changes);

  const other = await prepare(repo.path);
  expect(await applyPatch(other.mirror, base, await diffTrees(mirror, base, tree))).toBe(tree);
  expect(await (await Snapshot.of(other.mirror, tree)).read('a.txt')).toEqual(changes.get('a.txt').bytes);
  expect(await listChanges(mirror, base, tree)).toEqual([
    { path: 'a.txt', action: 'modify', added: 2, removed: 3 },
    { path: 'gone.txt', action: 'delete', added: 0, removed: 1 },
    { path: 'naïve "q".bin', action: 'create', added: 0, removed: 0 },
    { path: 'new/name.txt', from: 'old name.txt', action: 'rename', added: 0, removed: 0 },
  ]);
});
