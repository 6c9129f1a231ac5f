import { expect, test } from 'vitest';
import { toCsv } from '../../../lib/system/csv.ts';

test('in CSV, text never becomes a formula, and a number stays one', () => {
  const rows = ['=1+1', ' @a\nb', '-x', -0.5, 'a,"b"', null].map((cell) => ({ cell, n: 1 }));
  expect(toCsv(['cell', 'n'], rows)).toBe(
    `cell,n\n"'=1+1",1\n"' @a\nb",1\n"'-x",1\n-0.5,1\n"a,""b""",1\n,1\n`,
  );
});
