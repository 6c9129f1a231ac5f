import { expect, test, vi } from 'vitest';
import { checkSyntax } from '../../../lib/checks/syntax.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { listChanges, writeTree } from '../../../lib/git/trees.ts';
import { Repo } from '../../support/repo.ts';
import { FILES, file, prepare } from '../git/support.ts';

test('a change of 2,000 files is written and parsed with a handful of git processes', async () => {
  const { mirror, base } = await prepare(Repo.create(FILES).path);
  const sources = (text) =>
    new Map(Array.from({ length: 2_000 }, (_, index) => [`src/${index}.js`, file(text(index))]));
  const git = vi.spyOn(mirror, 'bytes');

  const old = sources((index) => (index === 7 ? 'f(;\n' : 'f();\n'));
  const before = await Snapshot.of(mirror, await writeTree(mirror, base, old));
  expect.soft(git.mock.calls.length).toBe(5);

  const changed = sources((index) => (index === 7 || index === 1_999 ? 'f(;\n\n' : `f(${index});\n`));
  const after = await Snapshot.of(mirror, await writeTree(mirror, base, changed));
  const files = await listChanges(mirror, before.treeish, after.treeish);
  git.mockClear();

  const { findings } = await checkSyntax(before, after, files);
  expect(findings.map(({ path }) => path)).toEqual(['src/1999.js']);
  expect(git.mock.calls.length).toBe(2);
  expect(await after.readText('src/1234.js')).toBe('f(1234);\n');
});
