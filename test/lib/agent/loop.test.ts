import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readCalls } from '../../../lib/agent/calls.ts';
import { codingRole, SWE_AGENT_ROLE } from '../../../lib/agent/roles/code.ts';
import { reviewingRole } from '../../../lib/agent/roles/review.ts';
import { setupRole } from '../../../lib/agent/roles/setup.ts';
import { whyStuck } from '../../../lib/agent/stuck.ts';
import { windowOf } from '../../../lib/agent/window.ts';

test.each([
  ['```json\n{"path": "a"}\n```', '{"path":"a"}'],
  ["{'path': 'a',}", '{"path":"a"}'],
  ['"{\\"path\\": \\"a\\"}"', '{"path":"a"}'],
  ['', '{}'],
])('the arguments %j are read', (given, read) => {
  expect(readCalls({ calls: [{ id: '', name: 'view', arguments: given }] }, SWE_AGENT_ROLE)).toMatchObject([
    { arguments: read },
  ]);
});

test.each([' view', 'view<|channel|>commentary', 'functions.view', 'functions.view:0', 'View'])(
  '%j names view',
  (name) => {
    expect(readCalls({ calls: [{ id: '', name, arguments: '{"path":"a"}' }] }, SWE_AGENT_ROLE)).toMatchObject(
      [{ name: 'view' }],
    );
  },
);

test.each(['viewer', 'view all', 'other.view'])('%j names no tool', (name) => {
  expect(
    readCalls({ calls: [{ id: '', name, arguments: '{"path":"a"}' }] }, SWE_AGENT_ROLE).message,
  ).toContain('there is no tool named');
});

test('an agent is stuck when it swings between two states or keeps failing, and not when it moves on', () => {
  expect(whyStuck([...'ababababa'])).toContain('circles');
  expect(whyStuck(['a', ...Array(6).fill(null)])).toContain('could not be carried out');
  expect(whyStuck([...'abacadaefg', null])).toBeUndefined();
});

test('the window fits its room, and seldom moves', () => {
  const turn = fc.integer({ min: 60, max: 3_000 }).map((tokens) => ({ tokens, trimmedTokens: 60 }));
  const holds = (turns, room) => {
    const windows = turns.map((_, index) =>
      windowOf(turns.slice(0, index + 1), room, { after: 24, keep: 6 }),
    );
    for (const [index, { dropped, trimmedUpTo }] of windows.entries()) {
      const sizes = turns
        .slice(dropped, index + 1)
        .map(({ tokens }, at) => (dropped + at < trimmedUpTo ? 60 : tokens));
      expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(room);
      expect(trimmedUpTo).toBeLessThanOrEqual(index);
    }
    expect(new Set(windows.map((window) => JSON.stringify(window))).size).toBeLessThanOrEqual(
      turns.length / 3,
    );
  };
  fc.assert(
    fc.property(
      fc.array(turn, { minLength: 100, maxLength: 200 }),
      fc.integer({ min: 20_000, max: 100_000 }),
      holds,
    ),
    { seed: 5, numRuns: 15 },
  );
});

test.each([codingRole, reviewingRole, setupRole])('each argument of a tool of %o has one type', (role) => {
  const untyped = (schema, path) => [
    ...(typeof schema.type === 'string' ? [] : [path]),
    ...Object.entries({ ...schema.properties, ...(schema.items && { '[]': schema.items }) }).flatMap(
      ([name, field]) => untyped(field, `${path}.${name}`),
    ),
  ];
  const { tools } = role({ canRun: true, canAsk: true }, {});
  expect(tools.flatMap(({ name, parameters }) => untyped(parameters, name))).toEqual([]);
});
