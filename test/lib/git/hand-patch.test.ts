import { spawnSync } from 'node:child_process';
import iconv from 'iconv-lite';
import { beforeAll, describe, expect, test } from 'vitest';
import { applyHandPatch } from '../../../lib/git/hand-patch.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { scratchFolder } from '../../support/files.ts';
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
    await expect(apply('hello')).rejects.toThrow(/holds no diff/);
    await expect(apply(creating('../x'))).rejects.toThrow(/invalid path/);
    await expect(apply(creating('.git/hooks/x'))).rejects.toThrow(/invalid path/);
  });
});

describe('a change to several files', () => {
  const LINES = 'a\nb\n\nc\nd\ne\nf\ng\nh\n\n';
  const BEFORE = { 'c.js': LINES, 'src/c.js': LINES, 'src/d.js': 'd\n', 'src/logo.png': Buffer.from([0, 1]) };
  const CHANGE = { 'src/c.js': LINES.replace('b\n', 'b\nadded\n'), 'src/new.js': 'one\ntwo\nthree\n' };
  let repo;
  let base;
  let mirror;
  let wanted;
  let plain;
  const apply = (patch) => applyHandPatch(mirror, base, Buffer.from(patch));
  const read = async (patch, path) => `${await (await Snapshot.of(mirror, await apply(patch))).read(path)}`;
  const diff = (...flags) => `${repo.bytes('diff', ...flags, base, 'HEAD')}`;
  const configured = (setting) => repo.bytes('-c', setting, 'diff', base, 'HEAD');
  /** The output of a git command on another change to the base. */
  function outputFor(change, ...args) {
    const other = new Repo(scratchFolder());
    other.git('clone', repo.path, '.');
    other.git('reset', '--hard', base);
    if (typeof change === 'function') change(other);
    else other.commit(change);
    return { patch: `${other.bytes(...args)}`, tree: other.git('rev-parse', 'HEAD^{tree}') };
  }
  function unixDiff(...args) {
    const sides = Object.entries({ old: BEFORE, new: { ...BEFORE, ...CHANGE } }).flatMap(([side, files]) =>
      Object.entries(files).map(([path, content]) => [`${side}/${path}`, content]),
    );
    return `${spawnSync('diff', args, { cwd: scratchFolder(Object.fromEntries(sides)) }).stdout}`;
  }

  beforeAll(async () => {
    repo = Repo.create(BEFORE);
    ({ mirror, base } = await prepare(repo.path));
    repo.commit({ 'src/c.js': CHANGE['src/c.js'], 'src/new.js': 'one\n' });
    repo.commit(CHANGE);
    wanted = repo.git('rev-parse', 'HEAD^{tree}');
    plain = diff();
  });

  test.each([
    ['diff.noprefix', () => configured('diff.noprefix=true')],
    ['diff.mnemonicPrefix', () => repo.bytes('-c', 'diff.mnemonicPrefix=true', 'diff', base)],
    ['diff.suppressBlankEmpty', () => configured('diff.suppressBlankEmpty=true')],
    ['other prefixes', () => diff('--src-prefix=old/', '--dst-prefix=new/')],
    ['-U0', () => diff('-U0')],
    ['--stat --patch', () => diff('--stat', '--summary', '--patch')],
    ['format-patch of two commits', () => repo.bytes('format-patch', '--stdout', `--base=${base}`, base)],
    ['git show of two commits', () => repo.bytes('show', 'HEAD~', 'HEAD')],
    ['diff -ruN', () => unixDiff('-ruN', 'old', 'new')],
    ['no git header or prefix', () => diff('--no-prefix').replace(/^(diff|index|new file) .*\n/gm, '')],
    ['no git header', () => plain.replace(/^(diff|index|new file) .*\n/gm, '')],
    ['trailing blanks stripped', () => plain.replace(/ +$/gm, '')],
    ['its last line end stripped', () => plain.trimEnd()],
    ['a code fence and words around it', () => `Try this:\n\`\`\`diff\n${plain}\`\`\`\nThanks\n`],
  ])('lands exactly with %s', async (_name, make) => {
    expect(await apply(make())).toBe(wanted);
  });

  test.each([
    ['is cut off in mid-line', () => plain.slice(0, -3), /^line 20: .*cut off/],
    ['is cut off after a line', () => plain.replace('+three\n', ''), /^line 17: .*cut off.*@@ -0,0 \+1,2 @@/],
    ['is cut off in its context', () => plain.slice(0, plain.indexOf(' c\n')), /^line 5: .*cut off/],
    ['is cut off in a header', () => plain.slice(0, plain.indexOf('--- /dev')), /^line 12: .*no @@/],
    ['has an added line with no +', () => plain.replace('+two', 'two'), /^line 19: .*start with \+/],
    ['has a last line with no +', () => `${plain}four\n`, /^line 21: .*start with \+/],
    ['has an indented line with no +', () => plain.replace('+two', '  two'), /^line 19: .*start with \+/],
    ['has a new file with no @@', () => plain.replace('@@ -0,0 +1,3 @@\n', ''), /^line 17: .*@@/],
    ['has a hunk with no file', () => plain.slice(plain.indexOf('@@')), /^line 1: .*names its file/],
    ['has other context', () => plain.replace(' c\n', ' x\n'), /^line 5: does not apply.*src\/c\.js/],
    [
      'adds a line after the end of a file',
      () => `${plain}\\ No newline at end of file\n+four\n`,
      /^line 22: .*No newline/,
    ],
    ['is coloured', () => diff('--color=always'), /^line 1: .*--no-color/],
    ['is empty', () => '', /^is empty/],
    ['is a word diff', () => diff('--word-diff'), /^line \d+: .*--word-diff/],
    ['is only --stat', () => diff('--stat'), /holds no diff/],
    ['only names a new file', () => unixDiff('-ru', 'old', 'new'), /^line 11: .*diff -N/],
    [
      'only names an image',
      () => outputFor({ ...CHANGE, 'src/logo.png': Buffer.from([0, 2]) }, 'diff', base).patch,
      /^line 14: .*git diff --binary/,
    ],
    [
      'is relative to a folder',
      () => outputFor({ 'src/d.js': 'e\n' }, 'diff', '--relative=src', base).patch,
      /^line 1: .*src\/d\.js.*--no-relative/,
    ],
    [
      'has no context and is for another version',
      () => diff('-U0').replace(/index \w+/, 'index 1234567'),
      /^line 5: .*no context/,
    ],
    [
      'was garbled by PowerShell',
      () => {
        const { patch } = outputFor({ 'src/d.js': 'é\n' }, 'diff', base);
        return iconv.encode(iconv.decode(Buffer.from(patch), 'cp437'), 'utf-16le', { addBOM: true });
      },
      /^line 1: .*--output/,
    ],
  ])('is refused with the line and the cause if it %s', async (_name, make, message) => {
    await expect(apply(make())).rejects.toThrow(message);
  });

  test('lines that were added, changed or removed by hand land as written', async () => {
    expect(await read(plain.replace('+added', '+1\n+2'), 'src/c.js')).toBe(LINES.replace('b\n', 'b\n1\n2\n'));
    expect(await read(plain.replace('+added\n', ''), 'src/c.js')).toBe(LINES);
    expect(await read(plain.replace('+two', '+2'), 'src/new.js')).toBe('one\n2\nthree\n');
    const last = outputFor({ 'c.js': LINES.replace('b\n', 'b\n1\n2\n') }, 'diff', base).patch;
    expect(await read(last.replace('+1\n', ''), 'c.js')).toBe(LINES.replace('b\n', 'b\n2\n'));
  });

  test('blank context that was trimmed off its end is not taken for a cut', async () => {
    const { patch, tree } = outputFor({ 'c.js': LINES.replace('g', 'G') }, 'diff', base);
    expect(await apply(patch.trimEnd())).toBe(tree);
  });

  test('an image is deleted without --binary', async () => {
    const remove = (other) => [other.git('rm', 'src/logo.png'), other.commit({})];
    const { patch, tree } = outputFor(remove, 'diff', base);
    expect(await apply(patch)).toBe(tree);
  });

  test('a diff against a backup copy changes the file that it names', async () => {
    const patch = '--- src/c.js.orig\n+++ src/c.js\n@@ -1,2 +1,2 @@\n-a\n+A\n b\n';
    expect([await read(patch, 'src/c.js'), await read(patch, 'c.js')]).toEqual([`A${LINES.slice(1)}`, LINES]);
  });
});
