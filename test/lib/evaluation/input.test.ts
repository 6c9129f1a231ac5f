import { join } from 'node:path';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { readDataset, readSubmissions } from '../../../lib/evaluation/input/dataset.ts';
import { numberReaderFor, toNumber } from '../../../lib/evaluation/input/rows.ts';
import { keysIn } from '../../../lib/evaluation/mine/history.ts';
import { exportedIssues } from '../../../lib/evaluation/mine/issues.ts';
import { mergeLeaderboards, pickProjects } from '../../../lib/evaluation/selection.ts';
import { cochranSize, estimateMean, estimateRate, spearman } from '../../../lib/evaluation/statistics.ts';
import { parseResults, statusFinder } from '../../../lib/evaluation/tests/results.ts';
import { toCsv } from '../../../lib/system/csv.ts';
import { scratchFolder } from '../../support/files.ts';

const saved = (content, name = 'file') => join(scratchFolder({ [name]: content }), name);
const refuse = (problem) => expect.fail(problem);

const ROW = {
  instance_id: 'a-1',
  repo: 'o/n',
  base_commit: 'abc1234',
  problem_statement: 'Café, "two"\nlines',
  FAIL_TO_PASS: ['t[a, b]', 'u'],
};
const CSV =
  'instance_id,repo,base_commit,problem_statement,FAIL_TO_PASS\na-1,o/n,abc1234,"Café, ""two""\nlines","[\'t[a, b]\', \'u\']"\n';

test.each([
  ['JSON lines with a byte-order mark', `\ufeff${JSON.stringify(ROW)}\r\n\r\n`],
  ['JSON in UTF-16', iconv.encode(JSON.stringify([ROW], null, 2), 'utf-16le', { addBOM: true })],
  [
    'JSON by id, with the tests as a string',
    JSON.stringify({
      'a-1': { ...ROW, instance_id: undefined, FAIL_TO_PASS: JSON.stringify(ROW.FAIL_TO_PASS) },
    }),
  ],
  ["CSV with Python's lists", CSV],
  [
    'CSV in Windows-1252, under a title, with semicolons',
    iconv.encode(
      `Export, 2026\n\n${CSV.replace(/,(?! )/g, ';').replace('instance_id', ' Instance ID ')};;;;\n`,
      'windows-1252',
    ),
  ],
  ['tabs, with a sep line and CR', `sep=\t\r${CSV.replace(/,(?! )/g, '\t').replaceAll('\n', '\r')}`],
])('a data set reads the same as %s', async (_name, content) => {
  expect(await readDataset(saved(content), refuse)).toMatchObject([ROW]);
});

test('a data set reads the same as Parquet', async () => {
  expect(await readDataset(join(import.meta.dirname, 'instance.parquet'), refuse)).toMatchObject([ROW]);
});

test.each([
  [
    [ROW, '{"cut', { ...ROW, instance_id: 'b', repo: '../up' }, ROW, { ...ROW, instance_id: 'z' }]
      .map((row) => (row.repo ? JSON.stringify(row) : row))
      .join('\n'),
    [/line 2: is not JSON/, /line 3: repo: must be owner/, /line 4: repeats the instance of line 1/],
  ],
  [
    `${CSV}b,o/n,abc,"open,\nc,o/n,abc,one,two,three\nd,o/n,,,\nz,o/n,abc,"x",\n`,
    [/line 4: has a quote/, /line 5: has 6 cells/, /line 6: base_commit/],
  ],
])('a bad row is named by its line, and the rest is read (%#)', async (content, problems) => {
  const warnings = [];
  const instances = await readDataset(saved(content), (warning) => warnings.push(warning));
  expect(instances.map(({ instance_id }) => instance_id)).toEqual(['a-1', 'z']);
  expect(warnings).toEqual(problems.map((problem) => expect.stringMatching(problem)));
});

test.each([
  ['', 'is empty'],
  ['a,b\n1,2', 'has no header row with instance_id, repo, base_commit'],
  ['PK\x03\x04', 'Save it as CSV'],
  ['PAR1 cut', 'cannot be read as Parquet'],
  ['[{"a": ', 'is not JSON'],
  [`\`\`\`json\n${JSON.stringify([ROW], null, 2)}\n\`\`\`\n`, 'line 1: has a Markdown code fence'],
])('the file %j is refused: %s', async (content, message) => {
  await expect(readDataset(saved(content), refuse)).rejects.toThrow(message);
});

test('predictions come from a folder, and take the name of their file if they have none', async () => {
  const folder = scratchFolder({
    'one.json': '{"a-1": {"model_patch": null}}',
    'two.jsonl':
      '{"instance_id": "a-1", "model_name_or_path": "m", "model_patch": "p", "outcome": "timed-out"}',
  });
  expect(await readSubmissions([folder], refuse)).toEqual([
    { instance: 'a-1', model: 'one', patch: '', isFinished: true, hasRun: true },
    { instance: 'a-1', model: 'm', patch: 'p', isFinished: false, hasRun: true },
  ]);
});

test.each([
  ['Summary,Issue key,Issue id,Description,Comment\nTitle,pay-7,100,Use {{a}},Fixed by b', 'PAY-7'],
  [
    JSON.stringify({
      issues: [{ id: '100', key: 'PAY-7', fields: { summary: 'Title', description: 'Use {{a}}' } }],
    }),
    'PAY-7',
  ],
  [JSON.stringify([{ id: 100, number: 7, title: 'Title', body: 'Use `a`' }]), '#7'],
  ['Title,Description,Issue ID\r\nTitle,Use `a`,7\r\n', '#7'],
])("a tracker's export gives the title and the description (%#)", async (content, key) => {
  expect(await (await exportedIssues(saved(content), refuse)).read(key)).toBe('Title\nUse `a`');
});

test('commit messages name issues in many ways', () => {
  expect(keysIn('[lang-747] LANG_8, (#12) gh-3 https://a.test/browse/LANG-9 LANG 10.')).toEqual([
    'LANG-747',
    'LANG-8',
    '#12',
    '#3',
    'LANG-9',
    'LANG-10',
  ]);
  expect(keysIn('feature/PAY-1 fix-PAY-2 hotfix_PAY-3')).toEqual(['PAY-1', 'PAY-2', 'HOTFIX_PAY-3', 'PAY-3']);
  expect(keysIn('Release lang-3.1, and see other/repo#4')).toEqual([]);
});

test.each([
  ['PASSED t.py::a[x y]\nFAILED t.py::b[1 - 2] - no', 't.py::a[x', 't.py::b[1 - 2]'],
  ['test_a (m.C.test_a) ... ok\ntest_b (m.C) ... noise\nERROR: test_b (m.C)', 'test_a (m.C)', 'test_b (m.C)'],
  ['    --- PASS: T/a (0.00s)\n--- FAIL: U (0.1s)\n--- PASS: U (0s)', 'T/a', 'U'],
  ['test_a (m.C) ... warned\ntwice\nok\ntest_b (m.C) ... \nFAIL', 'test_a (m.C)', 'test_b (m.C)'],
  ['test m::a ... ok\ntest m::b ... FAILED', 'm::a', 'm::b'],
  ['test_a ok\ntest_b F    [FAIL]', 'test_a', 'test_b'],
  [
    `{"numTotalTestSuites": cut off\nnoise${JSON.stringify({
      numFailedTestSuites: 1,
      testResults: [
        { assertionResults: [{ fullName: ' cart adds', status: 'passed' }] },
        { assertionResults: [{ fullName: 'cart pays', status: 'failed' }] },
      ],
    })}\r\nDone`,
    'cart adds',
    'cart pays',
  ],
  ['ok 1 - a b\n  not ok 2 - c', 'a b', 'c'],
  [
    '<testcase name="a&lt;1>" classname="p.C"/>\n<testcase classname="p.C" name="b">\n<failure/></testcase>',
    'p.C::a<1>',
    'p.C.b',
  ],
])('results are read from %j', (output, passing, failing) => {
  expect([passing, failing, 'other'].map(statusFinder(parseResults(output)))).toEqual([
    'passed',
    'failed',
    undefined,
  ]);
});

test("a test's name in a JSON report is only a name", () => {
  const fullName = 'reads <testcase name="a"><failure/></testcase> ... ok';
  const testResults = [{ assertionResults: [{ fullName, status: 'pending' }] }];
  expect([...parseResults(JSON.stringify({ numTotalTestSuites: 1, testResults }))]).toEqual([
    [fullName, 'skipped'],
  ]);
});

test('statistics agree with the tables', () => {
  expect([0, 10, 100, 1_000, 1e9].map(cochranSize)).toEqual([0, 10, 80, 278, 385]);
  const { low, high } = estimateRate([...Array(10).keys()].map((index) => index < 8));
  expect([low.toFixed(3), high.toFixed(3)]).toEqual(['0.490', '0.943']);
  expect(estimateMean([...Array(100).keys()].map((index) => index % 2))).toMatchObject({
    value: 0.5,
    low: expect.closeTo(0.4, 1),
    high: expect.closeTo(0.6, 1),
  });
  expect(spearman([1, 2, 2, 4], [1, 3, 2, 4])).toBeCloseTo(0.9487, 4);
  expect(spearman([1, 1], [1, 2])).toBeUndefined();
});

test('numbers are read as the rest of their table writes them', () => {
  expect(['1,234', '1.234'].map(numberReaderFor(['2,5']))).toEqual([1.234, 1234]);
  expect(['1,234', '1.234'].map(numberReaderFor(['2.5']))).toEqual([1234, 1.234]);
  expect(['0,5', '1,234.5', '1.234,5', '1 234', '61%', '', 'n/a'].map(toNumber)).toEqual([
    0.5,
    1234.5,
    1234.5,
    1234,
    61,
    undefined,
    undefined,
  ]);
});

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

test('in CSV, text never becomes a formula, and a number stays one', () => {
  const rows = ['=1+1', ' @a\nb', '-x', -0.5, 'a,"b"', null].map((cell) => ({ cell, n: 1 }));
  expect(toCsv(['cell', 'n'], rows)).toBe(
    `cell,n\n"'=1+1",1\n"' @a\nb",1\n"'-x",1\n-0.5,1\n"a,""b""",1\n,1\n`,
  );
});
