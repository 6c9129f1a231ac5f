import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadSettings } from '../../lib/config/settings.ts';
import { obtainTemporalCli } from '../../worker/temporal-cli.ts';
import { startTemporalServer } from '../../worker/temporal-server.ts';
import { sparePort } from './ports.ts';

/** One real Temporal server for the whole run. Each test file has a task queue of its own on it. */
export default async function setUp(project) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'hula-test-')));

  const cli = await obtainTemporalCli(loadSettings(process.env, scratch), console.error);
  const port = await sparePort();
  const server = await startTemporalServer({ cli, port, home: scratch, namespace: 'default' });

  project.provide('scratch', scratch);
  project.provide('temporalCli', cli);
  project.provide('temporalAddress', `127.0.0.1:${port}`);
  return async () => {
    await server.stop();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  };
}
