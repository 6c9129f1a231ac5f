import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findSandboxProblem } from '../../lib/environment/sandbox/probe.ts';
import { listen } from '../../lib/system/ports.ts';
import { calling, greet, resultsIn, shell, submit } from '../support/agent.ts';
import { checkChange, runChecks } from '../support/checks.ts';
import { cleanEnv, scratchFolder, testSettings, writeFiles } from '../support/files.ts';
import { hula, listProcesses } from '../support/processes.ts';
import { Repo } from '../support/repo.ts';
import { toolsPath } from '../support/servers.ts';
import { useSystem } from '../support/system.ts';

const SECRET = 'sk-made-up-for-this-test';
const server = createServer((_request, response) => response.end('reached'));
let port;

beforeAll(async () => {
  port = await listen(server, 0, '127.0.0.1');
});
afterAll(() => server.close());

function settingsWith(mode, config = {}) {
  const settings = testSettings({ HULA_SANDBOX: mode, OPENAI_API_KEY: SECRET, PATH: toolsPath }, config);
  writeFiles(settings.home, { token: SECRET });
  return settings;
}

test('the sandbox works here', async () => {
  expect(await findSandboxProblem(settingsWith('bubblewrap'), 'bubblewrap')).toBeUndefined();
});

// The run with no sandbox shows that each probe can succeed.
test.each([
  ['none', 'passed'],
  ['bubblewrap', 'failed'],
  ['sandbox-runtime', 'failed'],
])("with the sandbox %s, reaching HULA's data, other folders and loopback has %s", async (mode, status) => {
  const settings = settingsWith(mode);
  const outside = scratchFolder({ 'private.txt': SECRET });
  const runs = await runChecks(settings, {
    own: 'cat a.txt && echo new > b.txt && node --version && git status',
    data: `cat ${settings.home}/token`,
    read: `cat ${outside}/private.txt`,
    write: `echo x > ${outside}/written.txt`,
    loopback: `node -e "fetch('http://127.0.0.1:${port}').catch(() => process.exit(1))"`,
    processes: `grep -q node /proc/${process.pid}/cmdline`,
    environment: 'env',
  });

  const { own, environment, ...probes } = runs;
  expect(own.status, own.output).toBe('passed');
  expect(environment.output).not.toContain(SECRET);
  for (const probe of Object.values(probes)) expect(probe.status, probe.name).toBe(status);
  expect(existsSync(join(outside, 'written.txt'))).toBe(mode === 'none');
});

test("a readable path is read-only, and HULA's data inside it stays hidden", async () => {
  const tools = scratchFolder({ 'tool.txt': 'tool', 'hula/token': SECRET });
  const settings = testSettings({ HULA_SANDBOX: 'bubblewrap', HULA_HOME: join(tools, 'hula') });
  settings.config.checks.readablePaths = [tools];

  const runs = await runChecks(settings, {
    read: `cat ${tools}/tool.txt`,
    write: `echo changed > ${tools}/tool.txt`,
    data: `cat ${tools}/hula/token`,
  });
  expect(runs).toMatchObject({
    read: { status: 'passed' },
    write: { status: 'failed' },
    data: { status: 'failed' },
  });
  expect(readFileSync(join(tools, 'tool.txt'), 'utf8')).toBe('tool');
});

test('a process that leaves its group still ends with its check', async () => {
  const marker = `sleep 300.${process.pid}`;
  const runs = await runChecks(
    settingsWith('bubblewrap'),
    { hang: `setsid ${marker} & wait` },
    { timeout: '2s' },
  );
  expect(runs.hang).toMatchObject({ status: 'failed', summary: 'It was stopped after 2s.' });
  await expect
    .poll(async () => (await listProcesses()).filter(({ command }) => command === marker))
    .toEqual([]);
});

test.each([
  [
    'memory',
    'node -e "const held = []; setInterval(() => held.push(Buffer.alloc(2e7, 1)) > 25 && held.pop(), 20)"',
    'using more than 200 MiB of memory',
  ],
  [
    'processes',
    'for i in $(seq 60); do (setsid sleep 100 &); done; sleep 100',
    'running more than 40 processes',
  ],
])('a check is stopped at the limit on %s', async (_limit, greedy, words) => {
  const runs = await runChecks(settingsWith('bubblewrap', { checks: { memoryMb: 200, processes: 40 } }), {
    greedy,
  });
  expect(runs.greedy).toMatchObject({ status: 'failed', summary: `It was stopped for ${words}.` });
});

describe('set-up', () => {
  const download = () => `curl -fsS http://127.0.0.1:${port} > got`;
  const allowing = () => ({ network: { allowedHosts: [`127.0.0.1:${port}`] } });

  test.each(['bubblewrap', 'sandbox-runtime'])(
    'reaches an allowed host in %s, and the checks after it do not',
    async (mode) => {
      const runs = await runChecks(
        settingsWith(mode, allowing()),
        { kept: 'cat got', again: download() },
        { setup: [download()] },
      );
      expect(runs).toMatchObject({ kept: { output: 'reached' }, again: { status: 'failed' } });
    },
  );

  test('reports which host was refused, and cannot bypass the gateway', async () => {
    const refused = await runChecks(settingsWith('bubblewrap'), { any: 'true' }, { setup: [download()] });
    expect(refused.any.summary).toContain(`It did not reach 127.0.0.1:${port} (not an allowed host).`);
    const direct = await runChecks(
      settingsWith('bubblewrap', allowing()),
      { any: 'true' },
      { setup: [`${download()} --noproxy '*'`] },
    );
    expect(direct.any).toMatchObject({
      status: 'skipped',
      output: expect.stringContaining('Failed to connect'),
    });
  });

  test('is copied for each use, so that no check can corrupt it for the next', async () => {
    const settings = settingsWith('bubblewrap');
    const repo = Repo.create({
      '.hula.yml': JSON.stringify({
        setup: 'echo clean > ~/tool',
        checks: [{ name: 'spoil', run: 'cat ~/tool; echo spoilt > ~/tool' }],
      }),
    });
    for (const text of ['1', '2'])
      expect((await checkChange(settings, repo, { 'a.txt': text })).runs.spoil.output).toBe('clean\n');
  });
});

describe('a task', () => {
  const system = useSystem(() => ({ HULA_SANDBOX: 'bubblewrap', OPENAI_API_KEY: SECRET }));

  test("its agent's shell finds no secret, no database, no mirror, and neither the API nor Temporal", async () => {
    writeFiles(system.home, { '.env': `GITHUB_TOKEN=${SECRET}` });
    const probes = [
      `env | grep -c made-up; cat /proc/*/environ | grep -c made-up`,
      `ls ${system.home} /workspace/*`,
      `curl -sS ${system.api.url}/healthz; curl -sS http://${system.env.TEMPORAL_ADDRESS}`,
      'touch /workspace/x /workspace/given/x /usr/x /x; mv /workspace/repo /tmp/moved 2>/dev/null; cd /workspace/repo && cp -a /tmp/moved/. .',
    ];
    const code = [calling(...probes.map(shell)), calling(greet('Helo', 'Hello'), submit())];
    const task = await system.start({ strategy: 'swe-agent', review: ['code'], script: { code } });
    expect((await task.atRest()).code.files).toMatchObject([{ path: 'src/greet.js' }]);

    const [secrets, folders, services, writes] = resultsIn(task.requests('code')[1]);
    expect(secrets).toMatch(/\n0\n(.*denied\n)*0$/);
    expect(folders).toContain(`cannot access '${system.home}'`);
    expect(folders.match(/^\/workspace\/.*/gm)).toEqual(
      ['given', 'home', 'repo', 'tmp'].map((part) => `/workspace/${part}:`),
    );
    expect(services.match(/Failed to connect/g)).toHaveLength(2);
    expect(writes.match(/Read-only file system/g)).toHaveLength(4);
  });
});

test('`hula doctor --repo` runs the set-up and the checks, and fails only if one cannot run', async () => {
  const env = cleanEnv(scratchFolder());
  const checks = [{ name: 'lint', run: 'cat report; exit 1' }];
  const repo = Repo.create({
    'a.js': '',
    '.hula.yml': JSON.stringify({ setup: 'echo "a.js:1: old" > report', checks }),
  });
  expect(await hula(['doctor', '--repo', repo.path], env)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/lint failed: 1 finding\.\n +a\.js:1: old\n.*will not count/),
  });

  repo.commit({ '.hula.yml': JSON.stringify({ setup: 'exit 3', checks }) });
  const { exitCode, stdout } = await hula(['doctor', '--repo', repo.path, '--json'], env);
  expect([exitCode, JSON.parse(stdout).checks[0].summary]).toEqual([
    1,
    'Set-up failed: `exit 3` ended with code 3.',
  ]);

  const three = ['lint', 'types', 'test'].map((name) => ({ name, run: 'true' }));
  repo.commit({ '.hula.yml': JSON.stringify({ setup: 'echo broken; exit 3', checks: three }) });
  expect((await hula(['doctor', '--repo', repo.path], env)).stdout).toMatch(
    /On this commit\n.*lint skipped: Set-up failed.*\n +broken\n.*types skipped: As for lint\.\n.*test skipped: As for lint\.$/,
  );
});
