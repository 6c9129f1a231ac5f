import { expect, test } from 'vitest';
import { digestOf, linesViewedIn } from '../../../lib/agent/digest.ts';

const call = (name, input, result) => ({ id: '', name, arguments: JSON.stringify(input), result });
const TURNS = [
  {
    text: 'Trying the fix.',
    calls: [
      call('view', { path: 'a.py', line: 40 }, 'a.py, lines 40-60 of 60:\n40\tpass'),
      call('view', { path: 'b.py' }, 'b.py, lines 1-9 of 9:\n1\tpass'),
      call('edit', { path: 'a.py', old_text: 'MIN', new_text: 'MAX' }, 'Edited.'),
      call('shell', { command: 'pytest' }, `${'.\n'.repeat(1_000)}the failure\n${'.\n'.repeat(1_000)}done`),
    ],
  },
];

test('a digest has the edits and commands, in as much detail as fits', () => {
  expect(digestOf(TURNS, 10_000)).toMatch(/^Trying the fix.\nedit .*"MAX".*\n\$ pytest\n[.\n]+the failure/);
  expect(digestOf(TURNS, 1_000)).toMatch(/"MAX".*\$ pytest.* cut .*done$/s);
});

test('only a part of a file counts as looked at', () => {
  expect(linesViewedIn(TURNS)).toEqual([{ path: 'a.py', line: 40, endLine: 60 }]);
});
