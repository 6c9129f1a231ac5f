import { expect, test } from 'vitest';
import { parseCoverage } from '../../../../lib/checks/coverage/measure.ts';

test('a coverage file may be cut short, and a wrong line in it is named', () => {
  const row = '{"test": "a", "passed": true, "lines": {"a.py": [1]}}';
  expect(parseCoverage(`\uFEFF${row}\r\n\r\n${row.slice(0, 20)}`)).toHaveLength(1);
  expect(() => parseCoverage(`${row}\n{"test": "b"}\n`)).toThrow(/^Line 2 of the coverage file: passed/);
});
