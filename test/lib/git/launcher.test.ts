import { execFileSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { GitLauncher } from '../../../lib/git/process/launcher.ts';

const command = (args, input?) => ({
  args,
  input,
  cwd: tmpdir(),
  env: { PATH: process.env.PATH },
  isRemote: false,
});
// With no input, this waits for some.
const HANGS = command(['hash-object', '--stdin']);

test('bytes pass both ways, and a failure keeps its code and words', async () => {
  const launcher = new GitLauncher();
  const bytes = Buffer.from([0xff, 0xfe, 0x41, 0x0a]);
  const [echoed, hashed, failed] = await Promise.all([
    launcher.run(command(['stripspace'], bytes)),
    launcher.run(command(['hash-object', '--stdin'], bytes)),
    launcher.run(command(['no-such-command'])),
  ]);
  expect(echoed.stdout).toEqual(bytes);
  expect(hashed.stdout).toEqual(execFileSync('git', ['hash-object', '--stdin'], { input: bytes }));
  expect(failed).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('no-such-command') });
});

test('an aborted command ends, and leaves the others running', async () => {
  const launcher = new GitLauncher();
  const controller = new AbortController();
  const aborted = launcher.run(HANGS, controller.signal);
  await launcher.run(command(['version']));
  controller.abort();
  expect(await aborted).toMatchObject({ exitCode: null });
  expect((await launcher.run(command(['version']))).exitCode).toBe(0);
});

test('a launcher that dies fails its commands, and the next command starts another', async () => {
  const launcher = new GitLauncher();
  const lost = launcher.run(HANGS);
  await launcher.run(command(['version']));
  launcher.child.kill('SIGKILL');
  await expect(lost).rejects.toThrow('has died');
  expect((await launcher.run(command(['version']))).exitCode).toBe(0);
});
