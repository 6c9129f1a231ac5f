import { expect, test } from 'vitest';
import { planSchema } from '../../../contracts/content.ts';
import { partsOf, repoNameOf } from '../../../contracts/parts.ts';
import { dueOutcomeOf, inheritedBaseOf, partStatesOf } from '../../../lib/groups/state.ts';

const PROGRESS = {
  working: { status: 'working' },
  pushed: { status: 'review', commit: 'c', branch: 'b' },
  ...Object.fromEntries(
    ['merged', 'branched', 'closed', 'cancelled', 'answered'].map((outcome) => [
      outcome,
      { status: 'done', outcome },
    ]),
  ),
};

/** Two parts, of which the second waits for the first. `tasks` says how each one's latest task stands. */
function groupState(waitsFor, states, decided = {}) {
  const plan = { split: [{ repo: '/lib' }, { repo: '/app', waitsFor }] };
  const tasks = states.map((state, index) => ({ part: index + 1, progress: PROGRESS[state] }));
  const decisions = { dropped: [], starts: {}, problems: {}, ...decided };
  return { group: { decisions }, plan, tasks, parts: partStatesOf(partsOf(plan, '/lib'), tasks, decisions) };
}

test.each([
  ['merge', [], {}, ['due', 'waiting'], null],
  ['merge', ['pushed'], {}, ['running', 'waiting'], null],
  ['approval', ['working'], {}, ['running', 'waiting'], null],
  ['approval', ['pushed'], {}, ['running', 'due'], null],
  ['merge', ['merged'], {}, ['finished', 'due'], null],
  ['merge', ['answered'], {}, ['finished', 'due'], null],
  ['merge', ['branched'], {}, ['finished', 'held'], null],
  ['approval', ['closed'], {}, ['stopped', 'waiting'], null],
  ['merge', ['cancelled'], { starts: { 1: 2 } }, ['due', 'waiting'], null],
  ['merge', ['cancelled'], { starts: { 1: 1 } }, ['stopped', 'waiting'], null],
  ['merge', ['cancelled'], { dropped: [1] }, ['dropped', 'due'], null],
  ['merge', ['merged'], { problems: { 2: 'No.' } }, ['finished', 'stopped'], null],
  ['merge', ['merged', 'merged'], {}, ['finished', 'finished'], 'merged'],
  ['merge', ['merged', 'closed'], {}, ['finished', 'stopped'], null],
  ['merge', ['merged', 'closed'], { dropped: [2] }, ['finished', 'dropped'], 'finished'],
  ['merge', ['working'], { cancelled: {} }, ['running', 'stopped'], null],
  ['merge', ['merged'], { cancelled: {} }, ['finished', 'stopped'], 'cancelled'],
])(
  'waiting for the %s, with tasks %j and %j, the parts are %j and the group %s',
  (waitsFor, tasks, decided, states, outcome) => {
    const now = groupState(waitsFor, tasks, decided);
    expect(now.parts.map(({ state, isDue }) => (isDue ? 'due' : state))).toEqual(states);
    expect(dueOutcomeOf(now)).toBe(outcome);
  },
);

test('the part after a dropped one waits for what that one waited for', () => {
  const parts = partsOf({ split: [{}, {}, {}, {}] }, '/lib');
  const decisions = { dropped: [2, 3], starts: {}, problems: {} };
  const lastWith = (first) => partStatesOf(parts, [{ part: 1, progress: PROGRESS[first] }], decisions).at(-1);
  expect(lastWith('pushed')).toMatchObject({ isDue: false, note: 'Starts when part 1 is merged.' });
  expect(lastWith('merged').isDue).toBe(true);
});

test("a part starts from the branch that its repository's finished parts went to, or from the plan's moved base", () => {
  const onBranch = (branch, live = {}) => ({ progress: { base: { commit: 'c', branch }, live } });
  const baseOf = (repo, state, live) => {
    const lead = { setup: { repo: '/lib' }, ...onBranch('moved', live) };
    return inheritedBaseOf({ lead, parts: [{ repo: '/lib', state, tasks: [onBranch('main')] }] }, { repo });
  };
  expect(baseOf('/lib', 'running')).toBeUndefined();
  expect(baseOf('/lib', 'finished')).toBe('main');
  expect(baseOf('/lib', 'running', { base: 3 })).toBe('moved');
  expect(baseOf('/app', 'finished', { base: 3 })).toBeUndefined();
});

test('by default a part follows the one before, and waits for a merge only in its own repository', () => {
  expect(partsOf({ split: [{}, {}, { repo: '/b' }, { after: [] }] }, '/a')).toMatchObject([
    { after: [] },
    { after: [1], waitsFor: 'merge' },
    { after: [2], waitsFor: 'approval' },
    { after: [] },
  ]);
});

test.each([
  [[1], []],
  [[2], [1]],
  [[], [3]],
])('parts that wait for %j and %j are refused', (...afters) => {
  const split = afters.map((after) => ({ title: 'A part', after }));
  expect(() => planSchema.parse({ summary: 'Two.', steps: [], split })).toThrow('come before it');
});

test('repositories get the shortest names that differ', () => {
  const repos = ['https://a.example/team/app.git', 'git@a.example:other/app', '/srv/lib/'];
  expect(repos.map((repo) => repoNameOf(repo, repos))).toEqual(['team/app', 'other/app', 'lib']);
});
