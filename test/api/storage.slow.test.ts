import { join } from 'node:path';
import { sql } from 'kysely';
import Sqlite from 'libsql';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { Mirror } from '../../lib/git/mirror.ts';
import { openStore } from '../../lib/store/store.ts';
import { GREETER } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem();
const LOCK_TIMEOUT_MS = 300;

beforeAll(async () => {
  // The API gets a connection of its own, as it has in production.
  const workersStore = system.store;
  await system.api.stop();
  system.store = await openStore(system.readSettings(), LOCK_TIMEOUT_MS);
  await system.startApi();
  return () => workersStore.close();
});

async function readiness() {
  const response = await fetch(`${system.api.url}/readyz`);
  return { ...(await response.json()), status: response.status };
}

const start = (description = '') =>
  system.request('POST', '/tasks', { repo: Repo.create(GREETER).path, issue: { title: 'Any', description } });

test('a locked database is named by requests and /readyz, and is used again once it is free', async () => {
  const task = await system.start({ review: ['code'] });
  await task.atRest();
  const other = new Sqlite(join(system.home, 'hula.db'));
  onTestFinished(() => other.close());

  other.exec('BEGIN IMMEDIATE');
  const [refused, ready] = [await start(), await readiness()];
  const shown = await task.get();
  other.exec('ROLLBACK');

  expect(refused.body).toMatchObject({ status: 503, code: 'database-locked' });
  expect(ready).toMatchObject({ status: 503, detail: expect.stringContaining('write lock') });
  expect(shown.status).toBe('review');
  expect((await task.decide('approve')).outcome).toBe('branched');
  expect((await readiness()).status).toBe(200);
});

test('a full database is named by requests and /readyz, until it has room again', async () => {
  const limitPages = (count) => sql.raw(`PRAGMA max_page_count = ${count}`).execute(system.store.database);
  await limitPages(1);
  const [refused, ready] = [await start('long '.repeat(10_000)), await readiness()];
  await limitPages(1_000_000);

  expect(refused.body).toMatchObject({ status: 503, code: 'disk-full' });
  expect(ready).toMatchObject({ status: 503, detail: expect.stringContaining('disk is full') });
  expect((await readiness()).status).toBe(200);
  await (await system.start({ review: ['files'] })).until({ status: 'review' });
});

test('a file that does not fit on the disk blocks its task with that cause', async () => {
  const error = Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
  const failing = vi.spyOn(Mirror.prototype, 'resolveBase').mockRejectedValue(error);
  onTestFinished(() => failing.mockRestore());
  system.configure({ tries: 1 });
  const task = await system.start({ review: ['files'] });

  expect((await task.atRest()).blocked).toMatchObject({ code: 'disk-full' });
  failing.mockRestore();
  expect((await task.decide('resume')).status).toBe('review');
});
