import fc from 'fast-check';
import { expect, test } from 'vitest';
import { promptText } from '../../../lib/model/messages.ts';
import { estimateTokens } from '../../../lib/model/tokens.ts';
import { codingPrompt, externalPrompt, sweAgentPrompt } from '../../../lib/prompts/agent.ts';
import { rankPrompt, reproducerPrompt } from '../../../lib/prompts/candidates.ts';
import { codePrompt } from '../../../lib/prompts/code.ts';
import { searchPrompt } from '../../../lib/prompts/code-search.ts';
import { filesPrompt } from '../../../lib/prompts/files.ts';
import { investigationPrompt } from '../../../lib/prompts/investigate.ts';
import { outlinesPrompt, treePrompt } from '../../../lib/prompts/narrowing.ts';
import { planPrompt } from '../../../lib/prompts/plan.ts';
import { similarityPrompt } from '../../../lib/prompts/similarity.ts';
import { clip } from '../../../lib/system/clip.ts';
import { guidanceOf } from '../../support/guidance.ts';

/** What is left for the prompt in a window of 32k and of 128k tokens. */
const [SMALL, LARGE] = [21_333, 112_000];

/** Numbered words, so that no part of a text can pass for another. */
const prose = (word, length) =>
  Array.from({ length: Math.ceil(length / 3) }, (_, index) => `${word}${index}${index % 12 ? ' ' : '\n'}`)
    .join('')
    .slice(0, length)
    .trim();
const said = (feedback, isNew, comments = []) => ({ stage: 'code', feedback, comments, isNew });
const comments = (length) =>
  Array.from({ length }, (_, index) => ({
    number: index + 1,
    path: 'a.txt',
    line: index + 1,
    quote: 'a line',
    text: prose(`c${index}_`, 600).replaceAll('\n', ' '),
    answers: [],
  }));
const planOf = (length, size) => ({
  summary: 'The summary.',
  steps: Array.from({ length }, (_, index) => ({
    path: `f${index}.txt`,
    action: 'modify',
    change: prose(`s${index}_`, size),
  })),
  questions: [],
  split: [],
});

function briefWith({ material = '', guide = '', ...fields }) {
  const focus = { query: 'm1', names: '', pinned: [] };
  return {
    issue: { title: 'Title', description: 'Short.' },
    attachments: [],
    guidance: guidanceOf(guide),
    feedback: [],
    plan: planOf(1, 20),
    views: ['a.txt', 'b.txt'].map((path) => ({ path, text: material, focus, isContext: false })),
    checks: '- test: npm test',
    applied: material,
    superseded: '',
    failures: '',
    conflicts: '',
    chosen: [],
    context: { outlines: [], commits: [] },
    neighbours: [material],
    candidates: [{ path: 'a.txt', reason: 'Found', symbols: [], tests: [], text: material }],
    query: 'm1',
    suspects: '',
    rounds: [material],
    ...fields,
  };
}

const ABLE = { canRun: true, canAsk: true };
const CODERS = {
  codePrompt,
  sweAgentPrompt,
  externalPrompt,
  codingPrompt: (brief, tokens) => codingPrompt({ ...brief, learnt: brief.applied }, ABLE, tokens),
};
const PROMPTS = {
  ...CODERS,
  filesPrompt,
  investigationPrompt: (brief, tokens) =>
    investigationPrompt(
      { ...brief, stage: 'files', plan: undefined, paths: brief.applied.split(/\s/), commits: [] },
      ABLE,
      tokens,
    ),
  planPrompt,
  searchPrompt,
  reproducerPrompt,
  treePrompt: (brief, tokens) => treePrompt(brief, brief.applied.split(/\s/), tokens),
  outlinesPrompt: (brief, tokens) =>
    outlinesPrompt(brief, [{ path: 'a.txt', text: brief.applied, definitions: [{ header: 0 }] }], tokens),
  rankPrompt: (brief, tokens) => rankPrompt(brief, [brief.applied, '+short'], tokens),
};
const missingFrom = ({ user }, texts) => texts.filter((text) => !user.includes(text)).length;

test.each(Object.entries(CODERS))('%s holds a plan of 12 steps on a 32k model', async (_name, prompt) => {
  const plan = planOf(12, 1_200);
  const made = await prompt(briefWith({ plan, material: prose('m', 90_000) }), SMALL);
  expect(
    missingFrom(
      made,
      plan.steps.map(({ change }) => change),
    ),
  ).toBe(0);
  expect(made.user).toContain('## a.txt');
});

test.each(Object.entries(CODERS))('%s holds every field of the approved plan', async (_name, prompt) => {
  const plan = {
    understanding: { issue: 'The corrected issue.', current: 'It is so.', intended: 'It shall be so.' },
    summary: 'The summary.',
    steps: [{ path: 'old.txt', action: 'rename', to: 'new.txt', change: 'Move it.' }],
    questions: ['Which zone? I assume UTC.'],
    split: [{ title: 'The other half', description: 'It comes later.' }],
    cause: {
      text: 'A typo.',
      lines: [{ path: 'cited.txt', line: 1, quote: 'Helo' }],
      reproduction: { command: 'sh run', output: 'Wrong' },
    },
    criteria: ['It is right.'],
    assumptions: ['English stays.'],
    notes: 'Mind the fixtures.',
  };
  const leaves = (value) => (typeof value === 'string' ? [value] : Object.values(value).flatMap(leaves));
  const { user } = await prompt(briefWith({ plan }), SMALL);
  expect(leaves(plan).filter((text) => !user.includes(text))).toEqual([]);
});

test.each(Object.entries(PROMPTS))(
  '%s holds a long issue and 100 comments of 600 characters on a 128k model',
  async (_name, prompt) => {
    const issue = { title: 'Title', description: prose('i', 100_000) };
    const feedback = [said('Look.', true, comments(100))];
    const made = await prompt(briefWith({ issue, feedback }), LARGE);
    expect(missingFrom(made, [issue.description, ...comments(100).map(({ text }) => text)])).toBe(0);
    expect(made.warnings).toEqual([]);
  },
);

test('room that nothing else needs goes to earlier feedback and the guide', async () => {
  const [guide, earlier] = [prose('g', 30_000), prose('e', 20_000)];
  const made = await codePrompt(briefWith({ guide, feedback: [said(earlier, false)] }), SMALL);
  expect(missingFrom(made, [guide, earlier])).toBe(0);
});

test('a short candidate or patch leaves its room to the others', async () => {
  const long = prose('p', 50_000);
  expect(missingFrom(await rankPrompt(briefWith({}), [long, '+a', '+b'], SMALL), [long])).toBe(0);
  expect(
    missingFrom(similarityPrompt({ issue: long, reference: '+a', candidate: '+b' }, 64_000), [long]),
  ).toBe(0);
});

test('a warning names the comments that were left out, and the files keep some room', async () => {
  const brief = briefWith({ feedback: [said('', true, comments(100))], material: prose('m', 20_000) });
  const { user, warnings } = await codePrompt(brief, 12_000);
  const absent = comments(100).filter(({ text }) => !user.includes(text));
  expect(warnings).toHaveLength(1);
  expect(warnings[0].text).toMatch(
    new RegExp(
      `new feedback.* from "- Comment ${absent[0].number}, .* up to "- Comment ${absent.at(-1).number + 1}, `,
    ),
  );
  expect(user).toMatch(/## a\.txt.*Lines 1-/s);
});

test('an issue that only just fits goes in whole, with a warning that the code is crowded out', async () => {
  const issue = { title: 'Title', description: prose('i', 70_000) };
  const made = await codePrompt(briefWith({ issue, material: prose('m', 20_000) }), SMALL);
  expect(missingFrom(made, [issue.description])).toBe(0);
  expect(made.warnings).toMatchObject([{ text: expect.stringContaining('little of the code') }]);
});

test('an issue that was cut when it was read from its tracker has a warning', async () => {
  const issue = { title: 'Title', description: clip(prose('i', 9_000), 6_000) };
  expect((await codePrompt(briefWith({ issue }), LARGE)).warnings).toMatchObject([
    { text: expect.stringContaining('too long to read whole') },
  ]);
});

test('any prompt fits; what a person wrote is whole if it can be, and a warning says when it is not', async () => {
  const text = (word) =>
    fc
      .tuple(fc.constantFrom(word, `${word}问题`, `${word}🙂`), fc.oneof(fc.nat(2_000), fc.nat(40_000)))
      .map(([stem, length]) => `${word}: ${prose(stem, length)}`.toWellFormed().trim());
  const inputs = fc.record({
    name: fc.constantFrom(...Object.keys(PROMPTS)),
    tokens: fc.integer({ min: 2_000, max: 50_000 }),
    ...Object.fromEntries(
      ['issue', 'plan', 'fresh', 'earlier', 'guide', 'material', 'correction'].map((key) => [key, text(key)]),
    ),
  });

  const holds = async ({ name, tokens, issue, plan, fresh, earlier, ...rest }) => {
    const essentials = {
      issue: { title: 'Title', description: issue },
      plan: { ...planOf(1, 20), summary: plan },
      feedback: [said(fresh, true)],
    };
    const feedback = [said(earlier, false), ...essentials.feedback];
    const made = await PROMPTS[name](briefWith({ ...essentials, ...rest, feedback }), tokens);
    expect(estimateTokens(promptText(made))).toBeLessThanOrEqual(tokens);

    const required = { 'the issue': issue, 'the new feedback': fresh };
    if (name in CODERS) required['the approved plan'] = plan;
    const written = { ...required, 'the earlier feedback': earlier, "the repository's guide": rest.guide };
    for (const [subject, words] of Object.entries(written)) {
      const isWarned = (made.warnings ?? []).some((warning) => warning.subject === subject);
      expect(made.user.includes(words) || isWarned, subject).toBe(true);
    }

    const alone = await PROMPTS[name](briefWith(essentials), 1e6);
    if (estimateTokens(promptText(alone)) <= tokens)
      expect(missingFrom(made, Object.values(required))).toBe(0);
  };
  await fc.assert(fc.asyncProperty(inputs, holds), { seed: 12, numRuns: 150, endOnFailure: true });
});
