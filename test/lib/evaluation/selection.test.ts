import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mergeLeaderboards, pickProjects } from '../../../lib/evaluation/selection.ts';
import { scratchFolder } from '../../support/files.ts';

const saved = (content) => join(scratchFolder({ file: content }), 'file');
const refuse = (problem) => expect.fail(problem);

test('leaderboards merge by mean rank, however they spell a model', async () => {
  const boards = [
    'Model\nGLM-5\nKimi K2.5\nQwen',
    'Rank;Name\n2;glm 5\n1;kimi-k2.5\n3;Other',
    'model\nKIMI-K2.5\nQwen',
  ];
  expect(
    await mergeLeaderboards(
      boards.map((board) => saved(board)),
      refuse,
    ),
  ).toEqual([
    { rank: 1, model: 'Kimi K2.5', mean_rank: 1.333, boards: 3 },
    { rank: 2, model: 'GLM-5', mean_rank: 2, boards: 2 },
    { rank: 3, model: 'Qwen', mean_rank: 3, boards: 2 },
    { rank: 4, model: 'Other', mean_rank: 3.333, boards: 1 },
  ]);
});

test('projects are picked where they are strictly above the threshold', async () => {
  const table = saved(
    'project;language;stars;age\na;Java;1;5\nb;Java;2;1\nc;Java;3;2,5\nd;Java;4;3\ne;Java;5;4',
  );
  const pick = async (share, atLeast) =>
    (await pickProjects(table, share, atLeast, refuse)).map(({ project }) => project).join('');
  expect([await pick(0.5, 2), await pick(0.5, 1), await pick(0.75, 1), await pick(0.75, 2)]).toEqual([
    'e',
    'ead',
    'ae',
    '',
  ]);
});

test('a tied or missing rank costs no other, and a plus makes another model', async () => {
  const ranked = await mergeLeaderboards([saved('rank,model\n,C\n3,R\n1,R+\n2=,B')], () => {});
  expect(ranked.map(({ model }) => model)).toEqual(['R+', 'B', 'R', 'C']);
});

test('a row of totals is no project', async () => {
  const warnings = [];
  const picked = await pickProjects(saved('project,stars\na,1\nb,2\nTotal,3'), 0.5, 1, (text) =>
    warnings.push(text),
  );
  expect([picked.map(({ project }) => project), warnings]).toEqual([
    ['b'],
    [expect.stringContaining('line 4')],
  ]);
});
