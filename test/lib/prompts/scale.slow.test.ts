import { expect, test } from 'vitest';
import { readCalls } from '../../../lib/agent/calls.ts';
import { SWE_AGENT_ROLE } from '../../../lib/agent/roles/code.ts';
import { excerpt } from '../../../lib/prompts/excerpt.ts';
import { parseFilesReply } from '../../../lib/prompts/files.ts';
import { treePrompt } from '../../../lib/prompts/narrowing.ts';
import { guidanceOf } from '../../support/guidance.ts';

// At these sizes linear work takes a moment, and quadratic work runs into the test timeout.

const paths = (length) => Array.from({ length }, (_, index) => `data/f${index}.py`);

test('the tree of a huge folder is drawn, with its likeliest files', async () => {
  const brief = {
    issue: { title: 'Title', description: '' },
    attachments: [],
    guidance: guidanceOf(),
    feedback: [],
  };
  const { user } = await treePrompt(brief, paths(120_000), 100_000);
  expect(user).toMatch(/data\/\n {2}f0\.py f1\.py .*\(\d+ less likely files are left out\.\)$/s);
});

test('a reply that names a huge number of files is read', () => {
  const reply = JSON.stringify({ files: paths(250_000) });
  const { files, missing } = parseFilesReply(reply, (path) => path === 'data/f7.py');
  expect([files.length, missing.length]).toEqual([1, 249_999]);
});

test('arguments with a huge run of spaces are read', () => {
  const call = { id: 'a', name: 'view', arguments: `{"path":${' '.repeat(1_000_000)}"a"}` };
  expect(readCalls({ calls: [call] }, SWE_AGENT_ROLE)).toMatchObject([{ arguments: '{"path":"a"}' }]);
});

test('a file with a huge number of definitions and edited places is excerpted', async () => {
  const pinned = Array(1_500_000).fill({ start: 20_000, end: 20_000 });
  const focus = { query: '', names: 'Change run.', pinned };
  const shown = await excerpt('many.py', 'def run(): pass\n'.repeat(40_000), focus, 2_000);
  expect(shown).toContain('Lines 20001-20001:');
});
