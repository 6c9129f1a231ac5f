import { execa } from 'execa';
import { expect, test } from 'vitest';
import { loadSettings } from '../../lib/config/settings.ts';
import { ROOT } from '../../lib/system/installation.ts';
import { cleanEnv, scratchFolder } from '../support/files.ts';
import { requireTool } from '../support/servers.ts';

function resolveCompose(variables) {
  return execa(requireTool('docker-compose'), ['--env-file', '/dev/null', 'config', '--format', 'json'], {
    cwd: ROOT,
    env: cleanEnv(scratchFolder(), variables),
    extendEnv: false,
    reject: false,
  });
}

test('the file is valid, publishes on loopback alone, and gives HULA settings that it accepts', async () => {
  const { stdout, stderr } = await resolveCompose({ HULA_TOKEN: 'token', POSTGRES_PASSWORD: 'password' });
  expect(stderr).toBe('');
  const { services } = JSON.parse(stdout);

  const published = Object.values(services).flatMap(({ ports = [] }) => ports);
  expect(published.map(({ host_ip }) => host_ip)).toEqual(['127.0.0.1', '127.0.0.1', '127.0.0.1']);
  for (const { environment } of [services.api, services.worker]) {
    const home = scratchFolder();
    expect(loadSettings({ ...environment, HULA_HOME: home }, home).env).toMatchObject({
      TEMPORAL_ADDRESS: 'temporal:7233',
      HULA_DATABASE_URL: 'postgres://hula:password@postgres/hula',
    });
  }
});

test('there is no default password or token', async () => {
  expect((await resolveCompose({ HULA_TOKEN: 'token' })).stderr).toContain('POSTGRES_PASSWORD');
  expect((await resolveCompose({ POSTGRES_PASSWORD: 'password' })).stderr).toContain('HULA_TOKEN');
});
