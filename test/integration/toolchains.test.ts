import { afterAll, expect, test } from 'vitest';
import { editBlock } from '../../examples/scripted-model.ts';
import { startRegistry } from '../support/registry.ts';
import { Repo } from '../support/repo.ts';
import { toolsPath } from '../support/servers.ts';
import { useSystem } from '../support/system.ts';

const TOKEN = 'npm_made-up-for-this-test';
const LONG = 600_000;
const json = JSON.stringify;
let registry;

const system = useSystem(async () => {
  registry = await startRegistry(TOKEN, '@acme/money', {
    'index.js': 'exports.cents = (amount) => amount * 100;\n',
    'index.d.ts': 'export declare function cents(amount: number): number;\n',
  });
  return {
    HULA_SANDBOX: 'bubblewrap',
    PATH: toolsPath,
    NPM_TOKEN: TOKEN,
    NODE_EXTRA_CA_CERTS: registry.certificateFile,
  };
});
afterAll(() => registry.stop());

/**
 * A repository with no .hula.yml and an old error. The model turns one line into a wrong one, and
 * then into the right one. Gives what failed at first, and the checks after the repair.
 */
async function breakAndRepair(files, path, [line, wrong, right], tidied = wrong) {
  const task = await system.start({
    review: ['code'],
    repo: Repo.create(files),
    files: [path],
    script: {
      plan: json({ summary: 'Change it.', steps: [{ path, action: 'modify', change: 'Change a line.' }] }),
      code: editBlock(path, line, wrong),
      repair: editBlock(path, tidied, right),
    },
  });
  const { code, blocked } = await task.atLast();
  expect(blocked).toBeNull();

  const logs = await Promise.all(
    code.checks.map(
      async ({ name, summary, log }) => `${name}: ${summary}\n${log && (await system.blob(log))}`,
    ),
  );
  expect(code, `${await task.timeline()}\n${logs.join('\n')}`).toMatchObject({
    stopReason: 'passed',
    chosenAttempt: 2,
    files: [{ path }],
  });
  const failed = code.attempts[0].checks.filter(({ status }) => status === 'failed');
  return {
    task,
    code,
    caught: Object.fromEntries(
      failed.map(({ name, findings }) => [
        name,
        findings.map((finding) => finding.test ?? `${finding.path}:${finding.line}`),
      ]),
    ),
    checks: Object.fromEntries(
      code.checks
        .slice(1)
        .map(({ name, summary }) => [name, summary.match(/beside (\d+)/)?.[1] ? 'old error' : 'clean']),
    ),
  };
}

test('tsc, ESLint and Prettier in a pnpm workspace with a private package', { timeout: LONG }, async () => {
  system.configure({ network: { registries: [{ url: registry.url, tokenEnv: 'NPM_TOKEN' }] } });
  const member = (name, dependencies, source) => ({
    [`packages/${name}/package.json`]: json({ name, version: '1.0.0', types: 'index.ts', dependencies }),
    [`packages/${name}/tsconfig.json`]: json({
      compilerOptions: { strict: true, module: 'node16', types: [] },
    }),
    [`packages/${name}/index.ts`]: source,
  });
  const line = 'export const price: number = cents(1);';
  const files = {
    'package.json': json({
      private: true,
      devDependencies: { typescript: '5.9.3', prettier: '3.6.2', eslint: '9.39.1' },
    }),
    'pnpm-workspace.yaml': 'packages:\n  - packages/*\n',
    '.npmrc': `@acme:registry=${registry.url}/\n${registry.url.replace('https:', '')}/:_authToken=\${NPM_TOKEN}\n`,
    '.prettierrc': '{}\n',
    'eslint.config.mjs': 'export default [{ rules: { "no-undef": "error" } }];\n',
    'packages/cart/old.js': 'undeclared();\n',
    ...member(
      'cart',
      { '@acme/money': '1.0.0' },
      `import { cents } from "@acme/money";\nexport const   old: string = 1;\n${line}\n`,
    ),
    ...member('shop', { cart: 'workspace:*' }, 'export { price } from "cart";\n'),
    ...member('blog', {}, 'export const unrelated: string = 1;\n'),
  };
  const wrong = "export const price: number = cents('2')";
  const { task, caught, checks } = await breakAndRepair(
    files,
    'packages/cart/index.ts',
    [line, wrong, line.replace('1', ' 2 ')],
    'export const price: number = cents("2");',
  );

  expect(caught).toEqual({
    'tsc (packages/cart)': ['packages/cart/index.ts:3'],
    'tsc (packages/shop)': ['packages/cart/index.ts:3'],
  });
  expect(checks).toMatchObject({
    'tsc (packages/cart)': 'old error',
    'eslint (packages/cart)': 'old error',
    'eslint (packages/shop)': 'clean',
  });
  expect(Object.keys(checks).join()).not.toContain('blog');
  expect((await task.get('/diff')).match(/^[+-]\w.*/gm)).toEqual([
    `-${line}`,
    '+export const price: number = cents(2);',
  ]);
  expect(registry.requests.at(-1)).toEqual({
    method: 'GET',
    path: '/npm/package.tgz',
    authorization: `Bearer ${TOKEN}`,
  });
  expect((await task.timeline()).match(/Setting the repository up/g)).toHaveLength(1);
  system.configure({});
});

test('ruff, mypy and pytest', { timeout: LONG }, async () => {
  const line = '    return amount * 3';
  const { caught, checks, code } = await breakAndRepair(
    {
      'pyproject.toml':
        '[project]\nname = "shop"\nversion = "1"\n[tool.ruff.lint]\nselect = ["F"]\n[tool.mypy]\n',
      'src/shop/__init__.py': `import os\n\n\ndef double(amount: int) -> int:\n${line}\n`,
      'tests/test_shop.py':
        'from shop import double\n\n\ndef test_double():\n    assert double(2) == 4\n\n\ndef test_old():\n    assert False\n',
    },
    'src/shop/__init__.py',
    [line, '    return amuont * 2', '    return amount*2'],
  );
  expect(caught).toEqual({ ruff: ['src/shop/__init__.py:5'], mypy: ['src/shop/__init__.py:5'] });
  expect(checks).toEqual({ ruff: 'old error', 'ruff format': 'clean', mypy: 'clean', pytest: 'old error' });
  expect(code.reproduction).toMatchObject({ reproduced: true, tests: ['tests/test_shop.py::test_double'] });
});

// CI has no time for Go or Gradle.
test.runIf(process.env.FULL)('go vet', { timeout: LONG }, async () => {
  const line = '\treturn fmt.Sprintf("%s", name)';
  const { caught, checks } = await breakAndRepair(
    {
      'api/go.mod': 'module example.com/shop\n\ngo 1.21\n',
      'api/shop_test.go':
        'package shop\n\nimport "testing"\n\nfunc TestLabel(t *testing.T) {\n\tif Label("a") == "" {\n\t\tt.Fail()\n\t}\n}\n',
      'api/shop.go': `package shop\n\nimport "fmt"\n\nfunc Label(name string) string {\n${line}\n}\n\nfunc Old() { fmt.Printf("%d", "old") }\n`,
    },
    'api/shop.go',
    [line, '\treturn fmt.Sprintf("%d!", name)', '\treturn fmt.Sprintf( "%s!",name )'],
  );
  expect(caught).toEqual({ 'go vet (api)': ['api/shop.go:6'] });
  expect(checks).toEqual({ 'gofmt (api)': 'clean', 'go vet (api)': 'old error', 'go test (api)': 'clean' });
});

test('cargo', { timeout: LONG }, async () => {
  const crate = (name, dependencies) =>
    `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n${dependencies}\n`;
  const line = '    itoa::Buffer::new().format(cents).to_owned()';
  const { caught, checks } = await breakAndRepair(
    {
      'Cargo.toml': '[workspace]\nresolver = "2"\nmembers = ["crates/*"]\n',
      'crates/cart/Cargo.toml': crate('cart', 'itoa = "1"'),
      'crates/cart/src/lib.rs': `pub fn label(cents: u32) -> String {\n${line}\n}\n\n#[test]\nfn old() {\n    assert_eq!( label(1), "one");\n}\n\n#[test]\nfn labels() {\n    assert!(label(1).contains('1'));\n}\n`,
      'crates/blog/Cargo.toml': crate('blog', ''),
      'crates/blog/src/lib.rs': '\n',
    },
    'crates/cart/src/lib.rs',
    [line, '    cents', `${line}+"c"`],
  );
  expect(caught).toEqual({
    'cargo clippy (crates/cart)': ['crates/cart/src/lib.rs:2'],
    'cargo test (crates/cart)': ['crates/cart/src/lib.rs:2'],
  });
  expect(checks).toEqual({
    'cargo fmt (crates/cart)': 'old error',
    'cargo clippy (crates/cart)': 'clean',
    'cargo test (crates/cart)': 'old error',
  });
});

const CART = 'src/main/java/shop/Cart.java';
const JAVA_LINE = '  static int twice(int n) { return n + n; }';
const JAVA = {
  [CART]: `package shop;\nclass Cart {\n${JAVA_LINE}\n}\n`,
  'src/test/java/shop/CartTest.java': `package shop;
import static org.junit.Assert.*;
public class CartTest {
  @org.junit.Test public void twice() { assertEquals(6, Cart.twice(3)); }
  @org.junit.Test public void old() { fail("old"); }
}\n`,
};

test('Maven', { timeout: LONG }, async () => {
  const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>cart</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency></dependencies>
</project>`;
  const edits = [JAVA_LINE, JAVA_LINE.replace('n + n', '"2n"'), JAVA_LINE.replace('n + n', '2 * n')];
  const { caught, checks } = await breakAndRepair({ ...JAVA, 'pom.xml': pom }, CART, edits);
  expect(caught).toEqual({ 'mvn test': [`${CART}:3`] });
  expect(checks).toEqual({ 'mvn test': 'old error' });
});

test.runIf(process.env.FULL)('Gradle', { timeout: LONG }, async () => {
  const build =
    "plugins { id 'java' }\nrepositories { mavenCentral() }\ndependencies { testImplementation 'junit:junit:4.13.2' }\n";
  const edits = [JAVA_LINE, JAVA_LINE.replace('n + n', 'n * n'), JAVA_LINE.replace('n + n', '2 * n')];
  const { caught, checks } = await breakAndRepair(
    { ...JAVA, 'build.gradle': build, 'settings.gradle': "rootProject.name = 'cart'\n" },
    CART,
    edits,
  );
  expect(caught).toEqual({ 'gradle check': ['CartTest > twice'] });
  expect(checks).toEqual({ 'gradle check': 'old error' });
});
