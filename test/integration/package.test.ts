import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, inject, test } from 'vitest';
import { ROOT } from '../../lib/system/installation.ts';
import { cleanEnv, scratchFolder } from '../support/files.ts';

test('the packed package installs outside the checkout, and its demo runs', {
  timeout: 600_000,
}, async () => {
  const prefix = scratchFolder();
  await execa('npm', ['pack', '--ignore-scripts', '--pack-destination', prefix], { cwd: ROOT });
  const tarball = join(prefix, readdirSync(prefix)[0]);
  await execa('npm', ['install', '--global', '--prefix', prefix, '--no-audit', '--no-fund', tarball], {
    cwd: prefix,
  });

  const home = scratchFolder();
  const env = cleanEnv(home, { HULA_TEMPORAL_CLI: inject('temporalCli') });
  const { stdout } = await execa(join(prefix, 'bin/hula'), ['demo'], { cwd: home, env, extendEnv: false });
  expect(stdout).toContain('Approved-by: admin');
});
