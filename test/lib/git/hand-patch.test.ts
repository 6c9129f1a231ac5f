import iconv from 'iconv-lite';
import { beforeAll, describe, expect, test } from 'vitest';
import { applyHandPatch } from '../../../lib/git/hand-patch.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { Repo } from '../../support/repo.ts';
import { FILES, prepare } from './support.ts';

describe('a patch from a person', () => {
  const AFTER = 'one\ndéjà\nthree\n';
  let repo;
  let patch;
  let apply;
  beforeAll(async () => {
    repo = Repo.create({ ...FILES, 'dos.txt': 'a\r\nb\r\n' });
    patch = `${repo.patchFor({ 'a.txt': AFTER })}`;
    const { mirror, base } = await prepare(repo.path);
    apply = async (bytes, path = 'a.txt') =>
      `${await (await Snapshot.of(mirror, await applyHandPatch(mirror, base, Buffer.from(bytes)))).read(path)}`;
  });

  test.each([
    ['as git wrote it', (text) => text],
    ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['with a byte-order mark', (text) => `\ufeff${text}`],
    [
      'as PowerShell redirects it',
      (text) => iconv.encode(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf-16le'),
    ],
    ['with no final newline', (text) => text.trimEnd()],
    ['with blank lines after it', (text) => `${text}\n\n`],
    ['as a mail', (text) => `From: someone\nSubject: Fix\n\n---\n${text}-- \n2.39.5\n\n`],
  ])('applies %s', async (_name, save) => {
    expect(await apply(save(patch))).toBe(AFTER);
  });

  test('keeps lines that were added by hand, though the counts are then wrong', async () => {
    expect(await apply(`${patch}+four\n`)).toBe(`${AFTER}four\n`);
  });

  test('keeps a binary file at its end, with or without the last empty line, and is refused if that is damaged', async () => {
    const repo = Repo.create(FILES);
    const { mirror, base } = await prepare(repo.path);
    const patch = `${repo.patchFor({ 'a.txt': 'b\n', 'z.png': Buffer.from([0, 1]) })}`;
    for (const saved of [patch, patch.trimEnd()]) {
      const tree = await Snapshot.of(mirror, await applyHandPatch(mirror, base, Buffer.from(saved)));
      expect(await tree.read('z.png')).toEqual(Buffer.from([0, 1]));
    }
    const damaged = Buffer.from(patch.replace('literal 2\n', 'literal 2\n!'));
    await expect(applyHandPatch(mirror, base, damaged)).rejects.toThrow('binary');
  });

  test("keeps a file's own CRLF", async () => {
    expect(await apply(repo.patchFor({ 'dos.txt': 'a\r\nc\r\n' }), 'dos.txt')).toBe('a\r\nc\r\n');
  });

  test('is refused if it does not fit, is no patch, or leaves the tree', async () => {
    const creating = (path) =>
      `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+x\n`;
    await expect(apply(patch.replace('-two', '-2'))).rejects.toThrow(/does not apply.*a\.txt/);
    await expect(apply('hello')).rejects.toThrow(/No valid patches/);
    await expect(apply(creating('../x'))).rejects.toThrow(/invalid path/);
    await expect(apply(creating('.git/hooks/x'))).rejects.toThrow(/invalid path/);
  });
});
