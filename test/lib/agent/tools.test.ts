import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { PAPER_TOOLS, useTool } from '../../../lib/agent/tools/index.ts';
import { removeAgentWorkspaces, runInAgentWorkspace } from '../../../lib/environment/agent/shell.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { openContext } from '../../support/checks.ts';
import { scratchFolder, testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

let context;
beforeAll(async () => {
  const repo = Repo.create({
    'long.txt': Array.from({ length: 250 }, (_, index) => `row ${index + 1}\n`).join(''),
    'src/a.py': 'def f(x):\r\n    y = x + 1\r\n    return y + 1',
    'src/keep.txt': 'one\r\ntwo\r\n',
    '.gitattributes': '* text=auto eol=crlf\n',
    '.gitignore': 'build/\n',
  });
  repo.git(
    'update-index',
    '--cacheinfo',
    `100644,${repo.git('hash-object', '-w', '--no-filters', 'src/a.py')},src/a.py`,
  );
  repo.git('commit', '--message', 'With CRLF');
  context = await openContext(testSettings({ HULA_SANDBOX: 'none' }), repo);
});
afterAll(() => removeAgentWorkspaces(context.settings.home));

async function use(name, input, tree = context.base.treeish) {
  const { mirror } = context;
  const sandbox = {
    shell: (tree, command, timeout) => runInAgentWorkspace(context, { tree, command, timeout }),
  };
  const seen = await useTool(
    PAPER_TOOLS.find((tool) => tool.name === name),
    input,
    { mirror, files: await Snapshot.of(mirror, tree), sandbox, room: 100_000 },
  );
  return { ...seen, files: seen.tree && (await Snapshot.of(mirror, seen.tree)) };
}

// The paper's tools. They share their code with those in tools-agent.test.ts.
test.each([
  [
    'view',
    { path: './long.txt', line: '120' },
    /^long.txt, lines 120-219 of 250:\n120\trow 120\n.*219\trow 219\n\(For more, view from line 220.\)$/s,
  ],
  ['view', { path: '/workspace/repo/src/', line: null }, /1\ta.py\n2\tkeep.txt$/],
  ['view', { path: 'a.py' }, /^Refused: .*src\/a.py/],
  ['view', { path: '../secret' }, /^Refused: .*must not go through \.\./],
  ['view', {}, /^Refused: Wrong arguments. path/],
  ['search', { text: 'y + 1' }, /^src\/a.py:3: return y \+ 1$/],
  ['search', { text: 'row' }, /^250 lines in 1 file match, .*long.txt \(250\)$/s],
  ['search', { text: '^row 25.$', regex: true, path: '*.txt' }, /^long.txt:250: row 250$/],
  ['search', { text: '--nothing' }, /^No line matches/],
  ['search', { text: '(', regex: true }, /^Refused: The search failed/],
  ['find', { name: '*.PY' }, /^src\/a.py$/],
  ['find', { name: 'src/**/*.{py,js}' }, /^src\/a.py$/],
  ['search', { text: 'a', path: 'a\0' }, /^Refused: .*NUL/],
  ['find', { name: 'keep' }, /^src\/keep.txt$/],
  ['edit', { path: 'src/a.py', old_text: '+ 1', new_text: '+ 2' }, /^Refused: .*more than one place/],
  [
    'edit',
    { path: 'src/a.py', old_text: 'x + 1', new_text: '(x + 1' },
    /^Refused: It would add a syntax error.*as it was/,
  ],
  [
    'edit',
    { path: 'src/a.py', old_text: 'y = x + 1', new_text: 'y = x\n      y += 1' },
    /^Refused: .*unexpected indentation/,
  ],
  ['create', { path: 'src/a.py', content: '' }, /^Refused: src\/a.py exists/],
  ['create', { path: '.git/hooks/x', content: '' }, /^Refused: .*\.git/],
  ['shell', { command: 'sleep 60', seconds: 1 }, /^The command was stopped after 1s/],
])('%s %j', async (name, input, expected) => {
  expect((await use(name, input)).text).toMatch(expected);
});

test('an edit within a line changes only those bytes', async () => {
  const { files, text } = await use('edit', {
    path: 'src/a.py',
    old_text: 'x + 1',
    new_text: "x + len('$&')",
  });
  expect(`${await files.read('src/a.py')}`).toBe("def f(x):\r\n    y = x + len('$&')\r\n    return y + 1");
  expect(text).toContain("2\t    y = x + len('$&')");
});

describe('the shell', () => {
  test('keeps bytes and modes as it left them, and nothing that git ignores or that is too large', async () => {
    const command =
      'touch src/*; rm long.txt; printf "a\\r\\n" > new.sh; chmod +x new.sh; mkdir build; touch build/out; head -c 6000000 /dev/zero > big; git init -q nested';
    const { files, text } = await use('shell', { command });
    expect(text).toContain('Files that it changed: delete long.txt; create new.sh\n');
    expect(text).toMatch(/Not kept: big: it is larger than 5 MiB; nested\/: it is a repository/);
    expect([files.entries.get('new.sh').mode, `${await files.read('new.sh')}`]).toEqual(['100755', 'a\r\n']);
    expect((await use('shell', { command: 'ls; git status --short' }, files.treeish)).text).toMatch(
      /\nnew.sh\nsrc\n D long.txt\n\?\? new.sh$/,
    );
  });

  test("neither a link nor the checkout's own git settings lead our git astray", async () => {
    const outside = scratchFolder({ 'a.py': 'outside' });
    const command = `git config core.fsmonitor 'touch ${outside}/ran'; rm -r src; ln -s ${outside} src`;
    const { files } = await use('shell', { command });
    expect([...files.entries.keys()].filter((path) => path.startsWith('src'))).toEqual(['src']);
    expect((await use('shell', { command: `head -c 3 src/a.py; echo; cat ${outside}/*` })).text).toMatch(
      /\ndef\noutside$/,
    );
    expect(readdirSync(outside)).toEqual(['a.py']);
  });
});
