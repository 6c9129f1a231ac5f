import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { editBlock } from '../../examples/scripted-model.ts';
import { checkBase } from '../../lib/checks/baseline.ts';
import { proveByCommand } from '../../lib/checks/reproduction.ts';
import { previewChecks } from '../../lib/integrations/pull-requests/previews.ts';
import { listen } from '../../lib/system/ports.ts';
import { checkChange, openContext, treeWith } from '../support/checks.ts';
import { cleanEnv, scratchFolder, testSettings, writeFiles } from '../support/files.ts';
import { hula } from '../support/processes.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const json = JSON.stringify;
const unsandboxed = () => testSettings({ HULA_SANDBOX: 'none' });
const source = (factor) => `exports.double = (n) => n * ${factor};\n`;
const suite = (tests, head = '') =>
  `const { test } = require('node:test');\nconst assert = require('node:assert');\n${head}\n${Object.entries(
    tests,
  )
    .map(([name, body]) => `test('${name}', async (t) => { ${body} });\n`)
    .join('')}`;

const DOUBLES = "assert.equal(require('../src/double.js').double(2), 4);";
const FAILS = 'assert.equal(1, 2);';
const REFUSED = "throw new Error('connect ECONNREFUSED 127.0.0.1:6379');";
const OTHER = { 'test/other.test.js': suite({ other: '' }) };
const BROKEN = { 'src/double.js': source(5) };
const HARMLESS = { 'src/double.js': source('(1 + 1)') };

const repoWith = (files, run = 'node --test', config = {}) =>
  Repo.create({
    'src/double.js': source(2),
    '.hula.yml': json({ checks: [{ name: 'test', run }], ...config }),
    ...files,
  });
const verdictOn = async (repo, change, settings = unsandboxed()) =>
  (await checkChange(settings, repo, change)).runs.test;
const names = (findings) => findings.map((finding) => finding.test);

describe('a test check has not passed', () => {
  test.each([
    ['if it finds no test', {}, 'No test ran.'],
    [
      'if every test skips itself',
      { 'test/double.test.js': suite({ doubles: 't.skip();' }) },
      'No test ran.',
    ],
    [
      'if the tests of the change skip themselves',
      { ...OTHER, 'test/double.test.js': suite({ doubles: 't.skip();' }) },
      'Every test near the change was skipped.',
    ],
    [
      'if its only test fails on the base too',
      { 'test/double.test.js': suite({ doubles: `[].laterMethod(); ${DOUBLES}` }) },
      'No test passes',
    ],
    [
      'if every test of the change fails on the base too',
      { ...OTHER, 'test/double.test.js': suite({ doubles: `[].laterMethod(); ${DOUBLES}` }) },
      'No test near the change passes',
    ],
    [
      'if the tests of the change do not load, while others pass',
      { ...OTHER, 'test/double.test.js': suite({ doubles: DOUBLES }, "require('../vendor/gone.js');") },
      '1 test file cannot run here.',
    ],
    [
      'if they lack a package',
      { ...OTHER, 'test/double.test.js': suite({ doubles: DOUBLES }, "require('left-pad');") },
      'setup: ["npm install --no-save left-pad"]',
    ],
    [
      'if they lack a service, while others in their file pass',
      { ...OTHER, 'test/double.test.js': suite({ doubles: REFUSED + DOUBLES, loads: '' }) },
      'services: [redis]',
    ],
  ])('%s', async (_name, files, words) => {
    expect(await verdictOn(repoWith(files), BROKEN)).toMatchObject({
      status: 'skipped',
      summary: expect.stringContaining(words),
    });
  });

  test('if its test needs a submodule that cannot be fetched', async () => {
    const url = join(scratchFolder(), 'gone');
    const repo = repoWith({
      '.gitmodules': `[submodule "data"]\n\tpath = data\n\turl = ${url}\n`,
      'test/double.test.js': suite({ doubles: `require('../data/cases.json'); ${DOUBLES}` }),
      ...OTHER,
    });
    repo.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},data`);
    repo.git('commit', '-m', 'Add a submodule');
    expect(await verdictOn(repo, BROKEN)).toMatchObject({
      status: 'skipped',
      summary: expect.stringContaining('The submodule data is missing'),
    });
  });

  test('if its test needs a runtime that cannot be installed', async () => {
    const files = { 'test/double.test.js': suite({ doubles: `[].laterMethod(); ${DOUBLES}` }) };
    const repo = repoWith(files, 'node --test', { runtimes: { node: '999' } });
    expect(await verdictOn(repo, BROKEN, testSettings({ HULA_SANDBOX: 'bubblewrap' }))).toMatchObject({
      status: 'skipped',
      summary: expect.stringMatching(/^The tests cannot run here\. Node 999 is needed/),
    });
  });

  test.each([
    ['its only test', { doubles: DOUBLES }, '1 test'],
    ['a test that was failing', { doubles: DOUBLES, old: FAILS }, '2 tests'],
  ])('if the change ends the process before %s', async (_name, tests, lost) => {
    const repo = repoWith({ 'test/double.test.js': suite(tests, "require('../src/double.js');") });
    expect(await verdictOn(repo, { 'src/double.js': 'process.exit();\n' })).toMatchObject({
      status: 'skipped',
      summary: `It ran ${lost} fewer than on the base, though the change edits no test file.`,
    });
  });

  test('if it needs the network, and ends without saying so', async () => {
    // A server of this machine's, at an address that a sandbox has no route to.
    const { address } = Object.values(networkInterfaces())
      .flat()
      .find(({ family, internal }) => family === 'IPv4' && !internal);
    const server = createServer();
    onTestFinished(() => server.close());
    const connects = `require('net').connect(${await listen(server, 0, address)}, '${address}')`;
    const repo = repoWith({ 'test.js': `${connects}.on('error', () => process.exit(1));` }, 'node test.js');
    expect(await verdictOn(repo, BROKEN, testSettings({ HULA_SANDBOX: 'bubblewrap' }))).toMatchObject({
      status: 'skipped',
      summary: expect.stringContaining('needs the network'),
    });
  });

  test('if it does not finish on the base either', async () => {
    const checks = [{ name: 'test', run: 'sleep 600', timeout: '300ms' }];
    expect(await verdictOn(repoWith({}, '', { checks }), BROKEN)).toMatchObject({
      status: 'skipped',
      summary: expect.stringMatching(/does not finish on the base either.*timeout/),
    });
  });

  test('if it keeps printing that a service refuses it, and it is stopped', async () => {
    const run = 'while :; do echo "Error 111 connecting to localhost:6379."; sleep 0.3; done';
    const context = await openContext(unsandboxed(), repoWith({}, run));
    expect(await checkBase(context, context.environment.checks)).toMatchObject([
      { status: 'skipped', summary: expect.stringContaining('services: [redis]') },
    ]);
  });
});

describe('a test check fails', () => {
  const FILES = { 'test/double.test.js': suite({ doubles: DOUBLES, stores: REFUSED }) };

  test.each([
    [
      'if the change removes every test',
      'node --test',
      { 'test/double.test.js': null },
      'It runs on the base',
    ],
    ['if its script hides the exit code', 'node --test | cat', BROKEN, '1 new finding'],
    ['for a new failure beside a test that lacks a service', 'node --test', BROKEN, '1 new finding'],
    [
      'if only its count shows the new failure',
      'node --test | grep "^# [a-z]* [0-9]*$"',
      BROKEN,
      'More tests fail',
    ],
  ])('%s', async (_name, run, change, words) => {
    expect(await verdictOn(repoWith(FILES, run), change)).toMatchObject({
      status: 'failed',
      summary: expect.stringContaining(words),
    });
  });

  test('but not for a new test that lacks the service too', async () => {
    const change = { 'test/double.test.js': suite({ doubles: DOUBLES, stores: REFUSED, caches: REFUSED }) };
    expect(await verdictOn(repoWith(FILES), change)).toMatchObject({
      status: 'skipped',
      summary: expect.stringContaining('2 tests cannot run here. The tests need Redis'),
    });
  });
});

describe('a run with an old failure', () => {
  const FILES = { 'test/double.test.js': suite({ doubles: DOUBLES, old: FAILS }) };

  test.each([
    ['true && node --test', 'passed'],
    ['node --test && echo done', 'passed'],
    ['node --test && node --test more', 'skipped'],
  ])('of `%s` is %s', async (run, status) => {
    const result = await verdictOn(repoWith(FILES, run), HARMLESS);
    expect(result).toMatchObject({ status, tests: { passed: 1, failed: 1, skipped: 0 }, findings: [] });
    expect(names(result.preexisting)).toEqual(['old']);
  });

  test("shows the base's error, and the change's where it differs", async () => {
    const old = "throw new Error(require('../src/double.js').double(1) ? 'first' : 'second');";
    const repo = repoWith({ 'test/double.test.js': suite({ loads: '', old }) });
    const { preexisting } = await verdictOn(repo, { 'src/double.js': source(0) });
    expect(preexisting).toMatchObject([{ test: 'old', message: 'first (with the change: second)' }]);
  });

  test('says so if the change turns a test off', async () => {
    const change = { 'test/double.test.js': suite({ doubles: DOUBLES, old: 't.skip();' }) };
    expect(await verdictOn(repoWith(FILES), change)).toMatchObject({
      status: 'passed',
      summary: 'It ran 1 test fewer than on the base.',
    });
  });

  test('is not reproduced by a change that keeps it from running', async () => {
    const repo = repoWith({ 'test/double.test.js': suite({ old: FAILS }, "require('../src/double.js');") });
    const context = await openContext(unsandboxed(), repo);
    const trees = [
      await treeWith(context, {}),
      await treeWith(context, { 'src/double.js': 'process.exit();' }),
    ];
    expect(await proveByCommand(context, 'node --test', trees)).toBeUndefined();
  });

  test('passes, and says why, if one test among many needs the network', async () => {
    const fetches = "throw new Error('getaddrinfo EAI_AGAIN example.com');";
    const files = { 'test/double.test.js': suite({ doubles: DOUBLES, loads: '', fetches }) };
    expect(await verdictOn(repoWith(files), HARMLESS)).toMatchObject({
      status: 'passed',
      summary: expect.stringContaining('needs the network'),
      preexisting: [{ test: 'fetches' }],
    });
  });

  test('passes if the tests that cannot run are far from the change', async () => {
    const files = {
      'test/double.test.js': suite({ doubles: DOUBLES }),
      'test/queue.test.js': suite({ queues: REFUSED }),
    };
    expect((await verdictOn(repoWith(files), HARMLESS)).status).toBe('passed');
  });

  test('on the base, has what an earlier check builds', async () => {
    const checks = [
      { name: 'build', run: 'cp src/double.js built.js' },
      { name: 'test', run: 'node --test' },
    ];
    const files = {
      'test/double.test.js': suite({ doubles: "assert.equal(require('../built.js').double(2), 4);", a: '' }),
    };
    expect((await verdictOn(repoWith(files, '', { checks }), BROKEN)).status).toBe('failed');
  });
});

describe('no needless runs', () => {
  const logging = () => {
    const log = join(scratchFolder(), 'log');
    const note = (word) => `require('node:fs').appendFileSync(${json(log)}, '${word} ');`;
    const repo = repoWith({
      'test/double.test.js': suite({ doubles: note('near') + DOUBLES }),
      'test/other.test.js': suite({ other: note('far') }),
    });
    return { repo, ran: () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split(' ').sort() : []) };
  };

  test('a failure near the change is reported without the other tests, unless a person asks', async () => {
    const { repo, ran } = logging();
    const settings = unsandboxed();
    const early = await verdictOn(repo, BROKEN, settings);
    expect(early).toMatchObject({ status: 'failed', command: 'node --test test/double.test.js' });
    expect([names(early.findings), ran()]).toEqual([['doubles'], ['near', 'near']]);

    const { runs } = await checkChange(settings, repo, BROKEN, { rerun: 'asked' });
    expect(runs.test).toMatchObject({ status: 'failed', tests: { passed: 1, failed: 1 } });
  });

  test('a pass runs them all, once for a tree', async () => {
    const { repo, ran } = logging();
    const settings = unsandboxed();
    for (const owner of ['a', 'b']) {
      const { runs } = await checkChange(settings, repo, HARMLESS, { owner });
      expect(runs.test).toMatchObject({ status: 'passed', tests: { passed: 2 } });
      // The near one alone, then both on the change and on the base.
      expect(ran()).toEqual(['far', 'far', 'near', 'near', 'near']);
    }
  });

  test('tasks that want the base at the same moment share one run', async () => {
    const { repo, ran } = logging();
    const settings = unsandboxed();
    const contexts = [await openContext(settings, repo), await openContext(settings, repo, { owner: 'b' })];
    const [first, second] = await Promise.all(contexts.map((own) => checkBase(own, own.environment.checks)));
    expect([second, ran()]).toEqual([first, ['far', 'near']]);
  });
});

describe('in a task', () => {
  const system = useSystem(() => ({ HULA_SANDBOX: 'bubblewrap' }));
  const change = (from, to) => editBlock('src/double.js', source(from).trim(), source(to).trim());
  const start = (repo, script) =>
    system.start({
      review: ['code'],
      repo,
      files: ['src/double.js'],
      script: {
        plan: json({
          summary: 'Change it.',
          steps: [{ path: 'src/double.js', action: 'modify', change: 'Faster.' }],
        }),
        ...script,
      },
    });

  test('the model and the reviewer are told which tests fail on the base', async () => {
    const repo = repoWith({ 'test/double.test.js': suite({ doubles: DOUBLES, 'is fast': FAILS }) });
    const task = await start(repo, { code: change(2, 5), repair: change(5, '(1 + 1)') });
    const { code } = await task.atRest();
    expect(code.checks[1]).toMatchObject({
      status: 'passed',
      tests: { passed: 1, failed: 1, skipped: 0 },
      preexisting: [{ test: 'is fast' }],
    });
    expect(task.prompts('repair')[0]).toMatch(
      /Tests: 0 passed, 2 failed.*already fail on the base.*\n- is fast/s,
    );
    expect(previewChecks(code, { entries: 8, characters: 160 })).toMatch(
      /1 passed, 1 failed.*on the base too:\n\n- `test`: `is fast`/s,
    );

    const next = await start(repo, { code: change(2, '(1 + 1)') });
    await next.atRest();
    expect(next.prompts('code')[0]).toMatch(/already fail on the base.*\n {2}- is fast/);
  });

  test('tests that wait for Redis are stopped and not repaired, in the words of doctor', async () => {
    const connect =
      "require('node:net').connect(6379, '127.0.0.1').on('error', () => process.stdout.write('E'))";
    const repo = repoWith({ 'wait.js': `setInterval(() => ${connect}, 200);\n` }, 'node wait.js');
    const doctor = hula(['doctor', '--repo', repo.path], cleanEnv(scratchFolder()));
    const task = await start(repo, { code: change(2, 5) });
    const { code } = await task.atLast();

    const summary = 'The tests need Redis, which does not run here. In .hula.yml, set `services: [redis]`.';
    expect(code).toMatchObject({ stopReason: 'incomplete', checks: [{}, { status: 'skipped', summary }] });
    expect(task.prompts('repair')).toEqual([]);
    expect(await task.timeline()).not.toContain('Running the tests without the change');
    expect(await doctor).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining(`test skipped: ${summary}`),
    });
    expect((await doctor).stdout).not.toContain('will not count');
  }, 120_000);
});

test('doctor says that a .hula.yml counts only once it is committed', async () => {
  const repo = repoWith({}, 'true');
  const warnings = async () =>
    (await hula(['doctor', '--repo', repo.path], cleanEnv(scratchFolder()))).stderr;
  expect(await warnings()).not.toContain('Commit it');
  writeFiles(repo.path, { '.hula.yml': 'services: [redis]' });
  expect(await warnings()).toContain('Commit it');
});
