import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { resolveOption } from '../../../contracts/task.ts';
import { blockText } from '../../../lib/integrations/block-text.ts';
import { asAdf, asWiki } from '../../../lib/integrations/jira/compose.ts';
import { answerMessage, gateMessage } from '../../../lib/integrations/tickets/messages.ts';

const CONTEXT = { task: { id: 'a', setup: { ticket: {} }, progress: {} }, url: 'https://example.com/a' };
const JIRA_LIMIT = 32_767;

const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
function lengthInJira(markdown) {
  const message = { markdown, mentions: [], marker: '0123456789abcdef' };
  return Math.max(JSON.stringify(asAdf(message)).length, asWiki(message).length);
}

test("a model's Markdown keeps its shape", () => {
  const text =
    '## Why\r\n\r\n**No**, see `a_b` in __init__.py\nand [this](x).\n\n2. Run\n   ```sh\n   a  b\n   ```\n3. Wait';
  expect(blockText(text)).toBe(
    '**Why**\n\n**No**, see `a_b` in \\_\\_init\\_\\_.py  \nand \\[this\\](x).\n\n2. Run\n\n   ```sh\n   a  b\n   ```\n3. Wait',
  );
});

test("no mention, reference, command, link or HTML in a model's Markdown takes effect", () => {
  const pieces = [' @all', ' #12 ', '\n/close', '<img src=x>', '![a](b)', '[a]: b', '&#64;all', 'word'];
  const markup = ['`', '``', '```', '~~~', '**', '\\', '\n', '\n\n', '- ', '1. ', '> ', '# ', '    ', ' '];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces, ...markup), { maxLength: 14, size: 'max' }), (parts) => {
      const nodes = nodesOf(fromMarkdown(blockText(parts.join(''))));
      expect(nodes.filter(({ type }) => /html|link|image|definition/.test(type))).toEqual([]);
      expect(
        nodes.filter(({ type, value }) => type === 'text' && /(?<!\w)@all|#12\b|\n\/close/.test(value)),
      ).toEqual([]);
    }),
    { numRuns: 200, seed: 1 },
  );
});

test('the longest answer and the fullest plan fit in a Jira comment', () => {
  const answer = '`a` b '.repeat(1_666);
  const posted = answerMessage(CONTEXT, answer, 'writer');
  expect(posted).toContain(answer);
  expect(lengthInJira(posted)).toBeLessThan(JIRA_LIMIT);

  const many = (item) => Array(20).fill(item);
  const text = 'Call `greet` with the name of the person. '.repeat(200);
  const plan = {
    summary: text,
    steps: many({ path: 'src/**', action: 'modify', change: text, containing: 'x', files: many('src/a.js') }),
    cause: {
      text,
      lines: many({ path: 'a.js', line: 1, quote: text }),
      reproduction: { command: text, output: text },
    },
    ...{ criteria: many(text), assumptions: many(text), notes: text, questions: many(text), split: [] },
  };
  const gate = gateMessage(CONTEXT, { kind: 'plan', number: 2, plan }, many(text));
  expect(gate).toMatch(
    /`src\/\*\*` \(20 files containing `x`.*`a.js:1`.*the model's claim.*Acceptance.*Assumptions/s,
  );
  expect(lengthInJira(gate)).toBeLessThan(JIRA_LIMIT);
});

test.each([
  [' 2. ', 'Drop it'],
  ['3', '3'],
  ['30', '30'],
  ['0', '0'],
  ['1 and 2', '1 and 2'],
])('%j answers %j', (typed, answer) => expect(resolveOption(typed, ['3', 'Drop it', '10'])).toBe(answer));
