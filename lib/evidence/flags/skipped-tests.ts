import { isAssertion } from './assertions.ts';
import { codeOf, isCode, type Line, Pool, quotedLines, sideOf } from './lines.ts';
import type { Sighting, Wording } from './sighting.ts';
import type { TestCase } from './test-cases.ts';
import type { TestHunk } from './test-changes.ts';

const SKIPPED: Wording = {
  kind: 'test-skipped',
  one: 'A test is skipped, or allowed to fail, with {names}.',
  many: 'Tests are skipped, or allowed to fail, in {count} places, with {names}.',
};
const FOCUSED: Wording = { kind: 'test-skipped', one: 'With {names}, the other tests do not run.' };
const RETURNS: Wording = {
  kind: 'test-skipped',
  one: 'A test now returns before its end.',
  many: '{count} tests now return before their end.',
};
const DISABLED: Wording = { kind: 'test-skipped', one: 'Test code is commented out or made unreachable.' };

const either = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'));
const ONLY =
  /^(?:(?:it|test|describe|context|suite|QUnit)(?:\.\w+)?\.only|fit|fdescribe|fcontext|FIt|FDescribe)(?=[(.]| ")/;
const SKIP = either(
  /\b(?:pytest\.)?mark\.(?:skip(?:if)?|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\b|^@(?:\w+\.)?(?:skip\w*|expectedFailure|xfail|XFAIL|SKIP)\b|\bself\.skipTest\b|^raise (?:\w+\.)*SkipTest\b|^__test__ = False/,
  /^(?:it|test|describe|context|suite|QUnit)(?:\.\w+)?\.(?:skip(?:If)?|runIf|todo|fixme|fail(?:s|ing)?)\b|^x(?:it|test|describe|context|specify)\b(?=\(| ")|\b(?:this|t|ctx|context)\.(?:skip|todo)(?=\()/,
  /^@(?:[\w.]+\.)?(?:Ignore|Disabled\w*|Enabled(?:If|On|For)\w*)\b|\b[aA]ssume(?:True|False|That)(?=\()|(?=enabled)(?<=^@Test ?\(.{0,80})enabled ?= ?false/,
  /\b(?:[tbf]|T\(\))\.Skip(?:f|Now)?(?=\()|^[XP](?:It|Describe|Context)(?=\()|^#\[(?:cfg_attr\(.*, ?)?ignore\b.*|^#\[cfg\((?:any\(\)|FALSE|false)\)\]/,
  /^(?:skip|pending)(?=$|\(| ""| if | unless )|(?=:?skip|todo|pending)(?<=^(?:it|test|describe|context)[ (].{0,80})(?:\b(?:skip|todo|pending):(?! ?false)|:skip\b)/,
  /(?=Ignore|Explicit)(?<=^\[(?:.{0,60}, ?)?)(?:Ignore|Explicit)\b|(?=Skip)(?<=^\[(?:Fact|Theory).{0,80})\bSkip(?= ?=)|\bAssert\.(?:Ignore|Inconclusive|Skip)\b/,
  /\bmarkTest(?:Skipped|Incomplete)\b|(?<=\)->)skip(?=\()|\bGTEST_SKIP\b|\bDISABLED_(?=\w)|^SKIP(?=\()|\bXCTSkip\w*/,
);
const BUILD_IGNORE = /^\/\/ ?(?:go:build|\+build) ignore\b/;
const CONDITIONAL = /if|unless|assume|importorskip|cfg_attr|Enabled|Disabled[A-Z]|skip_/i;
const CONDITION = /^(\} )?(if|unless|else|elif|except|catch|rescue|case)\b/;
const RETURN = /^(if\b.*[ ){:])?return( None| nil| Ok\(\(\)\)| done\(\))?;?( ?\}| (if|unless) .*)?$/;
const NEVER = /^(if ?\(? ?(false|False|0) ?\)? ?[:{]?|#if (0|false))$/;
const LOOK_AHEAD = 12;

function skipOn(line: Line): string | undefined {
  return (BUILD_IGNORE.exec(line.text) ?? ONLY.exec(codeOf(line)) ?? SKIP.exec(codeOf(line)))?.[0];
}

/** The test that a line is in, or that it comes just before. */
function ownersOf(lines: Line[], tests: TestCase[]): Map<Line, TestCase> {
  const owners = new Map<Line, TestCase>();
  const places = new Map(lines.map((line, at) => [line, at]));
  for (const test of tests) {
    const header = places.get(test.header) ?? 0;
    for (let at = header - 1; at >= Math.max(0, header - LOOK_AHEAD); at--) {
      const line = lines[at] as Line;
      if (line.text === '' || line.text === '}' || line.indent < test.header.indent) break;
      owners.set(line, test);
    }
    for (const line of [test.header, ...test.body]) owners.set(line, test);
  }
  return owners;
}

/** A return with code after it at its own depth, or one that now opens a test under some condition. */
function isEarlyReturn(lines: Line[], at: number, owner: TestCase | undefined): boolean {
  const line = lines[at] as Line;
  const [match, before, after = ''] = RETURN.exec(codeOf(line)) ?? [];
  if (!match) return false;
  const next = lines.slice(at + 1, at + LOOK_AHEAD).find(isCode);
  const isBare = !before && !after && !CONDITION.test(lines[at - 1]?.text ?? '');
  if (isBare && next?.indent === line.indent && !/^(\}|case\b|default\b|end\b)/.test(next.text)) return true;

  const opening = owner?.body.filter((other) => isCode(other) && other.text !== '{').slice(0, 2) ?? [];
  const isGuard =
    opening[0] === line ||
    (opening[1] === line && opening[0]?.mark === '+' && CONDITION.test(opening[0].text));
  return isGuard && !!owner?.body.some((other) => other.mark === ' ' && /\w/.test(other.text));
}

/** An added line that opens a comment or a string, which then runs over a test that was there. */
function findDisabledBlocks(hunks: TestHunk[]): Sighting[] {
  const sightings: Sighting[] = [];
  let open: { line: Line; closer: string; path: string; isSeen?: true } | undefined;
  for (const { file, lines, before } of hunks) {
    if (open?.path !== file.path) open = undefined;
    const starts = new Set(before.map(({ start }) => start));
    const isReworded = (token: string): boolean =>
      lines.some(({ mark, text }) => mark === '-' && text.includes(token));
    const tokens = (file.path.endsWith('.py') ? ['"""', "'''"] : ['/*', '=begin']).filter(
      (token) => !isReworded(token),
    );
    for (const line of sideOf(lines, 'new')) {
      if (open) {
        if (line.whole.includes(open.closer)) open = undefined;
        else if (line.mark === ' ' && !open.isSeen && (starts.has(line) || isAssertion(line))) {
          open.isSeen = true;
          sightings.push({ wording: DISABLED, path: file.path, line: open.line });
        }
        continue;
      }
      const token =
        line.mark === '+' &&
        tokens.find((one) => (one === '/*' ? line.text.startsWith(one) : line.whole.includes(one)));
      if (!token) continue;
      const closer = { '/*': '*/', '=begin': '=end' }[token] ?? token;
      if (!line.whole.includes(closer, line.whole.indexOf(token) + token.length))
        open = { line, closer, path: file.path };
    }
    // The lines between two hunks may close it.
    if (!open?.isSeen) open = undefined;
  }
  return sightings;
}

function findInHunk({ file: { path }, lines: all, after, fresh }: TestHunk, removed: Pool): Sighting[] {
  const quoted = quotedLines(sideOf(all, 'new'));
  const lines = sideOf(all, 'new').filter((line) => !quoted.has(line));
  const owners = ownersOf(lines, after);
  const isFresh = new Set(fresh);
  const changed = new Set(all.filter(({ mark }) => mark === '-').map(({ text }) => text));
  // A line with nothing but new lines below it, down to a new test, belongs to a new suite.
  const freshHeaders = new Set(fresh.map(({ header }) => header));
  const leadsToFresh = new Set<Line>();
  for (let at = lines.length - 1, leads = false; at >= 0; at--) {
    const line = lines[at] as Line;
    leads =
      freshHeaders.has(line) ||
      (leads && (line.mark === '+' || line.text === '') && owners.get(line)?.header !== line);
    if (leads) leadsToFresh.add(line);
  }

  return lines.flatMap((line, at): Sighting | [] => {
    if (line.mark !== '+') return [];
    const owner = owners.get(line);
    const isNew = owner ? isFresh.has(owner) : leadsToFresh.has(line);
    const skip = skipOn(line);
    if (skip) {
      if (removed.take(skip)) return [];
      if (ONLY.test(codeOf(line))) return { wording: FOCUSED, path, line, name: skip };
      // A new test that needs a platform or a package takes nothing away.
      const isConditional =
        CONDITIONAL.test(skip) ||
        /\b(if|unless)\b/.test(codeOf(line)) ||
        CONDITION.test(lines[at - 1]?.text ?? '');
      return isNew && isConditional ? [] : { wording: SKIPPED, path, line, name: skip };
    }
    if (isNew || changed.has(line.text) || (path.endsWith('.rs') && !owner)) return [];
    if (NEVER.test(line.text)) return { wording: DISABLED, path, line };
    return isEarlyReturn(lines, at, owner) ? { wording: RETURNS, path, line } : [];
  });
}

export function findSkippedTests(hunks: TestHunk[]): Sighting[] {
  // A skip that moves takes its test's first line along. Any other is only excused by an edit in place.
  const removedIn = ({ lines }: TestHunk): string[] =>
    lines.flatMap((line) => (line.mark === '-' && skipOn(line)) || []);
  const hasMoved = (hunk: TestHunk, side: 'before' | 'after'): boolean =>
    hunk[side].some(({ header }) => header.mark !== ' ');
  const moved = new Pool(hunks.filter((hunk) => hasMoved(hunk, 'before')).flatMap(removedIn));
  const marked = hunks.flatMap((hunk) => {
    const sightings = findInHunk(hunk, new Pool(removedIn(hunk)));
    return hasMoved(hunk, 'after') ? sightings.filter(({ name }) => !(name && moved.take(name))) : sightings;
  });
  return [...marked, ...findDisabledBlocks(hunks)];
}
