import { join } from 'node:path';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { readDataset, readSubmissions } from '../../../lib/evaluation/input/dataset.ts';
import { numberReaderFor, toNumber } from '../../../lib/evaluation/input/rows.ts';
import { keysIn } from '../../../lib/evaluation/mine/history.ts';
import { exportedIssues } from '../../../lib/evaluation/mine/issues.ts';
import { scratchFolder } from '../../support/files.ts';

const saved = (content) => join(scratchFolder({ file: content }), 'file');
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
