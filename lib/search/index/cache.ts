import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate as yieldToHeartbeat } from 'node:timers/promises';
import Sqlite from 'libsql';
import { errorCode } from '../../system/errors.ts';
import { withLock } from '../../system/lock.ts';

const KEYS_AT_A_TIME = 2_000;

export type Put = (entries: [key: string, value: Uint8Array][]) => void;

function connect(path: string): Sqlite.Database {
  const database = new Sqlite(path);
  database.exec(`PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB NOT NULL)`);
  return database;
}

/** Values that never change, by a key that says what they were made from. Several processes can share it. */
export class Cache {
  private constructor(
    private readonly database: Sqlite.Database,
    private readonly path: string,
  ) {}

  static open(path: string): Promise<Cache> {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    return withLock(`${path}.open.lock`, async () => {
      try {
        return new Cache(connect(path), path);
      } catch (error) {
        if (!/^SQLITE_(NOTADB|CORRUPT)/.test(errorCode(error) ?? '')) throw error;
        for (const ending of ['', '-wal', '-shm']) rmSync(path + ending, { force: true });
        return new Cache(connect(path), path);
      }
    });
  }

  /** Whoever comes second waits for the first to make what is missing, and then finds it there. */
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

  close(): void {
    this.database.close();
  }

  /** Gives the keys that are not there. */
  private async read(keys: string[], found: Map<string, ArrayBuffer>): Promise<string[]> {
    const select = this.database.prepare(
      'SELECT key, value FROM entries WHERE key IN (SELECT value FROM json_each(?))',
    );
    for (let start = 0; start < keys.length; start += KEYS_AT_A_TIME) {
      const rows = select.all([JSON.stringify(keys.slice(start, start + KEYS_AT_A_TIME))]);
      for (const { key, value } of rows as { key: string; value: ArrayBuffer }[]) found.set(key, value);
      await yieldToHeartbeat();
    }
    return keys.filter((key) => !found.has(key));
  }

  private write(entries: Parameters<Put>[0], found: Map<string, ArrayBuffer>): void {
    const insert = this.database.prepare('INSERT OR IGNORE INTO entries VALUES (?, ?)');
    const insertAll = (): void => {
      for (const [key, value] of entries) {
        const { buffer } = new Uint8Array(value);
        insert.run([key, Buffer.from(buffer)]);
        found.set(key, buffer);
      }
    };
    this.database.transaction(insertAll).immediate();
  }
}
