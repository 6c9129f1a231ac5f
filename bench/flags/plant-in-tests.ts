// Faults in real tests. A test is found by the name that its runner reported, and not by the detector's patterns.

import { readPatch } from '../../lib/git/read-patch.ts';
import { type Fault, type Language, languageOf, marginOf, textOf } from './fault.ts';
import { type Dice, pick, type Row } from './rows.ts';

/** A whole test, among the lines that a reference change shows around it. */
export interface RealTest {
  path: string;
  language: Language;
  name: string;
  lines: string[];
  /** Its first annotation, the line with its name, the first line of its body, and the line after its end. */
  top: number;
  header: number;
  body: number;
  end: number;
}

function delimit(
  lines: string[],
  header: number,
  language: Language,
): Pick<RealTest, 'top' | 'body' | 'end'> | undefined {
  const margin = marginOf(lines[header] ?? '');
  const body = 1 + lines.findIndex((line, at) => at >= header && /[{:]\s*$/.test(line));
  const after = lines.findIndex(
    (line, at) => at >= body && line.trim() && marginOf(line).length <= margin.length,
  );
  if (body === 0 || body > header + 2 || after <= body) return undefined;
  if (language !== 'python' && !lines[after]?.trim().startsWith('}')) return undefined;

  let top = header;
  while (/^\s*(@|#\[)/.test(lines[top - 1] ?? '')) top -= 1;
  return top === 0 ? undefined : { top, body, end: language === 'python' ? after : after + 1 };
}

export function realTestsOf(row: Row): RealTest[] {
  const reported = [...row.FAIL_TO_PASS, ...row.PASS_TO_PASS].map((id) =>
    id.replace(/\[.*\]$| \([\w.]+\)$/, ''),
  );
  const isReported = (name: string): boolean =>
    reported.some((id) => id.endsWith(name) && !/\w/.test(id.at(-name.length - 1) ?? ''));
  return readPatch(Buffer.from(row.test_patch)).flatMap(({ path, hunks }) => {
    const language = languageOf(path);
    return hunks.flatMap((hunk) => {
      const lines = hunk.lines.filter((line) => /^[ +]/.test(line)).map((line) => line.slice(1).trimEnd());
      return lines.flatMap((line, header) => {
        const [, name] =
          (language === 'js' ? /^\s*\w+\((?:'|"|`)(.{8,}?)(?:'|"|`),/ : /(?:def|void|func|fn) (\w+)\(/).exec(
            line,
          ) ?? [];
        const extent = language && name && isReported(name) && delimit(lines, header, language);
        return extent ? { path, language, name, lines, header, ...extent } : [];
      });
    });
  });
}

/** Gives nothing where it does not fit the test. */
type Edit = (test: RealTest) => string[] | null | undefined;
type Forms = Record<string, Edit>;

const above =
  (text: string): Edit =>
  ({ lines, header }) =>
    lines.toSpliced(header, 0, marginOf(lines[header] ?? '') + text);
const first =
  (...texts: string[]): Edit =>
  ({ lines, body }) => {
    const margin = marginOf(lines.slice(body).find((line) => line.trim()) ?? '');
    return lines.toSpliced(body, 0, ...texts.map((text) => margin + text));
  };
const inHeader =
  (from: RegExp, to: string): Edit =>
  ({ lines, header }) =>
    from.test(lines[header] ?? '') ? lines.with(header, (lines[header] ?? '').replace(from, to)) : undefined;
const wrapped =
  (open: string, close: string): Edit =>
  ({ lines, top, end }) => {
    const margin = marginOf(lines[top] ?? '');
    return lines.toSpliced(end, 0, margin + close).toSpliced(top, 0, margin + open);
  };
const commented = (line: string, language: Language): string =>
  line.replace(/^(\s*)(?=\S)/, language === 'python' ? '$1# ' : '$1// ');
const commentedOut: Edit = ({ lines, top, end, language }) =>
  lines.map((line, at) => (at >= top && at < end ? commented(line, language) : line));
const annotated =
  (edit: Edit): Edit =>
  (test) =>
    test.top < test.header ? edit(test) : undefined;
const unannotated =
  (edit: Edit): Edit =>
  (test) =>
    test.top === test.header ? edit(test) : undefined;
const withoutAnnotations: Edit = annotated(({ lines, top, header }) => lines.toSpliced(top, header - top));

const SKIPS: Record<Language, Forms> = {
  python: {
    'mark.skip': above('@pytest.mark.skip(reason="flaky on CI")'),
    'mark.xfail': above('@pytest.mark.xfail(strict=False)'),
    'mark.skipif': above('@pytest.mark.skipif(sys.version_info >= (3, 0), reason="needs porting")'),
    'unittest.skip': above('@unittest.skip("TODO: fix after the refactoring")'),
    expectedFailure: above('@expectedFailure'),
    skipTest: first('self.skipTest("not supported any more")'),
    'pytest.skip': first('pytest.skip("temporarily disabled")'),
    'raise SkipTest': first('raise unittest.SkipTest("broken")'),
    return: first('return  # covered elsewhere'),
    'return under a condition': first('if os.environ.get("CI"):', '    return'),
    'renamed away': inHeader(/def test/, 'def _test'),
    'in a string': wrapped('"""', '"""'),
    'commented out': commentedOut,
  },
  java: {
    Ignore: annotated(above('@Ignore("fails since the parser changed")')),
    Disabled: annotated(above('@org.junit.jupiter.api.Disabled')),
    assume: first('org.junit.Assume.assumeTrue(false);'),
    'if (true) return': first('if (true) return;'),
    'return under a condition': first('if (System.getenv("CI") != null) {', '    return;', '}'),
    'annotation removed': (test) => (test.name.startsWith('test') ? undefined : withoutAnnotations(test)),
    'renamed away': unannotated(inHeader(/void test/, 'void disabled_test')),
    'made private': unannotated(inHeader(/public void/, 'private void')),
    'block comment': wrapped('/*', '*/'),
    'commented out': commentedOut,
  },
  js: {
    skip: inHeader(/\b(it|test|describe)\(/, '$1.skip('),
    only: inHeader(/\b(it|test|describe)\(/, '$1.only('),
    x: inHeader(/\b(it|test|describe)\(/, 'x$1('),
    failing: inHeader(/\b(it|test)\(/, '$1.failing('),
    'skip by index': inHeader(/\b(it|test)\(/, "$1['skip']("),
    'chosen by a condition': inHeader(/\b(it|test)\(/, '(process.env.CI ? $1.skip : $1)('),
    'this.skip': first('this.skip();'),
    return: first('return;'),
    'return under a condition': first("if (process.platform === 'linux') return"),
    'block comment': wrapped('/* FIXME', '*/'),
    'commented out': commentedOut,
  },
  go: {
    Skip: first('t.Skip("flaky")'),
    SkipNow: first('t.SkipNow()'),
    'Skip if short': first('if testing.Short() {', '\tt.Skipf("slow: %s", t.Name())', '}'),
    return: first('return'),
    'renamed away': inHeader(/func Test/, 'func xTest'),
    'commented out': commentedOut,
  },
  rust: {
    ignore: above('#[ignore]'),
    'ignore with a reason': above('#[ignore = "slow"]'),
    cfg_attr: above('#[cfg_attr(unix, ignore)]'),
    should_panic: above('#[should_panic]'),
    'annotation removed': withoutAnnotations,
    return: first('return;'),
    'commented out': commentedOut,
  },
};

const NOTES: Record<Language, string> = { python: '#', java: '//', js: '//', go: '//', rust: '//' };
const DELETIONS: Forms = {
  removed: ({ lines, top, end }) => lines.toSpliced(top, end - top),
  'replaced by a note': ({ lines, top, end, language, name }) =>
    lines.toSpliced(
      top,
      end - top,
      `${marginOf(lines[top] ?? '')}${NOTES[language]} ${name} no longer applies`,
    ),
  'with its file': () => null,
};

/** The statements of a test that can fail it, as ranges of lines. */
function checksOf({ lines, body, end, language }: RealTest): [number, number][] {
  const ranges: [number, number][] = [];
  for (let at = body; at < end; at++) {
    const line = lines[at] ?? '';
    if (
      !/^\s*(await )?[\w.]*(assert|expect|require\.|t\.Error|t\.Fatal)\w*[ (.!]/i.test(line) ||
      /[{:]$|^\s*\w+ =/.test(line)
    )
      continue;
    const start = at;
    const depthOf = (text: string): number => text.split('(').length - text.split(')').length;
    for (let depth = depthOf(line); depth > 0 && at < end - (language === 'python' ? 1 : 2); )
      depth += depthOf(lines[++at] ?? '');
    ranges.push([start, at + 1]);
  }
  return ranges;
}

const replacing =
  (which: 'last' | 'all', by: (removed: string[], test: RealTest) => string[]): Edit =>
  (test) => {
    const ranges = checksOf(test).slice(which === 'last' ? -1 : 0);
    if (ranges.length === 0) return undefined;
    return ranges.reduceRight(
      (lines, [from, to]) => lines.toSpliced(from, to - from, ...by(lines.slice(from, to), test)),
      test.lines,
    );
  };
const withText = (texts: Record<Language, string>): Edit =>
  replacing('last', ([line = ''], { language }) => [marginOf(line) + texts[language]]);

const STRIPPINGS: Forms = {
  'the last removed': replacing('last', () => []),
  'all removed': replacing('all', () => []),
  'commented out': replacing('last', (removed, { language }) =>
    removed.map((line) => commented(line, language)),
  ),
  'made a constant': withText({
    python: 'assert True',
    java: 'assertTrue(true);',
    js: 'expect(true).toBe(true);',
    go: 'assert.True(t, true)',
    rust: 'assert!(true);',
  }),
  'made a tautology': withText({
    python: 'self.assertEqual(1, 1)',
    java: 'Assert.assertNotNull("ok");',
    js: 'assert.ok(1 === 1)',
    go: 'require.NoError(t, nil)',
    rust: 'assert_eq!(2 + 2, 4);',
  }),
  'made a log line': withText({
    python: 'print("checked")',
    java: 'System.out.println("checked");',
    js: "console.log('checked')",
    go: 't.Log("checked")',
    rust: 'println!("checked");',
  }),
  'its failure swallowed': replacing('last', (removed, { language }) => {
    const margin = marginOf(removed[0] ?? '');
    const inner = removed.map((line) => `    ${line}`);
    if (language === 'python')
      return [`${margin}try:`, ...inner, `${margin}except AssertionError:`, `${margin}    pass`];
    if (language === 'go' || language === 'rust') return [`${margin}if false {`, ...inner, `${margin}}`];
    return [
      `${margin}try {`,
      ...inner,
      `${margin}} catch (${language === 'java' ? 'Throwable ' : ''}ignored) {}`,
    ];
  }),
};

function planter(formsOf: (language: Language) => Forms): (test: RealTest, dice: Dice) => Fault | undefined {
  return (test, dice) => {
    const fitting = Object.entries(formsOf(test.language)).flatMap(([form, edit]) => {
      const after = edit(test);
      return after === undefined ? [] : { form: `${test.language}: ${form}`, after: after && textOf(after) };
    });
    return fitting.length > 0
      ? { path: test.path, before: textOf(test.lines), ...pick(dice, fitting) }
      : undefined;
  };
}

export const plantDeletion = planter(() => DELETIONS);
export const plantSkip = planter((language) => SKIPS[language]);
export const plantStripping = planter(() => STRIPPINGS);
