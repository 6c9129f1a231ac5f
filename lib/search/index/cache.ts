import { rmSync, statSync } from 'node:fs';
import { setImmediate as yieldToHeartbeat } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import Sqlite from 'libsql';
import { errorCode } from '../../system/errors.ts';
import { withLock } from '../../system/lock.ts';

const KEYS_AT_A_TIME = 2_000;

export type Put = (entries: [key: string, value: Uint8Array][]) => void;

const isDamage = (error: unknown): boolean =>
  /^SQLITE_(NOTADB|CORRUPT|IOERR_SHORT_READ)/.test(errorCode(error) ?? '');
const checksumOf = (key: string, value: ArrayBuffer): number => crc32(new Uint8Array(value), crc32(key));

/** Values that never change, by a key that says what they were made from. Several processes can share it. */
export class Cache {
  private constructor(
    private readonly database: Sqlite.Database,
    private readonly path: string,
  ) {}

  /** Runs `work` with the cache open. If its file proves damaged, the work runs once more on an empty one. */
  static async use<T>(path: string, work: (cache: Cache) => Promise<T>, isRetry = false): Promise<T> {
    const lock = `${path}.open.lock`;
    const inodeOf = (): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;
    let database: Sqlite.Database | undefined;
    let inode: number | undefined;
    try {
      const cache = await withLock(lock, async () => {
        database = new Sqlite(path);
        inode = inodeOf();
        database.exec(`PRAGMA busy_timeout = 500; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
          CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, checksum INTEGER, value BLOB NOT NULL)`);
        return new Cache(database, path);
      });
      return await work(cache);
    } catch (error) {
      if (isRetry || !isDamage(error)) throw error;
      await withLock(lock, async () => {
        // Another task may have replaced it meanwhile.
        if (inodeOf() === inode)
          for (const ending of ['', '-wal', '-shm']) rmSync(path + ending, { force: true });
      });
    } finally {
      database?.close();
    }
    return Cache.use(path, work, true);
  }

  /** Computes missing values under a lock, so that concurrent callers do the work once. */
  async obtain(
    name: string,
    keys: string[],
    make: (missing: string[], put: Put) => Promise<void>,
    signal?: AbortSignal,
  ): Promise<Map<string, ArrayBuffer>> {
    const found = new Map<string, ArrayBuffer>();
    const missing = await this.read(keys, found);
    if (missing.length === 0) return found;

    const complete = async (): Promise<void> => {
      const stillMissing = await this.read(missing, found);
      if (stillMissing.length === 0) return;
      await make(stillMissing, (entries) => this.write(entries, found));
    };
    await withLock(`${this.path}.${name}.lock`, complete, signal);
    return found;
  }

  /** Gives the keys that are missing. SQLite does not notice damage inside a value, so each has a checksum. */
  private async read(keys: string[], found: Map<string, ArrayBuffer>): Promise<string[]> {
    const select = this.database.prepare(
      'SELECT key, checksum, value FROM entries WHERE key IN (SELECT value FROM json_each(?))',
    );
    for (let start = 0; start < keys.length; start += KEYS_AT_A_TIME) {
      const rows = select.all([JSON.stringify(keys.slice(start, start + KEYS_AT_A_TIME))]);
      for (const { key, checksum, value } of rows as { key: string; checksum: number; value: ArrayBuffer }[])
        if (checksum === checksumOf(key, value)) found.set(key, value);
      await yieldToHeartbeat();
    }
    return keys.filter((key) => !found.has(key));
  }

  private write(entries: Parameters<Put>[0], found: Map<string, ArrayBuffer>): void {
    const rows = entries.map(([key, value]) => [key, new Uint8Array(value).buffer] as const);
    for (const [key, value] of rows) found.set(key, value);

    const { database } = this;
    const insert = database.prepare('INSERT OR REPLACE INTO entries VALUES (?, ?, ?)');
    try {
      database.exec('BEGIN IMMEDIATE');
      for (const [key, value] of rows) insert.run([key, checksumOf(key, value), Buffer.from(value)]);
      database.exec('COMMIT');
    } catch (error) {
      if (database.inTransaction) database.exec('ROLLBACK');
      // Saving is not worth blocking the event loop for.
      if (errorCode(error) !== 'SQLITE_BUSY') throw error;
    }
  }
}
