import { expect, test } from 'vitest';
import { describeFurtherCommit } from '../../../../lib/integrations/pull-requests/text.ts';

const PUSHED = 'Spell Hello with two l. No test covers it.';
const FILE = { path: 'src/a.js', action: 'delete' };

test.each([
  ['I renamed `a.b` to `c`, e.g. in main. It is clearer.', {}, 'Renamed `a.b` to `c`, e.g. in main'],
  [`${PUSHED}\n\n- Trim the name too.`, {}, 'Trim the name too'],
  [PUSHED, { answers: [{ text: 'Done. Moved the check up.' }] }, 'Moved the check up'],
  ['Done.', {}, 'Delete src/a.js'],
  ['', { push: { files: [FILE, { action: 'create' }] } }, 'Change src/a.js and 1 other file'],
])('a further commit with the notes %j and %j is titled %j', (notes, more, subject) => {
  const code = { notes, answers: [], push: { files: [FILE] }, ...more };
  expect(describeFurtherCommit({ code }, PUSHED)).toBe(subject);
  expect(describeFurtherCommit({ code, linksOnly: true }, PUSHED)).toMatch(/^(Delete|Change) src\/a.js/);
});
