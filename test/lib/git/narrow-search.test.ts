import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Mirror } from '../../../lib/git/mirror.ts';
import { narrowSearch, requiredLiterals } from '../../../lib/git/narrow-search.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

test.each([
  [String.raw`\bget_user\b|def (load|save)_all\(`, ['get_user', '_all(']],
  ['colou?r[|(]x{2}', ['colo']],
  ['(?i)price', undefined],
  [String.raw`\x41bcd`, undefined],
  ['price|.', undefined],
  ['(price)?', undefined],
])('a match of %s holds one of %j', (regex, literals) => {
  expect(requiredLiterals(regex)).toEqual(literals);
});

test('no line that a regular expression matches is ruled out', () => {
  const word = fc.constantFrom('a', 'b', 'aba', 'bab', String.raw`\.`);
  const atom = fc.oneof(word, word, fc.constantFrom('.', '[a|(]', '(aab|b)', '(?:bba)', String.raw`\w`));
  const piece = fc.tuple(atom, fc.constantFrom('', '', '', '?', '*', '+', '{0,2}', '|'));
  const regexes = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.flat().join(''));
  const lines = fc.string({ unit: fc.constantFrom('a', 'b', '.'), maxLength: 10 });
  fc.assert(
    fc.property(regexes, lines, (regex, line) => {
      const literals = requiredLiterals(regex);
      return !literals || !new RegExp(regex).test(line) || literals.some((text) => line.includes(text));
    }),
    { seed: 1, numRuns: 5_000 },
  );
});

test('a search keeps the files that may match', async () => {
  const repo = Repo.create({ a: 'Total (net)', b: 'total (net) é', c: 'other', d: '\0total (net)' });
  const mirror = new Mirror(repo.path, testSettings());
  const files = await Snapshot.of(mirror, (await mirror.resolveBase(null)).commit);
  const narrow = async (query) => (await narrowSearch(files, [...'abcd'], query)).join('');
  expect(await narrow({ pattern: 'total (n' })).toBe('b');
  expect(await narrow({ pattern: 'total (n', ignoresCase: true })).toBe('ab');
  expect(await narrow({ pattern: 'Tot.l|other', isRegex: true })).toBe('ac');
  expect(await narrow({ pattern: 'É', ignoresCase: true })).toBe('abcd');
});
