import { readdirSync } from 'node:fs';
import { expect, inject, test } from 'vitest';
import { cleanEnv, scratchFolder } from '../support/files.ts';
import { hula } from '../support/processes.ts';

test('the demo says that it is scripted, investigates, revises once, repairs a check, prints the diff and cleans up', async () => {
  const env = cleanEnv(scratchFolder(), {
    HULA_TEMPORAL_CLI: inject('temporalCli'),
    TMPDIR: scratchFolder(),
  });
  const { stdout, all, exitCode } = await hula(['demo'], env);

  expect(exitCode, all).toBe(0);
  expect(stdout).toMatch(
    /SCRIPTED.*Investigating the issue.*Ran `node -e.*Asked for the plan again.*test failed.*test passed.*\+ {2}return Math\.min.*Approved-by: admin/s,
  );
  expect([...readdirSync(env.TMPDIR), ...readdirSync(env.HOME)]).toEqual([]);
});

test('--live needs a configured model', async () => {
  const { stderr } = await hula(['demo', '--live'], cleanEnv(scratchFolder()));
  expect(stderr).toMatch(/^error: --live: No model is configured\. Set OPENAI_API_KEY/);
});
