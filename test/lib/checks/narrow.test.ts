import { expect, test } from 'vitest';
import { narrow } from '../../../lib/checks/narrow.ts';
import { findNearTests } from '../../../lib/checks/near-tests.ts';

const treeOf = (files) => ({
  entries: new Map(Object.entries(files).map(([path, text]) => [path, { size: text.length }])),
  readTexts: async (paths) =>
    new Map(paths.filter((path) => path in files).map((path) => [path, files[path]])),
});

test('a test is near a change that touches it, or a file that it is named after or imports', async () => {
  const tree = treeOf({
    'tests/test_cart.py': '',
    'tests/test_order.py': 'from shop.cart import total\n',
    'tests/test_new.py': '',
    'tests/test_blog.py': 'from shop import blog\nTITLE = "cart"\n',
    'store/rows_test.go': '',
    'web/web_test.go': '',
  });
  const files = ['shop/cart.py', 'tests/test_new.py', 'store/db.go'].map((path) => ({ path }));
  expect([...(await findNearTests(tree, files)).keys()].sort()).toEqual([
    'store/rows_test.go',
    'tests/test_cart.py',
    'tests/test_new.py',
    'tests/test_order.py',
  ]);
});

const NEAR = ['tests/test_a b.py', 'test/a.test.js', 'a/a_test.go', 'src/test/java/ATest.java'];
const FAR = ['tests/test_z.py', 'e2e/test_y.py', 'test/z.test.js', 'z/z_test.go', 'src/test/java/ZTest.java'];

async function narrowed(run, scripts = {}, near = NEAR) {
  const files = Object.fromEntries([...NEAR, ...FAR].map((path) => [path, '']));
  const tree = treeOf({ ...files, 'package.json': JSON.stringify({ scripts }) });
  const narrowing = await narrow({ name: 'test', run, folder: '.' }, tree, near);
  return narrowing?.checkOf(narrowing.paths).run;
}

test.each([
  ['python -m pytest -q', {}, "python -m pytest -q 'tests/test_a b.py'"],
  [
    'uv run --group tests pytest --cov tests tests/',
    {},
    "uv run --group tests pytest --cov tests 'tests/test_a b.py'",
  ],
  ['python manage.py test --noinput', {}, "python manage.py test --noinput 'tests.test_a b'"],
  ['go test -v ./...', {}, 'go test -v ./a'],
  [
    'mvn -B test',
    {},
    'mvn -B test -Dtest=ATest -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false',
  ],
  [
    'npm run test',
    { pretest: 'tsc', test: "mocha 'test/**/*.js' --exit" },
    'tsc && mocha --exit test/a.test.js',
  ],
  ['pnpm test', { test: 'eslint . && vitest run' }, 'eslint . && vitest run test/a.test.js'],
  ['bun test', {}, 'bun test test/a.test.js'],
  ['node --test test', {}, 'node --test test/a.test.js'],
])('%s runs only the near files', async (run, scripts, expected) => {
  expect(await narrowed(run, scripts)).toBe(expected);
});

test.each(['make test', 'pytest e2e', 'pytest | tee log', 'cd app && pytest', 'pytest tests && pytest e2e'])(
  '%s is left whole',
  async (run) => expect(await narrowed(run)).toBeUndefined(),
);

test('a suite that is mostly near is left whole', async () => {
  expect(await narrowed('pytest', {}, [...NEAR, ...FAR])).toBeUndefined();
});
