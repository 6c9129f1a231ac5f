import { expect, test } from 'vitest';
import { cleanEnv, scratchFolder } from '../support/files.ts';
import { serve } from '../support/mcp.ts';
import { hula } from '../support/processes.ts';

test('doctor goes on when whatever holds the port never answers', async () => {
  const { url } = await serve(() => {});
  const env = cleanEnv(scratchFolder(), { HULA_URL: new URL(url).origin, HULA_SANDBOX: 'none' });
  const { stdout } = await hula(['doctor'], env);
  expect(stdout).toMatch(/! Service: HULA does not answer .*timeout/);
  expect(stdout).toContain('Forge:');
});
