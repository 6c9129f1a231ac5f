import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openStore } from '../../lib/store/store.ts';
import { testSettings } from '../support/files.ts';
import { FIXED } from '../support/greeter.ts';
import { startPostgres } from '../support/servers.ts';
import { testStore } from '../support/store-suite.ts';
import { useSystem } from '../support/system.ts';

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

async function newDatabase(name) {
  await postgres.sql(`create database ${name}`);
  return { HULA_DATABASE_URL: postgres.urlOf(name) };
}

describe('the store', () => testStore(async () => testSettings(await newDatabase('store'))));

test('several processes can migrate a new database at once', async () => {
  const settings = testSettings(await newDatabase('race'));
  const stores = await Promise.all([1, 2, 3].map(() => openStore(settings)));
  for (const store of stores) {
    expect(await store.tasks.list({ limit: 1 })).toEqual({ tasks: [], nextCursor: null });
    await store.close();
  }
});

test('a database that does not exist is named', async () => {
  const settings = testSettings({ HULA_DATABASE_URL: postgres.urlOf('nope') });
  await expect(openStore(settings)).rejects.toThrow(/^HULA_DATABASE_URL: .*"nope" does not exist/);
});

describe('a task', () => {
  const system = useSystem(() => newDatabase('tasks'));

  test('goes to a branch, though its connections are dropped at a gate', async () => {
    const task = await system.start({ review: ['plan', 'code'] });
    await task.atRest();
    await postgres.sql(
      "select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = 'tasks'",
    );
    await task.until({ status: 'review' });

    await task.decide('approve');
    const { outcome, branch } = await task.decide('approve');
    expect(outcome).toBe('branched');
    expect(`${task.repo.bytes('show', `${branch}:src/greet.js`)}`).toBe(FIXED);
  });
});
