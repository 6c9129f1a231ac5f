import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { builtFile } from '../../../lib/system/installation.ts';
import { runChecks } from '../../support/checks.ts';
import { programFolder, scratchFolder, testSettings } from '../../support/files.ts';
import { stillRunning } from '../../support/processes.ts';

describe('commands', () => {
  const unsandboxed = (env) => testSettings({ HULA_SANDBOX: 'none', ...env });

  test('run after the set-up in a checkout that is then removed, with a clean environment', async () => {
    const settings = unsandboxed({ OPENAI_API_KEY: 'the-secret', OTHER: 'the-secret' });
    const commands = {
      reads: 'cat a.txt built && git status --short',
      fails: 'echo "error: no" >&2; exit 3',
      env: 'env',
    };
    const { reads, fails, env } = await runChecks(settings, commands, { setup: ['echo made > built'] });

    expect(reads).toMatchObject({ status: 'passed', output: 'content\nmade\n' });
    expect(fails).toMatchObject({
      status: 'failed',
      summary: 'It ended with code 3.',
      output: 'error: no\n',
    });
    expect(env.output).not.toMatch(/the-secret|HULA_/);
    expect(readdirSync(join(settings.home, 'checkouts'))).toEqual([]);
  });

  test('a missing program and a failed set-up are skipped, with the cause', async () => {
    const { lint } = await runChecks(unsandboxed(), { lint: 'no-such-linter' });
    const { test: tests } = await runChecks(unsandboxed(), { test: 'true' }, { setup: ['exit 4'] });
    expect(lint).toMatchObject({ status: 'skipped', summary: expect.stringContaining('no-such-linter') });
    expect(tests).toMatchObject({ status: 'skipped', summary: 'Set-up failed: `exit 4` ended with code 4.' });
  });

  test('one that hangs fails', async () => {
    const { hangs } = await runChecks(unsandboxed(), { hangs: 'sleep 600' }, { timeout: '200ms' });
    expect(hangs).toMatchObject({ status: 'failed', summary: 'It was stopped after 200ms.' });
  });

  test('one that is interrupted has its children killed too', async () => {
    const pidFile = join(scratchFolder(), 'pid');
    const interruption = new AbortController();
    const command = `sleep 600 & echo $! > ${pidFile}.new; mv ${pidFile}.new ${pidFile}; wait`;
    const running = runChecks(unsandboxed(), { command }, { signal: interruption.signal });
    await expect.poll(() => existsSync(pidFile)).toBe(true);
    interruption.abort();

    await expect(running).rejects.toThrow();
    await expect.poll(() => stillRunning([Number(readFileSync(pidFile, 'utf8'))])).toEqual([]);
  });

  test('one that runs with no sandbox ends when its worker is killed', async () => {
    const folder = scratchFolder();
    const pidFile = join(folder, 'pid');
    const workspace = JSON.stringify({ settings: unsandboxed(), mode: 'none', folder });
    const script = `(await import('${builtFile('lib/environment/sandbox/run.js')}')).runCommand(${workspace}, process.argv[1], { timeout: '10m' })`;
    const command = `echo $$ > ${pidFile}.new; mv ${pidFile}.new ${pidFile}; exec sleep 600`;
    const worker = spawn(process.execPath, ['--input-type=module', '-e', script, command]);
    await expect.poll(() => existsSync(pidFile)).toBe(true);

    worker.kill('SIGKILL');
    await expect.poll(() => stillRunning([Number(readFileSync(pidFile, 'utf8'))])).toEqual([]);
  });

  test('excessive output is stopped, and only its start and end are kept', async () => {
    const { flood } = await runChecks(unsandboxed(), { flood: 'echo first; yes' });
    expect(flood).toMatchObject({ status: 'failed', summary: expect.stringContaining('64 MiB') });
    expect(flood.output).toMatch(/^first\n.*characters cut/s);
    expect(flood.output.length).toBeLessThan(140_000);
  });

  test('with no sandbox that works nothing runs, and the result says why and what to do', async () => {
    const trace = join(scratchFolder(), 'ran');
    const bwrap = 'echo "bwrap: No permissions to create new namespace" >&2; exit 1';
    const settings = testSettings({ PATH: `${programFolder({ bwrap })}:${process.env.PATH}` });
    const { test: tests } = await runChecks(
      settings,
      { test: `touch ${trace}` },
      { setup: [`touch ${trace}`] },
    );

    expect(tests).toMatchObject({
      status: 'skipped',
      summary: expect.stringMatching(/No sandbox works here: .*HULA_SANDBOX=none/),
    });
    expect(existsSync(trace)).toBe(false);
  });
});
