import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editBlock } from '../../../examples/scripted-model.ts';
import { scratchFolder } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';
import { useSystem } from '../../support/system.ts';

const system = useSystem();

/** Takes a repository to the code gate with these edits, each a path, the old text and the new. */
async function review(files, checks, edits, config = {}) {
  // With time to spare, a busy machine gives the same marks.
  system.configure({ checks: { untestedLines: '5m' }, ...config });
  const code = edits.map((edit) => editBlock(...edit)).join('\n');
  const steps = [
    ...new Map(
      edits.map(([path]) => [path, { path, action: files[path] ? 'modify' : 'create', change: 'Fix.' }]),
    ).values(),
  ];
  const task = await system.start({
    repo: Repo.create({ ...files, '.hula.yml': JSON.stringify({ checks }) }),
    review: ['code'],
    files: [edits[0][0]],
    script: { code, plan: JSON.stringify({ summary: 'Fix it.', steps }) },
  });
  return { task, ...(await task.atRest()).code };
}

const suite = (head, body) =>
  `import assert from 'node:assert';\nimport { test } from 'node:test';\n${head}\ntest('it', () => { ${body} });\n`;
const at = (path, line, reason) => ({
  path,
  line,
  ...(reason && { reason: expect.stringContaining(reason) }),
});

test('hunks are marked by the tests near them and then by all, and a test that cannot load is no reproduction', async () => {
  const { task, evidence, reproduction } = await review(
    {
      'package.json': '{ "type": "module" }',
      'shop.js': ['double = 3', 'label = 1', 'tax = 1', 'old = 1']
        .map((part) => `export const ${part};\n\n`)
        .join(''),
      'till.js': "export { tax } from './shop.js';\n",
      'test/shop.test.js': suite("import { double } from '../shop.js';", 'assert.ok(double);'),
      'test/till.test.js': suite("import { tax } from '../till.js';", 'assert.equal(tax, 2);'),
    },
    [{ name: 'test', run: 'node --test' }],
    [
      ['shop.js', 'export const double = 3;', 'export const double = 2;'],
      ['shop.js', 'export const label = 1;', 'export const label = 2;'],
      ['shop.js', 'export const tax = 1;', 'export const tax = 2;'],
      ['shop.js', 'export const old = 1;', 'export const fresh = 1;'],
      [
        'test/shop.test.js',
        "import { double } from '../shop.js';",
        "import { double, fresh } from '../shop.js';",
      ],
      [
        'test/shop.test.js',
        "test('it', () => { assert.ok(double); });",
        "test('it', () => assert.equal(double, 2));",
      ],
    ],
  );
  expect(evidence.untested).toEqual([at('shop.js', 3)]);
  expect(evidence.hunks).toEqual({
    tested: [at('shop.js', 1), at('shop.js', 5)],
    undecided: [at('shop.js', 7, 'do not build or load')],
    untried: [],
  });
  expect(reproduction).toMatchObject({ reproduced: true, failure: 'test', tests: ['it'] });
  expect(await task.timeline()).toContain('Of 4 hunks, a test protects 2; no test protects 1;');

  // Without the fix that the old test needs, all that is left is a test file that does not load.
  const patch = (await task.get('/diff')).replace('+export const tax = 2;', '+export const tax = 1 + 0;');
  const { code } = await task.decide('edit', { patch });
  expect(code.reproduction).toMatchObject({ reproduced: false, failure: 'load', command: 'node --test' });
  expect(code.reproduction.summary).toContain('cannot load or compile without it');
  expect(code.evidence.untested).toEqual([at('shop.js', 3), at('shop.js', 5)]);
});

test('a shell script protects hunks past a stale build and an endless loop, and nothing runs twice unasked', async () => {
  const log = join(scratchFolder(), 'runs');
  const runs = () => readFileSync(log, 'utf8').length;
  const { task, evidence } = await review(
    {
      'shop.sh': 'price=3\n\nlabel=a\n\ntax=1\n\nwhile :; do sleep 1; done\n',
      '.gitignore': 'built\n',
      'test.sh': `echo >> ${log}\n[ -e built ] || cp shop.sh built\n. ./built\n[ $price$tax = 22 ]\n`,
    },
    [{ name: 'test', run: 'sh test.sh', timeout: '2s' }],
    [
      ['shop.sh', 'price=3', 'price=2'],
      ['shop.sh', 'label=a', 'label=b'],
      ['shop.sh', 'tax=1', 'tax=2'],
      ['shop.sh', 'while :; do sleep 1; done', ':'],
    ],
  );
  expect(evidence.untested).toEqual([at('shop.sh', 3)]);
  expect(evidence.hunks).toEqual({
    tested: [at('shop.sh', 1), at('shop.sh', 5)],
    undecided: [at('shop.sh', 7, 'do not finish')],
    untried: [],
  });

  const patch = await task.get('/diff');
  await task.decide('edit', { patch: patch.replace('+label=b', '+label=c') });
  const before = runs();
  expect((await task.decide('edit', { patch })).code.evidence).toEqual(evidence);
  // The run that was stopped has no result to keep.
  expect(runs() - before).toBe(1);
});

const SMALL = [{ 'shop.sh': 'price=3\n' }, [['shop.sh', 'price=3', 'price=2']]];

test('hunks that are not tried say why', async () => {
  const untriedWith = async (checks, config) =>
    (await review(SMALL[0], checks, SMALL[1], config)).evidence.hunks.untried;
  expect(await untriedWith([])).toEqual([at('shop.sh', 1, 'no test check')]);
  const off = { checks: { untestedLines: false } };
  expect(await untriedWith([{ name: 'test', run: 'true' }], off)).toEqual([
    at('shop.sh', 1, 'turned this off'),
  ]);
});

test('a step that reaches its time limit leaves the hunks untried, and the gate opens', async () => {
  const files = { 'shop.sh': 'a=1\n\nb=1\n' };
  const edits = ['a', 'b'].map((name) => ['shop.sh', `${name}=1`, `${name}=2`]);
  const { evidence } = await review(
    files,
    [{ name: 'test', run: '. ./shop.sh; [ $a = $b ] || sleep 60' }],
    edits,
    { timeLimits: { commands: '4s' } },
  );
  expect(evidence.hunks.untried).toEqual([at('shop.sh', 1, 'time limit'), at('shop.sh', 3, 'time limit')]);
});
