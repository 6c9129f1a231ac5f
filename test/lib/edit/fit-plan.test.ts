import { beforeAll, expect, test } from 'vitest';
import { fitPlan } from '../../../lib/edit/fit-plan.ts';
import { openLocal } from '../../../lib/git/local.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { Repo } from '../../support/repo.ts';

let base;
beforeAll(async () => {
  const repo = Repo.create({
    'src/a.js': 'old();\r\nsecond();\r\n',
    'src/deep/b.js': 'old();\n',
    'src/c.js': 'other();\n',
    'app/[id]/page.js': 'old();\n',
  });
  base = await Snapshot.of(await openLocal(repo.path), 'HEAD');
});

const step = (path, more) => ({ path, action: 'modify', change: 'Rename.', ...more });
const fit = (steps, lines) =>
  fitPlan(base, { summary: 'Rename.', questions: [], steps, cause: lines && { text: 'Why.', lines } });

test('a pattern stands for the files that hold its text and have no step of their own', async () => {
  const { plan, problems } = await fit([
    step('**/*.js', { containing: 'old(', files: ['made/up.js'] }),
    step('app/[id]/page.js', { action: 'delete' }),
  ]);
  expect(problems).toEqual([]);
  expect(plan.steps.map(({ files }) => files)).toEqual([['src/a.js', 'src/deep/b.js'], undefined]);
});

test('cited lines are quoted from the base, whatever the plan says of them', async () => {
  const { plan } = await fit(
    [step('src/a.js')],
    [{ path: 'src/a.js', line: 1, endLine: 2, quote: 'made up' }],
  );
  expect(plan.cause.lines).toEqual([{ path: 'src/a.js', line: 1, endLine: 2, quote: 'old();\nsecond();' }]);
});

test.each([
  [[step('src/*.py')], [], 'no file matches'],
  [[step('src/*.js', { containing: 'absent' })], [], 'no file matches and holds "absent"'],
  [[step('src/*.js', { action: 'rename', to: 'lib' })], [], 'a rename takes one file'],
  [[step('new/*.js', { action: 'create' })], [], 'name each new file'],
  [[step('src/a.js')], [{ path: 'src/a.js', line: 3 }], 'the file has only 2 lines'],
  [[step('src/a.js')], [{ path: 'src/z.js', line: 1 }], 'no such text file'],
])('%j citing %j does not fit', async (steps, lines, problem) => {
  expect((await fit(steps, lines)).problems).toEqual([expect.stringContaining(problem)]);
});
