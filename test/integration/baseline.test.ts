import { describe, expect, test } from 'vitest';
import { onlyWhereTouched } from '../../lib/checks/touched-lines.ts';
import { checkChange } from '../support/checks.ts';
import { testSettings } from '../support/files.ts';
import { Repo } from '../support/repo.ts';

const unsandboxed = () => testSettings({ HULA_SANDBOX: 'none' });
const withConfig = (config, files) => Repo.create({ ...files, '.hula.yml': JSON.stringify(config) });

describe('blame', () => {
  const error = (line) => `echo "old.js:${line}: error"; `;
  const FILES = { 'old.js': 'a\nb\nc\n', 'new.js': 'n\n' };

  test.each([
    ['an old error, on another line', `${error(1)}exit 1`, `${error(3)}exit 1`, 'passed', 'Nothing new', []],
    [
      'a new error beside an old one',
      `${error(1)}exit 1`,
      `echo "new.js:1: error"; ${error(1)}exit 1`,
      'failed',
      '1 new finding, beside 1',
      [['new.js', 1]],
    ],
    [
      'one more of the same error',
      `${error(3)}exit 1`,
      `${error(1)}${error(3)}exit 1`,
      'failed',
      '1 new finding',
      [['old.js', 1]],
    ],
    [
      'an old failure in no known format',
      'echo "error 17"; exit 1',
      'echo "error 18"; exit 1',
      'skipped',
      'nothing new',
      [],
    ],
    [
      'a crash in place of an old error',
      `${error(1)}exit 1`,
      'echo "TypeError"; exit 2',
      'failed',
      'differently',
      [[null, null]],
    ],
    [
      'another test than the old one',
      'echo "not ok 1 - case 1"; exit 1',
      'echo "not ok 2 - case 2"; exit 1',
      'failed',
      '1 new',
      [[null, null]],
    ],
    [
      'a second test of the same name',
      'echo "not ok 1 - works"; exit 1',
      'echo "not ok 1 - works"; echo "not ok 1 - works"; exit 1',
      'failed',
      '1 new',
      [[null, null]],
    ],
    [
      'an old error that ends the run early',
      'echo "--- FAIL: TestA"; echo "panic: no"; exit 1',
      'echo "--- FAIL: TestA"; echo "panic: no"; exit 2',
      'skipped',
      'nothing new',
      [],
    ],
    [
      'an old failure that prints a random name',
      'echo "error in $(mktemp -u)"; exit 1',
      'echo "error in $(mktemp -u)"; exit 2',
      'skipped',
      'nothing new',
      [],
    ],
    ['a mistyped program', 'true', 'ecoh', 'failed', 'It runs on the base', []],
    ['a program that the base lacks too', 'no-such-tool', 'no-such-tool # again', 'skipped', 'missing', []],
    ['a broken set-up', 'true', 'exit 4', 'failed', 'Set-up failed', [], ['sh run.sh']],
  ])('%s', async (_name, before, after, status, words, places, setup = []) => {
    const repo = withConfig(
      { setup, checks: [{ name: 'lint', run: 'sh run.sh' }] },
      { ...FILES, 'run.sh': before },
    );
    const { lint } = (await checkChange(unsandboxed(), repo, { 'run.sh': after })).runs;
    expect(lint).toMatchObject({ status, summary: expect.stringContaining(words) });
    expect(lint.findings.map(({ path, line }) => [path, line])).toEqual(places);
  });

  test('tests that an old error keeps from running have not passed', async () => {
    const repo = withConfig({ checks: [{ name: 'test', run: `${error(1)}exit 1` }] }, FILES);
    expect((await checkChange(unsandboxed(), repo, { 'new.js': 'm\n' })).runs.test.status).toBe('skipped');
  });

  test('an old failing test moves with its renamed file', async () => {
    const repo = withConfig(
      { checks: [{ name: 'test', run: 'echo FAILED *.py::test_old; exit 1' }] },
      { 'test_a.py': 'old\n' },
    );
    expect(
      (await checkChange(unsandboxed(), repo, { 'test_a.py': null, 'test_b.py': 'old\n' })).runs.test.status,
    ).toBe('passed');
  });

  test('an old error moves with its renamed file', async () => {
    const repo = withConfig(
      { checks: [{ name: 'lint', run: '! grep -Hn b *.js | sed "s/:b/: bad/" | grep .' }] },
      FILES,
    );
    const { runs } = await checkChange(unsandboxed(), repo, { 'old.js': null, 'moved.js': FILES['old.js'] });
    expect(runs.lint).toMatchObject({ status: 'passed', output: 'moved.js:2: bad\n' });
  });
});

describe('caches', () => {
  const SETUP = 'Setting the repository up';
  const config = {
    setup:
      'cat deps.lock source.txt > installed; echo "$PWD/source.txt" > pointer; ln -s "$PWD/source.txt" link',
    checks: [{ name: 'show', run: 'cat installed "$(cat pointer)" link; exit 1' }],
  };
  const FILES = { 'deps.lock': 'v1\n', 'source.txt': 'base\n', 'other.txt': '1\n' };

  test('set-up and the base run once, until the lockfile changes', async () => {
    const settings = unsandboxed();
    const repo = withConfig(config, FILES);
    const slowSteps = async (files, owner) =>
      (await checkChange(settings, repo, files, { owner })).context.progress;

    expect(await slowSteps({ 'other.txt': '2\n' }, 'a')).toEqual([SETUP, 'Checking the base: show']);
    expect(await slowSteps({ 'other.txt': '3\n' }, 'b')).toEqual([]);
    repo.commit({ 'other.txt': '4\n' });
    expect(await slowSteps({ 'other.txt': '5\n' }, 'b')).toEqual(['Checking the base: show']);

    // What a task's own lockfile installs is shared with no other task.
    expect(await slowSteps({ 'deps.lock': 'v2\n' }, 'a')).toEqual([SETUP]);
    expect(await slowSteps({ 'deps.lock': 'v2\n' }, 'a')).toEqual([]);
    expect(await slowSteps({ 'deps.lock': 'v2\n' }, 'b')).toEqual([SETUP]);
  });

  test('the shared set-up sees only the base, and what it installed points at the checkout in use', async () => {
    const setup = config.setup
      .replaceAll('source.txt', 'sourc?.txt')
      .replaceAll('$PWD/sourc?', '$PWD/source');
    const { runs } = await checkChange(unsandboxed(), withConfig({ ...config, setup }, FILES), {
      'source.txt': 'changed\n',
    });
    expect(runs.show.output).toBe('v1\nbase\nchanged\nchanged\n');
  });
});

describe('fixers', () => {
  const QUOTES = `node -e 'for (const f of process.argv.slice(1)) fs.writeFileSync(f, fs.readFileSync(f, "latin1").replaceAll("\\x27", "\\x22"), "latin1")' {files}`;
  const fixed = async (fixers, before, after, path = 'a b.txt') => {
    const repo = withConfig(
      { fixers, checks: [{ name: 'none', run: 'true' }] },
      { [path]: before, 'other.txt': 'x\n' },
    );
    const { tree, context } = await checkChange(unsandboxed(), repo, { [path]: after });
    expect([...tree.entries.keys()]).toEqual([...context.base.entries.keys()]);
    expect(await tree.readText('other.txt')).toBe('x\n');
    return `${await tree.read(path)}`;
  };

  test('only the lines that the change wrote are tidied, even right beside old ones', async () => {
    const fixer = `${QUOTES}; echo y > other.txt; touch junk`;
    expect(await fixed(fixer, "a('1')\r\nb('2')\r\n", "a('1')\r\nn('3')\r\nb('2')\r\n")).toBe(
      `a('1')\r\nn("3")\r\nb('2')\r\n`,
    );
  });

  test('in a file that was tidy, all that the change calls for is done', async () => {
    expect(await fixed('sort -o {files} {files}', 'b\nc\nd\n', 'b\nc\nd\na\n')).toBe('a\nb\nc\nd\n');
  });

  test('a fixer that fails on the base was not content with it', async () => {
    const fixer = `grep -q new {files} && ${QUOTES}`;
    expect(await fixed(fixer, "a('1')\n", "a('1')\nnew('2')\n")).toBe(`a('1')\nnew("2")\n`);
  });

  test.each([
    [
      'lines that it rewrites one for one',
      'var a\nvar b\nvar c\n',
      'var a\nvar B\nvar c\n',
      'let a\nlet B\nlet c\n',
      'var a\nlet B\nvar c\n',
    ],
    ['a hunk that cannot be parted', '.5\nf( 1 )\n', '.5\nf( 2 )\n', '0.5 f(2)\n', '.5\nf( 2 )\n'],
    ['line ends', 'a\r\n', 'a\r\nf( 1 )\r\n', 'a\nf(1)\n', 'a\r\nf(1)\r\n'],
    [
      'a file that it rewrites throughout',
      'a( )\n'.repeat(9_000),
      `${'a( )\n'.repeat(9_000)}b( )\n`,
      'a()\n'.repeat(9_001),
      `${'a( )\n'.repeat(9_000)}b( )\n`,
    ],
  ])('untouched bytes stay, in %s', (_name, ...texts) => {
    expect(`${onlyWhereTouched(...texts.slice(0, 3).map((text) => Buffer.from(text)))}`).toBe(texts[3]);
  });

  test('half of a fix is not taken', async () => {
    expect(await fixed('sort -o {files} {files}', 'b\nc\nd\nf\ne\n', 'b\nc\nd\nf\ne\na\n')).toBe(
      'b\nc\nd\nf\ne\na\n',
    );
  });
});
