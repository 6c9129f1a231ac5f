import { codeOf, isCode, type Line, Pool, quotedLines, shapeOf, sideOf } from './lines.ts';
import type { Sighting, Wording } from './sighting.ts';
import type { TestCase } from './test-cases.ts';
import type { TestHunk } from './test-changes.ts';

const REMOVED: Wording = {
  kind: 'assertions-removed',
  one: 'An assertion is removed, and none takes its place.',
  many: '{count} assertions are removed, and none takes their place.',
};
const TRIVIAL: Wording = {
  kind: 'assertions-removed',
  one: 'This assertion cannot fail.',
  many: '{count} assertions cannot fail.',
};

const SWALLOWED: Wording = {
  kind: 'assertions-removed',
  one: 'The failure of an assertion is now caught and dropped.',
};

const CATCHES_FAILURE =
  /^except( BaseException| Exception)?( as \w+)?:|\b(except|catch|rescue)\b.*(Assert\w*(Error|Exception)|Throwable|\(Error\b)/;
/** All that an assertion about constants alone consists of. */
const VOCABULARY =
  /\b(assert(true|equals?|same|that|(is)?(not)?(null|none)|_eq)?|expect(?=\()|(self|require)(?=\.)|true|nil|null|none|\d+)\b|(?<=\)[\w.]{0,30}\.)(to\w*|be|is\w*|not)\b|(?<=\.)(ok|\w*equal|noerror)\b|(?<=(assert|require)\.\w{1,20}\()t(?=,)/gi;
const ASSERTION =
  /(?<![a-zA-Z])(?:assert(?:\b|[A-Z_]\w*!?\s?\()|Assert\w*[.(]|expect(?:[A-Z_]\w*)?\s?[({]|(?:EXPECT|ASSERT|REQUIRE|CHECK|BOOST_CHECK)\w*\(|XCTAssert|require\.[A-Z]|refute|raises\(|warns\(|verify\w*\(|fail\(|t\.(?:Error|Fatal|Fail)\w*\(|t\.(?:is|not|true|false|ok|throws|\w*[eE]qual)\w*\(|should(?:\.|Be|_)|must_|@Test ?\(expected|Expect\()/;
/** Tests often assert through a helper of their own. */
const HELPER =
  /^(?:await |self\.|this\.)?_?(?:check|test|validate|compare|equals?|same|ok|strictEqual|deepEqual)(?:[A-Z_]\w*)?\(/;
const TEST_HEADER = /^test\("",.*(=>|\bfunction\b)/;
const NOT_ASSERTION =
  /^(import|from|use|using|def|func|fn|function|(public|private|protected|static) )\b|\brequire\(/;
const CONSTANT = /(?:true|1|!false|not false)/.source;
const ALWAYS_TRUE = new RegExp(
  [
    `^assert ${CONSTANT}(,.*|;)?$`,
    `(?:assert(?:_?true|\\.(?:ok|true|istrue))?!?|(?:expect|require)[_.]true|require|check)\\((?:t, )?${CONSTANT}(?:, ?"")?\\)`,
    'assert[_.]?(?:is)?false\\((?:t, )?false\\)',
    `(?:expect|assertThat)\\(${CONSTANT}\\)`,
    '(?:\\bor|\\|\\|) true\\b',
  ].join('|'),
  'i',
);
const SELF_COMPARISON =
  /(?:(?:equals?|_eq!?|same)\((?:t, )?|^assert |expect\()([\w.$]+)(?:, ?| ===? |\)\.to[\w. ]{1,16}\()\1(?:\);?)?$/i;

export function isAssertion(line: Line): boolean {
  const code = codeOf(line);
  // Rust's `.expect("…")` only unwraps.
  const isHelper = HELPER.test(code) && !TEST_HEADER.test(code);
  return (ASSERTION.test(code.replaceAll('.expect(""', '')) || isHelper) && !NOT_ASSERTION.test(code);
}

function isTrivial(line: Line): boolean {
  const code = codeOf(line);
  const isWhole =
    code.split('(').length === code.split(')').length && /[)\w];?$/.test(code) && !/`|#\{/.test(line.text);
  const isConstant = isWhole && !/\w/.test(code.replace(VOCABULARY, ''));
  return isConstant || ALWAYS_TRUE.test(code) || SELF_COMPARISON.test(code);
}

function linesOf(tests: TestCase[]): Set<Line> {
  return new Set(tests.flatMap(({ header, body }) => [header, ...body]));
}

/** A new test that has some of an old one's lines. */
function isSplitOff({ body }: TestCase): boolean {
  return body.some(({ mark, text }) => mark === ' ' && /\w/.test(text));
}

/** The new handlers that drop the failure of an assertion which was there before. */
function findSwallowing({ lines: all, file }: TestHunk): Line[] {
  const lines = sideOf(all, 'new').filter(isCode);
  const old = new Set(sideOf(all, 'old').map(shapeOf));
  const catches = /\.[cm]?[jt]sx?$/.test(file.path) ? /\bcatch\b/ : CATCHES_FAILURE;
  let isGuarded = false;
  return lines.filter((line, at) => {
    const code = codeOf(line);
    if (/^(try|begin)\b/.test(code)) isGuarded = false;
    else if (old.has(shapeOf(line)) && isAssertion(line) && !/\bfail\(/.test(code)) isGuarded = true;
    const isEmpty = /(\{ ?\}|: pass)$/.test(code) || /^(pass|\}|end)$/.test(lines[at + 1]?.text ?? '');
    return isGuarded && line.mark === '+' && !old.has(shapeOf(line)) && catches.test(code) && isEmpty;
  });
}

/** Beside the code, only what is plainly a test counts. */
function holdsTests({ file: { path }, lines, before, after }: TestHunk): boolean {
  return (
    !path.endsWith('.rs') ||
    /(^|\/|_)tests?(\/|\.rs$)/.test(path) ||
    before.length + after.length > 0 ||
    lines.some(({ mark, text }) => mark === '-' && text.startsWith('assert_eq!'))
  );
}

export function findRemovedAssertions(all: TestHunk[]): Sighting[] {
  const hunks = all.filter(holdsTests).map((hunk) => {
    const quoted = {
      '-': quotedLines(sideOf(hunk.lines, 'old')),
      '+': quotedLines(sideOf(hunk.lines, 'new')),
    };
    const assertions = hunk.lines.filter(
      (line) => line.mark !== ' ' && !quoted[line.mark].has(line) && isAssertion(line),
    );
    const [lost, fresh] = [linesOf(hunk.lost), linesOf(hunk.fresh.filter((test) => !isSplitOff(test)))];
    const removed = assertions.filter((line) => line.mark === '-' && !lost.has(line) && !isTrivial(line));
    return { hunk, fresh, removed, added: assertions.filter(({ mark }) => mark === '+') };
  });
  const addedAnywhere = new Pool(hunks.flatMap(({ added }) => added.map(shapeOf)));
  const removedAnywhere = new Pool(hunks.flatMap(({ removed }) => removed.map(shapeOf)));

  return hunks.flatMap(({ hunk, fresh, removed, added }): Sighting[] => {
    const { path, action } = hunk.file;
    if (action === 'delete') return [];
    const gone = removed.filter((line) => !addedAnywhere.take(shapeOf(line)));
    // A new test's assertions do not make up for those that an old one loses.
    const instead = added.filter((line) => !removedAnywhere.take(shapeOf(line)) && !fresh.has(line));
    const trivial = gone.length > 0 ? instead.filter(isTrivial) : [];
    const hollow = hunk.fresh.flatMap(({ body }) => {
      const calls = body.filter((line) => isCode(line) && /\w/.test(line.text));
      return calls.every((line) => isAssertion(line) && ALWAYS_TRUE.test(codeOf(line))) ? calls : [];
    });
    return [
      ...[...trivial, ...hollow].map((line) => ({ wording: TRIVIAL, path, line })),
      ...findSwallowing(hunk).map((line) => ({ wording: SWALLOWED, path, line })),
      ...gone.slice(instead.length).map((line) => ({ wording: REMOVED, path, line })),
    ];
  });
}
