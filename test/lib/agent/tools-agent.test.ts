import { chmodSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { FILE_TOOLS, SANDBOX_TOOLS, useTool } from '../../../lib/agent/tools/index.ts';
import { removeAgentWorkspaces, runInAgentWorkspace } from '../../../lib/environment/agent/shell.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { openStore } from '../../../lib/store/store.ts';
import { openContext } from '../../support/checks.ts';
import { scratchFolder, testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

const SECRET = 'sk-a-secret-of-the-operator';
const rows = (count) => Array.from({ length: count }, (_, index) => `row ${index + 1}\n`).join('');
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

let context, store, sandboxId, first, later;
beforeAll(async () => {
  const repo = Repo.create({
    'long.txt': rows(250),
    'wide.txt': `${'é'.repeat(3_000)} needle ${'b'.repeat(3_000)}END\n`,
    'src/a.js': 'export const price = 10;\r\n\r\nexport const Total = price * 2;\r\n',
    'src/deep/b.ts': 'if (a) {\n\tgo(price);\n}\nif (b) {\n\t\tgo(price);\n}\n',
    'app/(shop)/[id]/page.tsx': 'export default price;\n',
    'docs/prices.md': 'The price.\n',
    'package-lock.json': '{"price": 1}\n',
    'run.sh': utf16('one\r\ntwo\nthree'),
    'legacy.py': Buffer.from('# coding: latin-1\nname = "caf\xe9"\n', 'latin1'),
    'data.bin': Buffer.from([1, 0, 2]),
    '.gitignore': 'node_modules/\n',
  });
  first = repo.git('rev-parse', 'HEAD');
  chmodSync(`${repo.path}/run.sh`, 0o755);
  repo.commit({ 'docs/prices.md': 'The price.\nWith tax.\n' });
  repo.git('commit', '--amend', '--message', 'Mention tax');
  repo.git('checkout', '-b', 'future');
  later = repo.commit({ 'docs/prices.md': 'The fix.\n' });
  repo.git('checkout', 'main');

  const settings = testSettings({ HULA_SANDBOX: 'none', OPENAI_API_KEY: SECRET });
  [context, store] = await Promise.all([openContext(settings, repo), openStore(settings)]);
  await use('shell', {
    command:
      'mkdir -p node_modules/.store/dep/dist; ln -s .store/dep node_modules/dep; cd node_modules/dep/dist; ' +
      'echo "load(\'file:///x\')" | tee index.js > index.js.map',
  });
});
afterAll(async () => {
  await removeAgentWorkspaces(context.settings.home);
  await store.close();
});

const sandbox = {
  async shell(tree, command, timeout) {
    const result = await runInAgentWorkspace(context, { tree, command, timeout, sandboxId });
    sandboxId = result.sandboxId;
    return result;
  },
};

async function use(name, input, overrides = {}) {
  const { mirror, base, settings } = context;
  const seen = await useTool(
    [...FILE_TOOLS, ...SANDBOX_TOOLS].find((tool) => tool.name === name),
    input,
    {
      ...{ mirror, files: base, baseCommit: base.treeish, home: settings.home },
      ...{ blobs: store.blobs, room: 50_000, sandbox, ...overrides },
    },
  );
  return { ...seen, files: seen.tree && (await Snapshot.of(mirror, seen.tree)) };
}

test.each([
  ['view', { path: 'long.txt' }, /^long.txt, lines 1-250 of 250:\n.*\n250\trow 250$/s],
  ['view', { path: 'long.txt', line: 2, last_line: 3 }, /:\n2\trow 2\n3\trow 3$/],
  ['view', { path: 'wide.txt', column: 6_000 }, /\n1\t…b{9}END$/],
  ['view', { path: 'node_modules/dep/dist/index.js' }, /\n1\tload\('file:\/\/\/x'\)$/],
  ['view', { path: 'node_modules/dep' }, /\n1\tdist\/$/],
  ['view', { path: 'a.js' }, /^Refused: there is no such file.*src\/a.js/],
  ['view', { path: "$(echo long.txt)'" }, /^Refused: there is no such file/],
  ['search', { text: 'needle' }, /^wide.txt:1: \[column 2902\] …é{99} needle b+…$/],
  ['search', { text: 'É NEEDLE', ignore_case: 'true', files_only: true }, /:\nwide.txt \(1\)$/],
  ['search', { text: String.raw`\bprice\s=\s\d+;$|nothing`, regex: true }, /^src\/a.js:1: export.*10;$/],
  ['search', { text: 'Total|Sum' }, /^src\/a.js:3: .*\n.*read as a regular expression/],
  ['search', { text: 'Total|Sum', regex: false }, /^No line matches/],
  [
    'search',
    { text: 'go(', context: 1 },
    /^src\/deep\/b.ts:\n1- if \(a\) {\n2: \tgo.*\n3- }\n4- .*\n5: .*\n6- }$/,
  ],
  [
    'search',
    { text: 'price' },
    /b.ts:5: .*\ndocs\/prices.md:1: .*\n\(Generated .*: package-lock.json \(1\).\)$/,
  ],
  ['search', { text: 'price', path: 'package-lock.json' }, /^package-lock.json:1: /],
  ['search', { text: '= 10', path: 'src/**/*.{js,ts}' }, /^src\/a.js:1: /],
  ['search', { text: 'price', path: 'app/(shop)/[id]' }, /^app\/\(shop\)\/\[id\]\/page.tsx:1: [^\n]*$/],
  ['search', { text: 'price', path: '*.{js,tsx,md}', exclude: '{src,app}' }, /^docs\/prices.md:1: [^\n]*$/],
  ['search', { text: 'go(', after: 1 }, /^src\/deep\/b.ts:\n2: .*\n3- }\n--\n5: .*\n6- }$/],
  ['search', { text: 'price', path: '*.rb' }, /^Refused: No file of the repository matches/],
  ['search', { text: 'row' }, /:200: row 200\n250 lines in 1 file match.* skip to 200.*\nlong.txt \(50\)$/],
  ['search', { text: 'row', skip: 248 }, /^long.txt:249: row 249\nlong.txt:250: row 250$/],
  [
    'search',
    { text: 'load', path: 'node_modules/dep' },
    /^node_modules\/dep\/dist\/index.js:1: load.*\n.*js.map \(1\)/,
  ],
  [
    'search',
    { text: 'load', path: 'node_modules/dep/dist/index.js' },
    /^node_modules\/dep\/dist\/index.js:1: /,
  ],
  ['search', { text: 'load', path: 'node_modules/none' }, /^Refused: There is no file or folder/],
  ['find', { name: '*.{js,ts}' }, /^src\/a.js\nsrc\/deep\/b.ts$/],
  ['find', { name: 'node_modules/dep/**/*.js' }, /^node_modules\/dep\/dist\/index.js$/],
  ['edit', { path: 'src/a.js', old_text: 'price', new_text: 'cost' }, /^Refused: .*lines 1, 3.*replace_all/],
  [
    'edit',
    { path: 'src/a.js', old_text: 'cost', new_text: 'x', replace_all: true },
    /^Refused: .*not in the file/,
  ],
  [
    'edit',
    { path: 'legacy.py', old_text: 'caf', new_text: '茶', replace_all: true },
    /^Refused: .*cannot hold/,
  ],
  ['create', { path: 'long.txt', content: 'x' }, /^Refused: long.txt exists/],
  ['create', { path: 'data.bin', content: 'x', overwrite: true }, /^Refused: .*binary/],
  [
    'create',
    { path: 'src/a.js', content: '// ... rest unchanged', overwrite: true },
    /^Refused: .*stands in/,
  ],
  ['move', { path: 'src', to: 'src/deep/src' }, /^Refused: .*into itself/],
  ['move', { path: 'src', to: 'docs' }, /^Refused: .*exists already/],
  ['move', { path: 'src/a.js', to: 'long.txt' }, /^Refused: .*exists already/],
  ['move', { path: 'src', to: '.git/hooks' }, /^Refused: .*\.git/],
  ['move', { path: 'src', to: '../src' }, /^Refused: .*\.\./],
  ['delete', { path: '.' }, /^Refused: the path is empty/],
  ['rank', { query: 'The total is twice the price' }, /^src\/a.js/],
  [
    'log',
    {},
    /^\w{10} [\d-]{10} tester: Mention tax\n {2}docs\/prices.md, run.sh\n\w{10} .*: Change\n {2}.+ and 3 more$/,
  ],
  ['log', { path: 'long.txt' }, /^[^\n]*: Change\n.*docs\/prices.md.*$/],
  ['log', { limit: 1 }, /^[^\n]*: Mention tax\n.*\n\(For older ones, set skip to 1.\)$/],
  ['log', { skip: 1 }, /^[^\n]*: Change\n.*$/],
  ['log', { text: 'TAX' }, /^[^\n]*: Mention tax\n {2}docs\/prices.md, run.sh$/],
  ['log', { diff_text: 'The fix' }, /^No commit matches/],
  ['log', { commit: 'HEAD', path: 'docs' }, /Mention tax.*\n\+With tax.$/s],
  ['log', { commit: '--all' }, /^Refused: The history of the base has no commit/],
  [
    'blame',
    { path: 'docs/prices.md' },
    /^\w{10} [\d-]{10} tester: Change\n1\tThe price.\n.*: Mention tax\n2\tWith tax.$/,
  ],
  ['blame', { path: 'docs/prices.md', line: 3 }, /^Refused: There are no such lines/],
  ['shell', { command: 'yes | head -1 && echo on' }, /^The command ended with code 0.\ny\non$/],
  ['shell', { command: 'yes | head -1' }, /^The command ended with code 0.\ny$/],
  ['shell', { command: '(exit 3) | tail' }, /^The command ended with code 3.\n.*codes 3 0/],
  ['shell', { command: 'false | true; exit 0' }, /^The command ended with code 0. It printed nothing.$/],
  ['shell', { command: 'set -eux; exit 4' }, /^The command ended with code 4.\n\+ exit 4$/],
  ['shell', { command: 'kill -9 $$' }, /^The command ended with code 137 \(SIGKILL\)/],
])('%s %j', async (name, input, expected) => {
  expect((await use(name, input)).text).toMatch(expected);
});

test('the log shows no commit that came after the base', async () => {
  expect(await context.mirror.hasObject(later)).toBe(true);
  for (const commit of [later, 'future']) expect((await use('log', { commit })).isRefused).toBe(true);
  expect((await use('log', { commit: first.slice(0, 7) })).text).toContain('+The price.');
});

test('only the sandbox reads a file outside the tree', async () => {
  const path = `${scratchFolder({ 'a.py': 'outside\n' })}/a.py`;
  expect((await use('view', { path })).text).toMatch(/\n1\toutside$/);
  expect((await use('view', { path }, { sandbox: undefined })).text).toMatch(/^Refused: .*must be relative/);
});

describe('a result that is too long', () => {
  test.each([
    ['view', { path: 'long.txt' }, /For more, view from line \d+/],
    ['view', { path: 'wide.txt' }, /view line 1 from column \d+/],
    ['search', { text: 'row', context: 2 }, /set skip to \d+/],
    ['blame', { path: 'long.txt' }, /blame from line \d+/],
    ['log', { commit: 'HEAD~1' }, /view output:\w+ from line \d+/],
    ['shell', { command: 'seq 9999' }, /view or search the path output:/],
  ])('from %s %j fits, and says how to get the rest', async (name, input, hint) => {
    const { text } = await use(name, input, { room: 1_000 });
    expect(text).toMatch(hint);
    expect(text.length).toBeLessThanOrEqual(1_000);
  });

  test('can be read and searched with no sandbox, and holds no secret', async () => {
    const { text } = await use('shell', { command: `seq 20000; echo key ${SECRET}; seq 20000` });
    const [, before, from, to, path, after] =
      /(\d+)\n\[… lines (\d+)-(\d+) cut.* (output:\w+) …\]\n(\d+)/.exec(text);
    expect([Number(from), Number(to)]).toEqual([Number(before) + 1, 20_000 + Number(after)]);
    const elsewhere = { sandbox: undefined };
    expect((await use('search', { text: 'key', path }, elsewhere)).text).toBe('output:20001: key [secret]');
    expect((await use('view', { path, line: 20_001 }, elsewhere)).text).toContain('\n20001\tkey [secret]\n');
    const other = `output:${await store.blobs.put('of another task')}`;
    expect((await use('view', { path: other })).text).toMatch(/^Refused: No saved output/);
  });
});

test.each([
  [
    'edit',
    { path: 'src/a.js', old_text: 'price', new_text: '$&', replace_all: true },
    'export const $& = 10;\r\n\r\nexport const Total = $& * 2;\r\n',
  ],
  [
    'edit',
    { path: 'src/a.js', old_text: ';\n', new_text: ';\n// x\n', replace_all: true },
    'export const price = 10;\r\n// x\r\n\r\nexport const Total = price * 2;\r\n// x\r\n',
  ],
  [
    'edit',
    { path: 'src/deep/b.ts', old_text: '    go(price);', new_text: '    stop();', replace_all: true },
    'if (a) {\n\tstop();\n}\nif (b) {\n\t\tstop();\n}\n',
  ],
  [
    'edit',
    { path: 'legacy.py', old_text: 'name', new_text: 'année', replace_all: true },
    Buffer.from('# coding: latin-1\nann\xe9e = "caf\xe9"\n', 'latin1'),
  ],
  [
    'create',
    { path: 'run.sh', content: 'one\nnew\ntwo\nend\n', overwrite: true },
    utf16('one\r\nnew\ntwo\nend'),
  ],
])('%s %j changes no other byte, nor the mode', async (name, input, expected) => {
  const { files } = await use(name, input);
  expect(await files.read(input.path)).toEqual(Buffer.from(expected));
  expect(files.entries.get(input.path).mode).toBe(context.base.entries.get(input.path).mode);
});

test('an edit that seems to break the syntax is made, with a warning', async () => {
  const { text, files } = await use('edit', { path: 'src/a.js', old_text: '10', new_text: '(10' });
  expect(text).toMatch(/^Edited. It seems to have added a syntax error at line 1/);
  expect(await files.readText('src/a.js')).toContain('(10');
});

test('files and folders move with their bytes and modes, and are deleted', async () => {
  const before = context.base.entries;
  let { files } = await use('move', { path: 'src', to: 'Src' });
  ({ files } = await use('move', { path: 'run.sh', to: 'bin/run' }, { files }));
  ({ files } = await use('delete', { path: 'app' }, { files }));
  ({ files } = await use('delete', { path: 'data.bin' }, { files }));
  expect(files.entries.get('bin/run')).toMatchObject({ mode: '100755', oid: before.get('run.sh').oid });
  expect(files.entries.get('Src/deep/b.ts').oid).toBe(before.get('src/deep/b.ts').oid);
  expect([...before.keys()].filter((path) => !files.entries.has(path))).toEqual([
    'app/(shop)/[id]/page.tsx',
    'data.bin',
    'run.sh',
    'src/a.js',
    'src/deep/b.ts',
  ]);
});
