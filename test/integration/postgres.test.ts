import { sql } from 'kysely';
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

describe('an outage is named, and ends with no restart:', () => {
  const execute = (text) => sql.raw(text).execute(store.database);
  const dropSessions = () =>
    postgres.sql("select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = 'outages'");
  let store;
  beforeAll(async () => {
    store = await openStore(testSettings(await newDatabase('outages')));
    return () => store.close();
  });

  test.each([
    {
      code: 'database-read-only',
      begin: () =>
        postgres.sql('alter database outages set default_transaction_read_only = on').then(dropSessions),
      end: () => postgres.sql('alter database outages reset default_transaction_read_only'),
    },
    {
      code: 'disk-full',
      begin: () =>
        execute(`create function refuse() returns trigger language plpgsql as 'begin raise disk_full; end';
          create trigger refuse before insert on blobs execute function refuse()`),
      end: () => execute('drop trigger refuse on blobs'),
    },
    { code: 'database-unavailable', begin: () => postgres.stop(), end: () => postgres.start() },
  ])('$code', async ({ code, begin, end }) => {
    const codeOf = (work) => work.then(String, (error) => error.blocked?.code ?? error.message);
    await begin();
    const codes = [await codeOf(store.ping()), await codeOf(store.blobs.put(code))];
    await end();

    expect(codes).toEqual([code, code]);
    await store.ping();
    expect(await store.blobs.getText(await store.blobs.put(code))).toBe(code);
  });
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
