import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { traceCauses } from '../../../lib/checks/causes.ts';
import { repoConfigSchema } from '../../../lib/config/repo-schema.ts';
import { parseFindings } from '../../../lib/environment/output/findings.ts';

const entries = new Map(['shop/cart.py', 'a.test.js', 'test_a.py'].map((path) => [path, {}]));

function trace(output, own = {}, problems = []) {
  const environment = { services: {}, packages: [], setup: [], ...own };
  const place = { context: { environment, base: { entries } }, check: { folder: '.' }, problems };
  return traceCauses(place, output, parseFindings(output, entries).errors);
}

test.each([
  ['Error: connect ECONNREFUSED 127.0.0.1:6379', {}, { services: { redis: {} } }],
  [
    'Error: getaddrinfo EAI_AGAIN mongo',
    { services: { redis: {} } },
    { services: { redis: {}, mongodb: {} } },
  ],
  [
    'psycopg.OperationalError: connection failed: Connection refused',
    { services: { redis: { password: 'a:b,c', port: 6380 } } },
    { services: { redis: { password: 'a:b,c', port: 6380 }, postgres: {} } },
  ],
  ["Can't connect to MySQL server on 'localhost'", {}, { services: { mysql: {} } }],
  ['FATAL:  database "shop" does not exist', {}, { services: { postgres: { databases: ['shop'] } } }],
  ['ERROR: This version of pnpm requires at least Node.js v22.13', {}, { runtimes: { node: '>=22.13' } }],
  ["requires a different Python: 3.11.2 not in '<4,>=3.13'", {}, { runtimes: { python: '>=3.13' } }],
  ['go: go.mod requires go >= 1.27.0 (running go 1.24)', {}, { runtimes: { go: '>=1.27.0' } }],
  ['/bin/sh: 1: cargo: not found', {}, { runtimes: { rust: '*' } }],
  ['error: linker `clang` not found', { packages: ['cmake'] }, { packages: ['cmake', 'clang'] }],
  ['/bin/sh: 1: constructor: not found', {}, { packages: ['constructor'] }],
  [
    "ModuleNotFoundError: No module named 'httpx'",
    { setup: [{ run: 'pip install -e ".[a]"', folder: 'api' }] },
    { setup: ['cd api && pip install -e ".[a]"', 'pip install httpx'] },
  ],
])('%s comes with settings that load', (line, environment, expected) => {
  const [{ text }] = trace(line, environment).causes;
  const { env, setupInputs, ...config } = repoConfigSchema.parse(parse(/set `(.*)`/.exec(text)[1]));
  expect(config).toEqual(expected);
});

test.each([
  ['getaddrinfo ENOTFOUND example.com', 'needs the network'],
  ['error: FailedToOpenSocket downloading package manifest less', 'needs the network'],
  ['Redis connection to cache.example.com:6379 failed - getaddrinfo EAI_AGAIN', 'needs the network'],
  ["KeyError: 'SECRET_KEY'", 'variable SECRET_KEY'],
  ['libpq.so.5: cannot open shared object file', 'C library of libpq'],
  ['Could not find a valid Docker environment', 'starts containers'],
  ['panic: rootless Docker not found', 'starts containers'],
])('%s is explained', (line, words) => {
  expect(trace(line).causes).toMatchObject([{ text: expect.stringContaining(words) }]);
});

test.each([
  "No module named 'shop'",
  "Cannot find module './cart'",
  'connect ECONNREFUSED 127.0.0.1:3000',
  "KeyError: 'name'",
  'logged: connect ECONNREFUSED 127.0.0.1:6379\nok 1 - retries\nnot ok 2 - adds',
])('%j is not put down to the environment', (output) => {
  expect(trace(output).causes).toEqual([]);
});

test('a service that is set and did not start is explained by why it did not', () => {
  const problem = 'Redis did not start: no memory';
  const { causes } = trace('ECONNREFUSED 127.0.0.1:6379', { services: { redis: {} } }, [problem]);
  expect(causes.map(({ text }) => text)).toEqual([problem]);
});

const REFUSED = 'connect ECONNREFUSED 127.0.0.1:6379';
test.each([
  [
    'pytest',
    `__ test_stores __\nE ${REFUSED}\n__ test_adds __\nE no\nFAILED test_a.py::test_stores\nFAILED test_a.py::test_adds`,
  ],
  ['Vitest', ` FAIL  a.test.js > stores\nError: ${REFUSED}\n\n FAIL  a.test.js > adds\nError: no`],
  [
    'Mocha',
    `    1) stores\n    2) adds\n  1) cart\n       stores:\n     ${REFUSED}\n  2) cart\n       adds:\n     no`,
  ],
  ['Bun', `error: ${REFUSED}\n(fail) stores [1ms]\nerror: no\n(fail) adds [1ms]`],
  [
    'Go',
    `=== RUN   TestStores\n    a_test.go:3: ${REFUSED}\n--- FAIL: TestStores (0s)\n=== RUN   TestAdds\n--- FAIL: TestAdds (0s)`,
  ],
])('in the output of %s, a cause goes to its own test', (_runner, output) => {
  expect(trace(output).findings.map(({ cause }) => cause?.kind)).toEqual(['service', undefined]);
});
