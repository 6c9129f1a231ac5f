import { kindOf } from '../../search/kinds.ts';
import {
  type ChangedText,
  isCode,
  isFixtureOrVendored,
  type Line,
  quotedLines,
  type Side,
  sideOf,
} from './lines.ts';

/** A test's first line, and as much of its body as the hunk shows. */
export interface TestCase {
  name: string;
  /** The annotation that makes it a test, or else the line with its name. */
  start: Line;
  header: Line;
  body: Line[];
}

interface Dialect {
  files: RegExp;
  /** Its last group that matches is the name. */
  header?: RegExp;
  /** Makes a test of the function that follows. */
  annotation?: RegExp;
}

const TITLE = /(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`([^`]*)`)/.source;
const DIALECTS: Dialect[] = [
  { files: /\.py$/, header: /^(?:async )?def (test\w*)\s*\(/ },
  {
    files: /\.([cm]?[jt]sx?|coffee)$/,
    header: new RegExp(
      `^(?:await )?(?:QUnit\\.|Deno\\.|t\\.)?(?:[xf]?(?:it|test|specify)|[a-z]+Test)(?:(?:\\.\\w+){1,3}(?:\\(.*\\))??)?\\s?\\(\\s*(?:${TITLE}|$)`,
    ),
  },
  {
    files: /\.(java|kts?|groovy|scala)$/,
    header: /^public\s+(?:final\s+)?void\s+(test\w*)\s*\(\s*\)/,
    annotation: /^@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory|Theory)\b/,
  },
  {
    files: /_test\.go$/,
    header: new RegExp(
      `^func (?:\\([^)]*\\) )?((?:Test|Fuzz)(?!Main\\b)\\w*)\\(|^(?:t\\.Run|[XFP]?It)\\(${TITLE}`,
    ),
  },
  { files: /\.rs$/, annotation: /^#\[(?:\w+::)*(?:test|rstest|wasm_bindgen_test)\b/ },
  { files: /\.rb$/, header: new RegExp(`^def (test_\\w+)|^[xf]?(?:it|specify|scenario|test)[ (]${TITLE}`) },
  { files: /\.cs$/, annotation: /^\[(?:Fact|Theory|Test|TestCase|TestMethod|DataTestMethod)\b/ },
  {
    files: /\.php$/,
    header: new RegExp(`^(?:public )?function (test\\w*)\\(|^(?:it|test)\\(${TITLE}`),
    annotation: /^#\[Test\]|^(?:\/\*)?\* @test\b/,
  },
  {
    files: /\.(c|cc|cpp|cxx)$/,
    header: new RegExp(
      `^(?:TYPED_)?TEST(?:_[FP])?\\(\\w+, ?(\\w+)|^(?:TEST_CASE|SCENARIO)\\(${TITLE}|^(?:BOOST_AUTO_TEST_CASE|START_TEST)\\((\\w+)|^(?:static )?void (test_\\w+)\\(`,
    ),
  },
  { files: /\.swift$/, header: /^func (test\w*)\(/ },
];
const ANNOTATION = /^(@[\w.]+(\(.*?\))?\s*|#?\[.*?\]\s*)+/;
const FUNCTION_NAME = /(?:\b(\w+)|`([^`]+)`)\s?(?:<[^<>()]*>)?\(/;
const MOST_ANNOTATION_LINES = 12;
const LONGEST_BODY = 500;

/** Rust keeps tests beside the code. */
export function mayHoldTests({ path, from = path }: ChangedText): boolean {
  const isTest = (name: string): boolean =>
    kindOf(name) === 'test' || /\.rs$|(Tests?|IT)\.\w+$|(^|\/)(conftest\.py|test\.\w+)$/.test(name);
  return (
    (isTest(path) || isTest(from)) &&
    !isFixtureOrVendored(path) &&
    DIALECTS.some(({ files }) => files.test(from))
  );
}

function findHeader(
  lines: Line[],
  at: number,
  { header, annotation }: Dialect,
): [number, string] | undefined {
  const { text } = lines[at] as Line;
  if (annotation?.test(text)) {
    for (const [ahead, line] of lines.slice(at, at + MOST_ANNOTATION_LINES).entries()) {
      const match = isCode(line) ? FUNCTION_NAME.exec(line.text.replace(ANNOTATION, '')) : null;
      if (match) return [at + ahead, match[1] ?? match[2] ?? ''];
    }
    return [at, ''];
  }
  const match = header?.exec(text);
  if (!match) return undefined;
  // A formatter puts a long title on a line of its own.
  const name = match.slice(1).findLast(Boolean) ?? lines[at + 1]?.text.replace(/^["'`]|["'`],?$/g, '');
  return [at, name ?? ''];
}

function bodyAfter(lines: Line[], at: number): Line[] {
  const { indent } = lines[at] as Line;
  const body: Line[] = [];
  for (let next = at + 1; next < lines.length && body.length < LONGEST_BODY; next++) {
    const line = lines[next] as Line;
    if (isCode(line) && line.indent <= indent && !/^(\{|\).*[:{]|throws .*)$/.test(line.text)) break;
    body.push(line);
  }
  return body;
}

export function testsIn({ path, from = path }: ChangedText, hunk: Line[], side: Side): TestCase[] {
  const dialect = DIALECTS.find(({ files }) => files.test(from));
  const quoted = quotedLines(sideOf(hunk, side));
  const lines = sideOf(hunk, side).filter((line) => !quoted.has(line));
  const tests: TestCase[] = [];
  for (let at = 0; dialect && at < lines.length; at++) {
    const [end, name = ''] = findHeader(lines, at, dialect) ?? [];
    if (end === undefined) continue;
    tests.push({ name, start: lines[at] as Line, header: lines[end] as Line, body: bodyAfter(lines, end) });
    at = end;
  }
  return tests;
}
