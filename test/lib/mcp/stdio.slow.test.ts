import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterEach, expect, test } from 'vitest';
import { checkMcpServers } from '../../../cli/doctor/mcp.ts';
import { closeServers } from '../../../lib/mcp/pool.ts';
import { listTools } from '../../../lib/mcp/toolset.ts';
import { builtFile } from '../../../lib/system/installation.ts';
import { killGroup } from '../../../lib/system/programs.ts';
import { scratchFolder, testSettings } from '../../support/files.ts';
import { referenceOverStdio, startStandIn } from '../../support/mcp.ts';
import { sparePort } from '../../support/ports.ts';
import { hula, stillRunning } from '../../support/processes.ts';

const SECRET = 'secret-of-the-wiki';

afterEach(closeServers);

const script = (body, ...args) => ({
  command: 'sh',
  args: ['-c', body, ...args],
  env: { KEY: { env: 'SECRET' } },
});
const settingsFor = (wiki) => testSettings({ SECRET }, { mcpServers: { wiki } });

test.each([
  ['is missing', { command: 'no-such-program' }, /could not be reached.*no-such-program.*exit code 127/],
  ['crashes', script('echo "Bad key $KEY" >&2; exit 3'), /Bad key \[secret] It ended with exit code 3/],
  ['floods', script('tr "\\0" x </dev/zero'), /sent too much/],
])('a server that %s says so', async (_, config, message) => {
  const failure = await listTools(settingsFor(config), 'wiki').catch((error) => error);
  expect(failure.inFull).toMatch(message);
});

test.concurrent.for([
  ['is killed', ({ pid }) => process.kill(pid, 'SIGKILL')],
  ['is killed with its process group', ({ pid }) => killGroup(pid)],
])(
  'a server that ignores its input and SIGTERM ends, with its children, when the worker %s',
  async ([, kill], { expect, onTestFinished }) => {
    const file = join(scratchFolder({ pids: '' }), 'pids');
    const { inherited, home } = settingsFor(script('trap "" TERM; sleep 200 & echo $$ $! >"$0"; wait', file));
    const program = `
    const { loadSettings } = await import('${builtFile('lib/config/settings.js')}');
    const { listTools } = await import('${builtFile('lib/mcp/toolset.js')}');
    await listTools(loadSettings(), 'wiki');`;
    const options = { env: inherited, extendEnv: false, cwd: home, detached: true, reject: false };
    const worker = execa(process.execPath, ['--input-type=module', '-e', program], options);
    onTestFinished(() => void worker.kill('SIGKILL'));

    const pids = () => readFileSync(file, 'utf8').match(/\d+/g)?.map(Number) ?? [];
    await expect.poll(() => stillRunning(pids())).toHaveLength(2);
    kill(worker);
    await expect.poll(() => stillRunning(pids())).toEqual([]);
  },
);

test('a server that has died is started again', async () => {
  const file = join(scratchFolder(), 'pid');
  const { args } = referenceOverStdio().config;
  const settings = settingsFor(script('echo $$ >"$0"; exec "$@"', file, ...args.slice(-2)));
  const tools = await listTools(settings, 'wiki');
  const first = Number(readFileSync(file, 'utf8'));
  process.kill(first, 'SIGKILL');

  expect(await listTools(settings, 'wiki')).toEqual(tools);
  expect(Number(readFileSync(file, 'utf8'))).not.toBe(first);
});

test("doctor lists each server's tools, and what is wrong with its settings", async () => {
  const reference = referenceOverStdio();
  const readOnly = ['echo', 'get-sum', 'toggle-simulated-logging', 'get-summ'];
  const mcpServers = {
    everything: {
      ...reference.config,
      readOnly,
      roles: { investigate: ['echo', 'get-sum'], code: ['echo'] },
    },
    unset: { command: 'true', env: { KEY: { env: 'UNSET' } } },
    down: { command: 'false' },
  };
  // Another test runs HULA on its usual port.
  const env = { MCP_SECRET: SECRET, HULA_SANDBOX: 'none', HULA_PORT: String(await sparePort()) };
  const { inherited } = testSettings(env, { mcpServers });
  const { stdout, exitCode, timedOut } = await hula(['doctor'], inherited, { timeout: 100_000 });
  expect(timedOut, stdout).toBe(false);
  for (const line of [
    /✓ MCP server everything: \d+ tools, 2 allowed, in all repositories/,
    / {4}echo: investigate, code\n/,
    / {4}get-sum: investigate\n/,
    / {4}get-env: not allowed\n/,
    /! MCP server everything: toggle-simulated-logging is in readOnly, but the server says that it writes/,
    /✗ MCP server everything: it has no tool named get-summ/,
    /✗ MCP server unset: UNSET is not set/,
    /✗ MCP server down: .*could not be reached.*exit code 1/,
  ])
    expect(stdout).toMatch(line);
  expect(stdout).not.toContain('echo is in readOnly');
  expect([exitCode, reference.calls()]).toEqual([1, []]);
});

test('doctor warns of a server with nothing allowed, and of a secret too short to redact', async () => {
  const { url } = (await startStandIn({ page: {} })).config;
  const mcpServers = { wiki: { url, headers: { 'X-Key': { env: 'SHORT' } } } };
  expect(await checkMcpServers(testSettings({ SHORT: 'abc' }, { mcpServers }))).toMatchObject([
    { level: 'warning', detail: '1 tool, 0 allowed, in all repositories', items: ['page: not allowed'] },
    { level: 'warning', detail: expect.stringContaining('SHORT is too short') },
  ]);
});
