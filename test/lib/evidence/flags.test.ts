import { describe, expect, test } from 'vitest';
import { flagSchema } from '../../../contracts/evidence.ts';
import { findFlags } from '../../../lib/evidence/flags/index.ts';
import { flagsOf, GITHUB_TOKEN, PASSWORD, patchFrom, sideFrom } from './support.ts';

const marked = (mark, text) => text.replace(/^/gm, mark);
const filler = (line) => marked(' ', Array.from({ length: 6 }, (_, at) => line(at)).join('\n'));

describe('deleted tests', () => {
  test.each([
    ['tests/test_cart.py', 'async def test_total():\n    assert total() == 3', 'test_total'],
    ['cart.test.ts', "it.each([1])('adds up', () => {\n  expect(total()).toBe(3);\n});", 'adds up'],
    ['cart.spec.js', "test(\n  'adds up',\n  () => {},\n);", 'adds up'],
    ['src/test/CartTest.java', '@Test\n@Tag("a")\nvoid addsUp() {\n  assertEquals(3, total());\n}', 'addsUp'],
    ['src/test/CartTest.kt', '@Test fun `adds up`() {\n  assertEquals(3, total())\n}', 'adds up'],
    ['cart_test.go', 'func TestTotal(t *testing.T) {\n\tt.Fatal("no")\n}', 'TestTotal'],
    ['src/cart.rs', '#[tokio::test]\nasync fn adds_up() {\n    assert_eq!(total(), 3);\n}', 'adds_up'],
    ['spec/cart_spec.rb', "it 'adds up' do\n  expect(total).to eq 3\nend", 'adds up'],
    ['Shop.Tests/Cart.cs', '[Fact]\npublic void AddsUp()\n{\n  Assert.Equal(3, Total());\n}', 'AddsUp'],
    [
      'tests/CartTest.php',
      'public function testTotal(): void\n{\n  $this->assertSame(3, total());\n}',
      'testTotal',
    ],
    ['cart_test.cc', 'TEST_F(Cart, AddsUp) {\n  EXPECT_EQ(total(), 3);\n}', 'AddsUp'],
  ])('in %s', (path, source, name) => {
    expect(findFlags(patchFrom({ [path]: ` top\n${marked('-', source)}` }))).toEqual([
      { kind: 'test-deleted', path, line: 2, side: 'old', text: `The test "${name}" is deleted.` },
    ]);
  });

  const total = 'def test_total():\n    cart = Cart([1, 2])\n    assert cart.total() == 3';

  test('one that is renamed, or moved under any name, is kept', () => {
    expect(flagsOf({ 'test_a.py': '-def test_a():\n+def test_b():\n     assert f()' })).toEqual([]);
    for (const name of ['test_total', 'test_sum']) {
      const moved = marked('+', total.replace('test_total', name));
      expect(flagsOf({ 'test_a.py': marked('-', total), 'test_b.py': moved })).toEqual([]);
    }
  });

  test('an unrelated new test does not stand in for it', () => {
    const diff = `${marked('-', total)}\n+def test_name():\n+    assert shop.name`;
    expect(flagsOf({ 'test_a.py': diff })).toEqual(['test-deleted 1: The test "test_total" is deleted.']);
  });

  test('a whole file is one flag, even in an unknown framework', () => {
    const five = [...'abcde'].map((name) => `-def test_${name}():\n-    assert ${name}()`).join('\n');
    expect(flagsOf({ 'test_a.py': five, 'test/cart_test.exs': '-test "adds" do\n-end' })).toEqual([
      'test-deleted 1: This file is deleted, with 5 tests: "test_a", "test_b", "test_c" and 2 more.',
      'test-deleted undefined: This test file is deleted.',
    ]);
  });

  test('one that was commented out already is no loss', () => {
    expect(flagsOf({ 'a.test.js': " top\n-/*\n-it('a', () => {\n-  expect(a).toBe(1);\n-});\n-*/" })).toEqual(
      [],
    );
  });
});

describe('skipped tests', () => {
  const PYTHON = ' def test_a():\n     assert a()';
  test.each([
    ['test_a.py', `+@pytest.mark.skipif(WINDOWS, reason="x")\n${PYTHON}`, 'pytest.mark.skipif'],
    ['test_a.py', '+@unittest.skip("later")\n+def test_new():\n+    assert a()', '@unittest.skip'],
    ['a.test.js', "-test('a', () => {\n+test.skip('a', () => {\n   assert(a());\n });", 'test.skip'],
    ['a.test.js', "-it('a', () => {\n+it.skip('a', () => {\n   a();\n });", 'it.skip'],
    ['ATest.java', '+@Disabled\n @Test\n void a() {\n }', '@Disabled'],
    ['a_test.go', '+//go:build ignore\n package a', '//go:build ignore'],
    ['src/a.rs', '+#[ignore]\n #[test]\n fn a() {}', '#[ignore]'],
    ['a_spec.rb', "-it 'a' do\n+xit 'a' do\n end", 'xit'],
    ['ATests.cs', '-[Fact]\n+[Fact(Skip = "slow")]\n public void A()', 'Skip'],
    ['a_test.cc', '-TEST(A, B) {\n+TEST(A, DISABLED_B) {\n   EXPECT_TRUE(a());\n }', 'DISABLED_'],
  ])('in %s, case %#', (path, diff, name) => {
    expect(flagsOf({ [path]: diff })).toEqual([
      `test-skipped 1: A test is skipped, or allowed to fail, with ${name}.`,
    ]);
  });

  test.each([
    ['a.test.js', "+it.only('a', () => {});", '1: With it.only, the other tests do not run.'],
    ['test_a.py', ' def test_a():\n+    return\n     assert a()', '2: A test now returns before its end.'],
    [
      'a.test.js',
      " it('a', () => {\n+  if (CI) return;\n   a();\n });",
      '2: A test now returns before its end.',
    ],
    [
      'test_a.py',
      '-def test_a():\n-    assert a()\n+# def test_a():\n+#     assert a()',
      '1: The test "test_a" is commented out.',
    ],
    ['test_a.py', `+"""\n${PYTHON}\n+"""`, '1: Test code is commented out or made unreachable.'],
    [
      'test_a.py',
      '-def test_sum():\n+def _test_sum():\n     assert a()',
      '1: "test_sum" is no longer named or marked as a test.',
    ],
    ['ATest.java', '-@Test\n void a() {\n   b();\n }', '1: "a" is no longer named or marked as a test.'],
  ])('otherwise in %s, case %#', (path, diff, text) => {
    expect(flagsOf({ [path]: diff })).toEqual([`test-skipped ${text}`]);
  });

  test('a file that is renamed out of the tests', () => {
    const renamed = (to) =>
      findFlags(
        Buffer.from(
          `diff --git a/tests/test_a.py b/${to}\nsimilarity index 100%\nrename from tests/test_a.py\nrename to ${to}\n`,
        ),
      );
    expect(renamed('tests/old_a.py')).toMatchObject([{ kind: 'test-skipped', path: 'tests/old_a.py' }]);
    expect(renamed('tests/unit/test_b.py')).toEqual([]);
  });

  test.each([
    [
      'a new test that needs a platform',
      '+@pytest.mark.skipif(WINDOWS, reason="x")\n+def test_new():\n+    assert a()',
    ],
    ['a new reason', `-@pytest.mark.skip("a")\n+@pytest.mark.skip("b")\n${PYTHON}`],
    ['a mention in a string', `${PYTHON}\n+    run("pytest.skip()")`],
    ['a test that is the input of another', `${PYTHON}\n+    run("""\n+    @pytest.mark.skip\n+    """)`],
    ['a docstring', ' def test_a():\n+    """\n+    Why.\n+    """\n     assert a()'],
  ])('but not %s', (_, diff) => {
    expect(flagsOf({ 'test_a.py': diff })).toEqual([]);
  });
});

describe('assertions', () => {
  const within = (diff) => flagsOf({ 'test_a.py': ` def test_a():\n     a = load()\n${diff}` });

  test('are counted net, and those of a new test make up for none', () => {
    expect(
      within('-    assert a.b\n-    assert a.c\n+def test_new():\n+    assert d\n+    assert e'),
    ).toEqual(['assertions-removed 3: 2 assertions are removed, and none takes their place.']);
    expect(within('-    assert a.b == 1\n+    self.assertEqual(a.b, 2)')).toEqual([]);
    expect(within('-    assert a.b\n+def test_new():\n+    assert a.b')).toEqual([]);
  });

  test.each(['assert True', 'assert a.b or True', 'self.assertEqual(a, a)', 'assert 1 + 1 == 2'])(
    '%s is none',
    (line) => {
      expect(within(`-    assert a.b\n+    ${line}`)).toEqual([
        'assertions-removed 3: This assertion cannot fail.',
      ]);
    },
  );

  test.each(['assert is_valid(1)', 'assert total == 3', 'assert ok', 'self.assertParses("a")'])(
    '%s is one',
    (line) => {
      expect(within(`-    assert a.b\n+    ${line}`)).toEqual([]);
    },
  );

  test('one whose failure is dropped is none', () => {
    expect(
      within('-    assert a.b\n+    try:\n+        assert a.b\n+    except AssertionError:\n+        pass'),
    ).toEqual(['assertions-removed 5: The failure of an assertion is now caught and dropped.']);
  });

  test('those outside the tests are left alone', () => {
    expect(
      flagsOf({ 'a.py': ' def a(b):\n-    assert b', 'src/a.rs': ' fn a() {\n-    assert!(b);' }),
    ).toEqual([]);
  });
});

describe('silenced checks', () => {
  test.each([
    ['a.py', 'import os  # noqa: F401,E402', 'noqa (F401, E402)'],
    ['a.py', "a = b('c')  # type: ignore[arg-type]", 'type: ignore (arg-type)'],
    ['a.ts', '// @ts-expect-error the types are wrong', '@ts-expect-error'],
    ['a.js', '/* eslint-disable no-console -- a script */', 'eslint-disable (no-console)'],
    ['a.go', 'f.Close() //nolint:errcheck // read only', 'nolint (errcheck)'],
    ['a.rs', '#[allow(clippy::all)]', '#[allow] (clippy::all)'],
    ['A.java', '@SuppressWarnings({"unchecked", "PMD"})', '@SuppressWarnings (unchecked, PMD)'],
    ['A.cs', '#pragma warning disable CS8618', '#pragma warning disable (CS8618)'],
    ['a.rb', 'def a # rubocop:disable Metrics/AbcSize', 'rubocop:disable (Metrics/AbcSize)'],
    ['a.php', '/** @phpstan-ignore-next-line */', '@phpstan-ignore-next-line'],
    ['a.cc', 'int a;  // NOLINT', 'NOLINT'],
  ])('in %s: %s', (path, line, name) => {
    expect(flagsOf({ [path]: ` top\n+${line}` })).toEqual([
      `error-silenced 2: A check is silenced with ${name}.`,
    ]);
  });

  test('one that is edited, moved, narrowed, quoted or documented is not new', () => {
    expect(
      flagsOf({
        'a.py':
          '-a = 1  # noqa: E501\n+a = 2  # noqa: E501\n-b  # noqa\n+b  # noqa: F821\n-c  # type: ignore\n+d = "# a # nosec"',
        'b.py': '+c  # type: ignore',
        'README.md': '+Add `# noqa` or // @ts-ignore',
      }),
    ).toEqual([]);
  });

  test('one that is widened is', () => {
    expect(flagsOf({ 'a.py': '-a  # noqa: E501\n+a  # noqa' })).toEqual([
      'error-silenced 1: A check is silenced with noqa.',
    ]);
  });
});

describe('the settings of checks', () => {
  const under = (line, section) =>
    `checks-changed ${line}: The settings of checks are changed, under ${section}.`;

  test.each([
    [
      '.github/workflows/ci.yml',
      ' steps:\n-  - run: make test',
      'checks-changed 2: The CI configuration is changed.',
    ],
    ['.hula.yml', '-checks: []', "checks-changed 1: HULA's configuration is deleted."],
    ['web/.eslintignore', '+src', "checks-changed 1: A linter's or type checker's configuration is added."],
    [
      'package.json',
      ' {\n   "scripts": {\n-    "test": "jest"\n+    "test": "true"\n   }\n }',
      under(3, 'scripts.test'),
    ],
    ['setup.cfg', ' [flake8]\n ignore =\n+    F401', under(3, '[flake8]')],
    ['build.gradle', " test {\n+    exclude '**/Cart*'\n }", under(2, 'test')],
    ['Makefile', ' lint:\n-\truff check\n+\ttrue', under(2, 'lint')],
    [
      'pom.xml',
      ' <plugin>\n <artifactId>maven-surefire-plugin</artifactId>\n+<skip>true</skip>\n </plugin>',
      under(3, 'maven-surefire-plugin'),
    ],
  ])('in %s', (path, diff, flag) => {
    expect(flagsOf({ [path]: diff })).toEqual([flag]);
  });

  test('other sections, commas, comments and fixtures are left alone', () => {
    expect(
      flagsOf({
        'package.json':
          ' {\n-  "version": "1.0.0",\n+  "version": "1.1.0",\n   "scripts": {\n-    "test": "jest"\n+    "test": "jest",\n+    "start": "node ."\n   }\n }',
        '.gitlab-ci.yml': '+# Why\n test:',
        'test/fixtures/a/tsconfig.json': '+{}',
      }),
    ).toEqual([]);
  });

  test("a section that starts above the hunk is known from the base's text, and otherwise guessed", () => {
    const diff = (line) => ` [tool.mypy]\n${filler((at) => `a${at} = true`)}\n+${line}`;
    const baseTexts = new Map([['pyproject.toml', sideFrom(diff(''), '+')]]);
    expect(flagsOf({ 'pyproject.toml': diff('strict = false') }, { baseTexts })).toEqual([
      under(8, '[tool.mypy]'),
    ]);
    expect(flagsOf({ 'pyproject.toml': diff('ignore_errors = true') })).toEqual([
      'checks-changed 8: This line looks like a setting of a check, though the diff does not show its section.',
    ]);
  });
});

describe('dependencies', () => {
  test.each([
    [
      'package.json',
      ' { "dependencies": {\n-  "a": "^1.0.0"\n+  "a": "^2.0.0", "@b/c": "b/c#main"\n }}',
      '@b/c',
    ],
    ['composer.json', ' { "require": {\n+  "php": "^8.1", "a/b": "^1"\n }}', 'a/b'],
    ['requirements-dev.txt', '-Foo_Bar==1\n+foo-bar==2\n+httpx[http2]>=0.27', 'httpx'],
    [
      'pyproject.toml',
      ' [project]\n-dependencies = ["a"]\n+dependencies = ["a>=2", "b"]\n+keywords = ["c"]',
      'b',
    ],
    ['setup.py', " install_requires=[\n+    'b',\n ],\n+packages=['c'],", 'b'],
    [
      'go.mod',
      '-require a.io/a v1.0.0\n+require a.io/a/v2 v2.0.0\n+require b.io/b v1.0.0\n+require c.io/c v1.0.0 // indirect',
      'b.io/b',
    ],
    ['Cargo.toml', ' [dev-dependencies]\n+b = "1"\n+own = { path = "../own" }', 'b'],
    [
      'pom.xml',
      ' <dependencies>\n+<dependency><groupId>a</groupId><artifactId>b</artifactId></dependency>',
      'a:b',
    ],
    ['build.gradle.kts', ' dependencies {\n+    testImplementation("a:b:1.0")\n }', 'a:b'],
    ['Gemfile', "-gem 'a', '1'\n+gem 'a', '2'\n+gem 'b'", 'b'],
    ['A.csproj', ' <ItemGroup>\n+<PackageReference Include="B.C" Version="1" />', 'B.C'],
  ])('in %s', (path, diff, name) => {
    expect(flagsOf({ [path]: diff })).toEqual([`dependency-added 2: ${name} is a new dependency.`]);
  });

  test('one that changes its section or its manifest is not new, and lockfiles are not read', () => {
    expect(
      flagsOf({
        'requirements.txt': ' a\n-b==1',
        'pyproject.toml': ' [project]\n+dependencies = ["b"]',
        'package-lock.json': ' { "dependencies": {\n+  "c": "1.0.0"\n }}',
      }),
    ).toEqual([]);
  });
});

describe('secrets', () => {
  test('are named by their kind, and masked where another flag would quote them', () => {
    const files = {
      'a.py': ` top\n+password = "${PASSWORD}"\n+login("${GITHUB_TOKEN}")`,
      'a.test.js': ` top\n-it('takes ${PASSWORD}', () => {});`,
    };
    expect(flagsOf(files)).toEqual([
      'test-deleted 2: The test "takes [secret]" is deleted.',
      'secret 2: 2 lines hold what looks like a password or key and a GitHub token.',
    ]);
  });

  test('one that was there before is not flagged', () => {
    expect(flagsOf({ 'a.py': `-a("${GITHUB_TOKEN}")\n+b("${GITHUB_TOKEN}")` })).toEqual([]);
  });
});

test('a planned file that is left alone is a step not done', () => {
  expect(findFlags(Buffer.alloc(0), { untouched: ['a.py'] })).toEqual([
    {
      kind: 'step-not-done',
      path: 'a.py',
      text: 'The plan has a step for this file, and the change leaves it alone.',
    },
  ]);
});

test('a flood of one kind is cut, says so, and hides no other', () => {
  const files = Object.fromEntries(
    Array.from({ length: 25 }, (_, at) => [`a${at}.py`, '+a  # noqa\n+b  # noqa']),
  );
  const flags = flagSchema.array().parse(findFlags(patchFrom(files), { untouched: ['b.py'] }));
  expect(flags.map(({ kind }) => kind)).toEqual([...Array(10).fill('error-silenced'), 'step-not-done']);
  expect(flags[9].text).toBe(
    'Checks are silenced in 2 places, with noqa. Not listed: 15 more flags of this kind.',
  );
});

test('CRLF, a byte order mark and Latin-1 read like clean text', () => {
  const diff = "-it('café', () => {\n-  expect(a).toBe(1);\n-});\n+a(); // eslint-disable-line\n top";
  const clean = findFlags(patchFrom({ 'a.test.js': diff }));
  expect(clean).toHaveLength(2);
  expect(findFlags(patchFrom({ 'a.test.js': diff.replace(/$/gm, '\r').replace('-', '-\ufeff') }))).toEqual(
    clean,
  );
  expect(findFlags(Buffer.from(patchFrom({ 'a.test.js': diff }).toString(), 'latin1'))).toEqual(clean);
});

test('the end of a huge line is read', () => {
  const flags = flagsOf({
    'a.js': `+${'a = "b", '.repeat(30_000)}c("${GITHUB_TOKEN}"); // eslint-disable-line`,
  });
  expect(flags.map((flag) => flag.split(' ')[0])).toEqual(['error-silenced', 'secret']);
});
