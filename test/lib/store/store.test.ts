import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Kysely, sql } from 'kysely';
import Sqlite from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { Blobs } from '../../../lib/store/blobs.ts';
import { sqliteDialect } from '../../../lib/store/sqlite.ts';
import { openStore } from '../../../lib/store/store.ts';
import { readPage } from '../../../lib/store/task-pages.ts';
import { SECTIONS } from '../../../web/inbox/sections.ts';
import { testSettings } from '../../support/files.ts';
import { testStore } from '../../support/store-suite.ts';

testStore(testSettings);

test('a database from a newer version is refused', async () => {
  const settings = testSettings();
  await (await openStore(settings)).close();
  new Sqlite(join(settings.home, 'hula.db')).exec(
    "insert into kysely_migration values ('9999-future', '2999-01-01')",
  );
  await expect(openStore(settings)).rejects.toThrow('newer version of HULA');
});

test('a migration that was killed after it had added its columns runs again', async () => {
  const settings = testSettings();
  await (await openStore(settings)).close();
  new Sqlite(join(settings.home, 'hula.db')).exec("delete from kysely_migration where name >= '0007'");
  const store = await openStore(settings);
  onTestFinished(() => store.close());
  expect(await store.queue.listOffered()).toEqual([]);
});

test.each([
  ...SECTIONS.map(({ filter }) => filter),
  { turn: 'mine' },
  { turn: 'others', order: 'longest-wait' },
])('the list of %j is read in order from an index by status', async (filter) => {
  const settings = testSettings();
  await (await openStore(settings)).close();
  const file = join(settings.home, 'hula.db');
  const queries = [];
  const database = new Kysely({ dialect: sqliteDialect(file, 0), log: ({ query }) => queries.push(query) });
  const planner = new Sqlite(file);
  onTestFinished(() => database.destroy().then(() => planner.close()));

  await readPage(database, { limit: 25, ...filter }, { accounts: ['admin'], mayDecide: true });
  const steps = planner.prepare(`EXPLAIN QUERY PLAN ${queries[0].sql}`).all(queries[0].parameters);
  const reads = steps.map(({ detail }) => detail).filter((detail) => / tasks\b|ORDER BY/.test(detail));
  expect(reads).toEqual(Array(filter.turn ? 2 : 1).fill(expect.stringMatching(/^SEARCH .*\(status=\?/)));
});

async function openLocked(lockTimeoutMs) {
  const settings = testSettings();
  const store = await openStore(settings, lockTimeoutMs);
  const other = new Sqlite(join(settings.home, 'hula.db'));
  onTestFinished(() => store.close().then(() => other.close()));
  other.exec("BEGIN IMMEDIATE; INSERT INTO claims VALUES ('other', 'key', 'theirs')");
  return { store, unlock: () => other.exec('COMMIT') };
}

test('a write that waits for the lock holds up neither timers nor reads', async () => {
  const { store, unlock } = await openLocked();
  const writing = store.claims.setIfAbsent('own', 'key', 'ours');
  await sleep(5);
  expect(await store.claims.find('other', 'key')).toBeUndefined();
  unlock();
  expect(await writing).toBe('ours');
});

test('after a write has timed out on the lock, reads are fresh and writes work', async () => {
  const { store, unlock } = await openLocked(20);
  const failure = await store.blobs.put('text').catch((error) => error);
  await store.claims.find('other', 'key');
  unlock();

  expect(await store.claims.find('other', 'key')).toBe('theirs');
  expect(await store.claims.setIfAbsent('own', 'key', 'ours')).toBe('ours');
  expect(failure.blocked.code).toBe('database-locked');
});

test('a transaction that fills the database fails with that cause, and the next one works', async () => {
  const store = await openStore(testSettings());
  onTestFinished(() => store.close());
  const write = () =>
    store.database.transaction().execute((transaction) => new Blobs(transaction).put(Buffer.alloc(100_000)));

  await sql`PRAGMA max_page_count = 1`.execute(store.database);
  await expect(write()).rejects.toMatchObject({ blocked: { code: 'disk-full' } });
  await sql`PRAGMA max_page_count = 1000000`.execute(store.database);
  expect(await store.blobs.get(await write())).toHaveLength(100_000);
});
