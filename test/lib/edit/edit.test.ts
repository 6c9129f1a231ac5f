import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { editBlock } from '../../../examples/scripted-model.ts';
import { parseEdits } from '../../../lib/edit/blocks.ts';
import { applyReply } from './support.ts';

async function edited(content, search, replace) {
  const result = await applyReply({ 'a.py': content }, editBlock('a.py', search, replace));
  expect(result.problems).toBeUndefined();
  return result.changes.get('a.py').bytes;
}

async function refusal(files, reply) {
  const result = await applyReply(files, reply);
  expect(result).not.toHaveProperty('changes');
  return result.problems.join('\n');
}

describe('a file keeps its habits', () => {
  test.each([
    ['CRLF', 'a\r\nb\r\nc\r\n', 'a\r\nx\r\ny\r\nc\r\n'],
    ['CR alone', 'a\rb\rc\r', 'a\rx\ry\rc\r'],
    ['mixed line ends', 'a\nb\r\nc\n', 'a\nx\r\ny\r\nc\n'],
    ['a byte-order mark', '\ufeffb\nc\n', '\ufeffx\ny\nc\n'],
    ['no final newline', 'a\r\nb', 'a\r\nx\r\ny'],
  ])('%s', async (_name, before, after) => {
    expect(await edited(before, 'b', 'x\ny')).toEqual(Buffer.from(after));
  });

  test('no final newline, when lines are added after the last one or it is deleted', async () => {
    expect(`${await edited('a\nb', 'b', 'b\nc')}`).toBe('a\nb\nc');
    expect(`${await edited('a\nb', 'b', '')}`).toBe('a');
  });

  test.each([
    ['windows-1252', '# café €\nname = "déjà"\n', 'name = "déjà"', 'name = "voilà"'],
    [
      'shift_jis',
      '# これは日本語のコメントです。設定を読み込みます。\nname = "設定"\n',
      'name = "設定"',
      'name = "表示"',
    ],
    ['koi8-r', '# coding: koi8-r\nname = "да"\n', 'name = "да"', 'name = "нет"'],
    ['utf-16le', '\ufeff# café\r\nname = 1\r\n', 'name = 1', 'name = "日本"'],
    ['utf-16be', '\ufeff# café\nname = 1\n', 'name = 1', 'name = 2'],
  ])('%s', async (encoding, text, search, replace) => {
    const after = await edited(iconv.encode(text, encoding), search, replace);
    expect(after).toEqual(iconv.encode(text.replace(search, replace), encoding));
  });

  test.each([
    ['notes.md', '# Content-Transfer-Encoding: binary', 'utf-8'],
    ['notes.md', '# Choosing an encoding: latin1 or UTF-8', 'utf-8'],
    ['a.rb', '# encoding: binary', 'utf-8'],
    ['a.py', '# -*- coding: latin-1 -*-', 'latin1'],
    ['pom.xml', '<?xml version="1.0" encoding="ISO-8859-1"?>', 'latin1'],
  ])('%s, in ASCII so far and starting with %j, takes é in %s', async (path, head, encoding) => {
    const { changes } = await applyReply({ [path]: `${head}\ncafe\n` }, editBlock(path, 'cafe', 'café'));
    expect(changes.get(path).bytes).toEqual(iconv.encode(`${head}\ncafé\n`, encoding));
  });

  test('text that the encoding cannot hold is refused', async () => {
    const files = { 'a.py': iconv.encode('# café\nx = 1\n', 'latin1') };
    expect(await refusal(files, editBlock('a.py', 'x = 1', 'x = "日"'))).toContain('cannot hold "日"');
  });

  test('an executable stays executable, through a rename too', async () => {
    const files = { 'run.sh': { content: 'echo a\n', mode: '100755' } };
    const { changes } = await applyReply(
      files,
      `RENAME FILE: run.sh -> bin/run\n${editBlock('bin/run', 'echo a', 'echo b')}`,
    );
    expect(Object.fromEntries(changes)).toEqual({
      'run.sh': null,
      'bin/run': { mode: '100755', bytes: Buffer.from('echo b\n') },
    });
  });
});

describe('loose matching', () => {
  test.each([
    [
      'spaces for tabs',
      'if a:\n\tb()\n',
      'if a:\n    b()',
      'if a:\n    if c:\n        b()',
      'if a:\n\tif c:\n\t\tb()\n',
    ],
    ['two spaces for a tab', 'if a:\n\tb()\n', '  b()', '  if c:\n    b()', 'if a:\n\tif c:\n\t\tb()\n'],
    ['tabs for spaces', 'if a:\n    b()\n', '\tb()', '\tif c:\n\t\tb()', 'if a:\n    if c:\n        b()\n'],
    ['new lines with spaces in a file of tabs', 'a:\n\tb\nc:\n', 'c:', 'c:\n    d', 'a:\n\tb\nc:\n\td\n'],
    [
      'no indent',
      'def f():\n    a()\n    b()\n',
      'a()\nb()',
      'a()\nif c:\n    b()',
      'def f():\n    a()\n    if c:\n        b()\n',
    ],
    ['too much indent', 'a()\n', '        a()', '        if c:\n            a()', 'if c:\n    a()\n'],
    [
      'a step of two for four',
      'if a:\n    b()\n',
      'if a:\n  b()',
      'if a:\n  if c:\n    b()',
      'if a:\n    if c:\n        b()\n',
    ],
    ['trailing blanks, which stay on the context', 'a  \nb\n', 'a\nb ', 'a\nc', 'a  \nc\n'],
    ['curly quotes from the model', 'x = "a"\n', 'x = “a”', 'x = “b”', 'x = "b"\n'],
    ['curly quotes in the file', '# it’s\nx = 1\n', "# it's\nx = 1", "# it's\nx = 2", '# it’s\nx = 2\n'],
    ['blank lines at the edges', 'a\nb\nc\n', '\nb\n', '\nx\n', 'a\nx\nc\n'],
  ])('%s', async (_name, before, search, replace, after) => {
    expect(`${await edited(before, search, replace)}`).toBe(after);
  });

  test('an exact match wins over looser ones', async () => {
    expect(`${await edited('  x\n    x\n', '    x', '    y')}`).toBe('  x\n    y\n');
  });

  test.each([
    ['a similar line', 'total = price * count\n', 'total = price * amount'],
    ['the start of a line', 'timeout = 1.5\n', 'timeout = 1'],
    ['the end of a line', '# x = f(1)\nx = f(2)\n', 'x = f(1)'],
    ['part of a word', 'recount = 1\n', 'count = 1'],
    ['lines that are nested differently', 'if a:\n    b()\nc()\n', 'if a:\n    b()\n    c()'],
  ])('never %s', async (_name, content, search) => {
    expect(await refusal({ 'a.py': content }, editBlock('a.py', search, 'x'))).toContain(
      'is not in the file',
    );
  });
});

describe('refusals', () => {
  test('text that appears twice, with both places', async () => {
    const problem = await refusal({ 'a.py': 'one\nx\ntwo\nx\n' }, editBlock('a.py', 'x', 'y'));
    expect(problem).toContain('more than one place (lines 2, 4)');
  });

  test('text that stands nowhere, with the nearest real lines', async () => {
    const content = `${'pass\n'.repeat(50)}def total(price, count):\n${'pass\n'.repeat(50)}`;
    const problem = await refusal({ 'a.py': content }, editBlock('a.py', 'def total(price):', 'x'));
    expect(problem).toMatch(/nearest real lines are 49-53.*def total\(price, count\)/s);
  });

  test('one failing block stops all, and every problem is reported', async () => {
    const reply =
      editBlock('a.py', 'a', 'A') + editBlock('a.py', 'nope', 'x') + editBlock('lost/b.py', 'b', 'B');
    const problem = await refusal({ 'a.py': 'a\n', 'src/b.py': 'b\n' }, reply);
    expect(problem).toMatch(
      /a\.py: the SEARCH text is not.*lost\/b\.py: there is no such file\. Files with that name: src\/b\.py/s,
    );
  });

  test.each([
    ['no SEARCH marker', 'a.py\nb\n=======\nB\n>>>>>>> REPLACE'],
    ['no REPLACE marker', 'a.py\n<<<<<<< SEARCH\nb\n=======\nB'],
    ['no divider', 'a.py\n<<<<<<< SEARCH\nb\n>>>>>>> REPLACE'],
    ['two dividers', 'a.py\n<<<<<<< SEARCH\nb\n=======\nB\n=======\n>>>>>>> REPLACE'],
  ])('a block with %s stops the sound one before it', async (_name, broken) => {
    expect(await refusal({ 'a.py': 'a\nb\n' }, editBlock('a.py', 'a', 'A') + broken)).toMatch(
      /marker|=======/,
    );
  });

  const BODY = 'def f():\n    a()\n    b()\n    c()';
  test.each([
    '# ... rest of the function unchanged',
    '// ... existing code ...',
    '/* rest unchanged */',
    '# rest of the code remains the same',
    '<!-- existing content -->',
    '# other methods stay the same',
    '[... rest of file ...]',
    '# ... (keep the rest as is)',
    '// ...remaining cases',
    'pass  # rest unchanged',
    '"""... rest unchanged ..."""',
    'rest unchanged',
    '# Existing validation logic stays here',
    '# ...',
    '...',
  ])('%s in place of code', async (line) => {
    expect(
      await refusal({ 'a.py': `${BODY}\n` }, editBlock('a.py', BODY, `def f():\n    ${line}`)),
    ).toContain('stands in for code');
  });

  test.each([
    '# Keep the existing code path for old clients.',
    '# The rest of the bytes are padding.',
    '# Return the value unchanged.',
    '...rest',
    '...',
  ])('but not %s as a real line', async (line) => {
    expect(`${await edited(`${BODY}\n`, '    a()', `    a()\n    ${line}`)}`).toContain(line);
  });

  const TREE = {
    'a.py': 'a\n',
    'src/b.py': 'b\n',
    'logo.png': Buffer.from([0x89, 0x50, 0, 0x61]),
    'big.bin': 'version https://git-lfs.github.com/spec/v1\noid sha256:abc\n',
    link: { content: '/etc', mode: '120000' },
    vendor: { content: '', mode: '160000' },
  };
  test.each([
    [editBlock('a.py', '', 'new'), 'this one exists'],
    [editBlock('A.py', '', 'new'), 'a.py exists already'],
    [editBlock('src', '', 'new'), 'src/b.py exists already'],
    [editBlock('a.py/c.py', '', 'new'), 'is a file, not a folder'],
    [editBlock('../out.py', '', 'new'), 'through ..'],
    [editBlock('/etc/out.py', '', 'new'), 'relative'],
    [editBlock('.git/hooks/pre-push', '', 'new'), 'through .git'],
    [editBlock('src/.GIT/config', '', 'new'), 'through .git'],
    [editBlock('link/passwd', '', 'new'), 'symbolic link'],
    [editBlock('link', '/etc', '/root'), 'symbolic link'],
    [editBlock('vendor/lib.c', 'a', 'b'), 'inside the submodule vendor'],
    [editBlock('logo.png', 'a', 'b'), 'binary'],
    [editBlock('big.bin', 'oid sha256:abc', 'b'), 'LFS pointer'],
    ['RENAME FILE: a.py -> a.py', 'onto itself'],
    ['RENAME FILE: a.py -> src/b.py', 'exists already'],
    ['RENAME FILE: a.py -> ../a.py', 'through ..'],
    ['DELETE FILE: nope.py', 'no such file'],
    ['DELETE FILE: vendor', 'submodule'],
  ])('%j', async (reply, reason) => {
    expect(await refusal(TREE, reply)).toContain(reason);
  });
});

describe('text stays literal', () => {
  test('replacement patterns', async () => {
    expect(`${await edited('a\nf(x)\n', 'a', "$& $$ $1 $'")}`).toBe("$& $$ $1 $'\nf(x)\n");
    expect(`${await edited('f(x, y)\n', 'f(x, y)', 'f($&, $$)')}`).toBe('f($&, $$)\n');
  });

  test('code fences', async () => {
    expect(`${await edited('```js\na\n```\n', '```js\na\n```', '````js\nb\n````')}`).toBe(
      '````js\nb\n````\n',
    );
  });

  test('a heading that is underlined like the divider', async () => {
    const after = await edited('Install\n=======\nold\n', 'Install\n=======\nold', 'Install\n=======\nnew');
    expect(`${after}`).toBe('Install\n=======\nnew\n');
  });

  test('such a heading with a miss below it is not cut short', async () => {
    const reply = editBlock('a.py', 'Install\n=======\nwrong', 'Install\n=======\nnew');
    expect(await refusal({ 'a.py': 'Install\n=======\nold\n' }, reply)).toContain('is not in the file');
  });

  test('a new file with such a heading', async () => {
    const { changes } = await applyReply({}, editBlock('a.rst', '', 'Install\n=======\ntext'));
    expect(`${changes.get('a.rst').bytes}`).toBe('Install\n=======\ntext\n');
  });

  test('a whole block inside a block', async () => {
    const inner = (word) => `<<<<<<< SEARCH\n${word}\n=======\nb\n>>>>>>> REPLACE`;
    expect(`${await edited(`${inner('a')}\n`, inner('a'), inner('z'))}`).toBe(`${inner('z')}\n`);
  });

  test('a lone marker inside longer markers', async () => {
    const reply = 'a.py\n<<<<<<<<<<<< SEARCH\n>>>>>>> REPLACE\n============\n=======\n>>>>>>>>>>>> REPLACE';
    const { changes } = await applyReply({ 'a.py': 'a\n>>>>>>> REPLACE\n' }, reply);
    expect(`${changes.get('a.py').bytes}`).toBe('a\n=======\n');
  });
});

describe('finding the path', () => {
  const BLOCK = '<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE';
  test.each([
    `src/a.py\n${BLOCK}`,
    `**src/a.py**\n\n\`\`\`python\n${BLOCK}\n\`\`\``,
    `### File: \`./src/a.py\`\n\`\`\`\n${BLOCK}\n\`\`\``,
    `\`\`\`python\nsrc/a.py\n${BLOCK}\n\`\`\``,
    `\`\`\`python:src/a.py\n${BLOCK}\n\`\`\``,
    `src/a.py\n<source>python\n${BLOCK}\n</source>`,
    `Change this in \`src/a.py\`:\n\`\`\`\n${BLOCK}\n\`\`\``,
    `src/a.py\n${BLOCK}`.replaceAll('\n', '\r\n'),
    `src/a.py\n${BLOCK}`.replace(/^/gm, '   '),
  ])('%j', (reply) => {
    expect(parseEdits(reply).edits).toEqual([
      { kind: 'block', path: 'src/a.py', splits: [{ search: ['a'], replace: ['b'] }] },
    ]);
  });

  test('a block with no path of its own stays in the last file', () => {
    const { edits, prose } = parseEdits(`Two edits.\n\nsrc/a.py\n${BLOCK}\n\nAnd also:\n${BLOCK}`);
    expect(edits.map(({ path }) => path)).toEqual(['src/a.py', 'src/a.py']);
    expect(prose).toBe('Two edits.\n\nAnd also:');
  });

  test('exact text of some length is found in the one other file that the reply edits', async () => {
    const files = { 'a.py': 'top\none\ntwo\nthree\n', 'b.py': 'other\n' };
    const first = editBlock('a.py', 'top', 'TOP');
    const { changes } = await applyReply(files, first + editBlock('b.py', 'one\ntwo\nthree', 'all'));
    expect(Object.fromEntries(changes)).toEqual({
      'a.py': { mode: '100644', bytes: Buffer.from('TOP\nall\n') },
    });
    expect(await refusal(files, first + editBlock('b.py', 'one', 'ONE'))).toContain(
      'b.py: the SEARCH text is not',
    );
  });
});

test.each([
  ['Makefile:', ['Makefile']],
  ['Now in `b.py`:', ['b.py']],
  ['Create the file tests/test_a.py:', ['tests/test_a.py']],
  ['tests/t.py (new file)', ['tests/t.py']],
  ['My notes.md', ['My notes.md']],
  ['Then use os.path here:', ['a.py']],
  ['As in a.py, so in b.py:', []],
])('a block under the heading "%s" goes to %j', (heading, paths) => {
  const isKnown = (path) => ['a.py', 'b.py', 'Makefile', 'My notes.md'].includes(path);
  const { edits, problems } = parseEdits(editBlock('a.py', 'x', 'y') + editBlock(heading, 'x', 'y'), isKnown);
  expect(edits.slice(1).map(({ path }) => path)).toEqual(paths);
  expect(problems).toHaveLength(1 - paths.length);
});
