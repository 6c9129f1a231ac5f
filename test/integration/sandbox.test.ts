import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findSandboxProblem } from '../../lib/sandbox/probe.ts';
import { listen } from '../../lib/system/ports.ts';
import { runChecks } from '../support/checks.ts';
import { scratchFolder, testSettings, writeFiles } from '../support/files.ts';
import { listProcesses } from '../support/processes.ts';

const SECRET = 'sk-made-up-for-this-test';
const server = createServer((_request, response) => response.end('reached'));
let port;

beforeAll(async () => {
  port = await listen(server, 0, '127.0.0.1');
});
afterAll(() => server.close());

function settingsWith(mode, config = {}) {
  const settings = testSettings({ HULA_SANDBOX: mode, OPENAI_API_KEY: SECRET }, config);
  writeFiles(settings.home, { token: SECRET });
  return settings;
}

test('the sandbox works here', async () => {
  expect(await findSandboxProblem(settingsWith('bubblewrap'))).toBeUndefined();
});

// The run with no sandbox shows that each probe can succeed.
test.each([
  ['none', 'passed'],
  ['bubblewrap', 'failed'],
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
