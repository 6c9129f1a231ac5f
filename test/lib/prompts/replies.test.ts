import { expect, test } from 'vitest';
import { parseRankReply } from '../../../lib/prompts/candidates.ts';
import { parseSearches } from '../../../lib/prompts/code-search.ts';
import { parseFilesReply } from '../../../lib/prompts/files.ts';
import { parseSymbolsReply } from '../../../lib/prompts/narrowing.ts';
import { parsePlanReply } from '../../../lib/prompts/plan.ts';
import { UnusableReply } from '../../../lib/prompts/replies.ts';
import { readSimilarity } from '../../../lib/prompts/similarity.ts';

const chosen = (reply) => parseFilesReply(reply, () => true).files.map(({ path }) => path);
const ANSWER = '{"files": [{"path": "a.py", "reason": "Has the bug."}]}';

test.each([
  `${ANSWER}\nI left out ["b.py"].`,
  `${ANSWER} I left out ["b.py"]`,
  `\`\`\`json\n${ANSWER}\n\`\`\`\nI left out:\n\`\`\`json\n["b.py"]\n\`\`\``,
  `My answer is ${ANSWER}, and I left out ["b.py"]`,
  '["a.py"]\nI left out ["b.py"].',
  '["a.py"]\nI left out {"path": "b.py"}.',
  `I left out ["b.py"].\n${ANSWER}`,
  `${'It is not in ["b.py"]. '.repeat(50)}\n${ANSWER}`,
  'I chose ["a.py"], since it reads settings["b.py"].',
  `The settings are:\n{"timeout": 30}\nSo I choose ${ANSWER}.`,
  `A draft:\n{"files": ["b.py"]}\nOn second thought:\n${ANSWER}`,
])('the answer is told from a remark beside it: %#', (reply) => expect(chosen(reply)).toEqual(['a.py']));

test.each([
  ['files', chosen, '{"files": ["a.py"]}', '{"files": ["b.py"]}'],
  ['symbols', parseSymbolsReply, '{"files": [{"path": "a.py"}]}', '{"files": [{"path": "b.py"}]}'],
  ['searches', parseSearches, '{"searches": [{"class": "A"}]}', '{"files": ["b.py"]}'],
  [
    'a plan',
    parsePlanReply,
    '{"summary": "A", "steps": [{"path": "a.py"}]}',
    '{"summary": "B", "steps": [{"path": "b.py"}]}',
  ],
  ['a ranking', (reply) => parseRankReply(reply, 2), '{"best": 1}', '{"best": 2}'],
  ['a score', readSimilarity, '{"score": 4}', '{"score": 1}'],
])('the reader of %s passes over JSON in a later sentence', (_name, read, answer, remark) => {
  expect(read(`${answer}\nI decided against ${remark}.`)).toEqual(read(answer));
});

test.each([
  '{"file": "a.py"}\nI left out ["b.py"].',
  '{"files": "a.py"}\nI left out {"files": ["b.py"]}.',
  'I chose ["a.py"], and left out ["b.py"].',
])('a remark never takes the place of an answer that is malformed or unclear: %#', (reply) => {
  expect(() => chosen(reply)).toThrow(UnusableReply);
});
