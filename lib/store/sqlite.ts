import { realpathSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  type QueryResult,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
  type SqliteStatement,
} from 'kysely';
import Sqlite from 'libsql';
import { LRUCache } from 'lru-cache';
import { errorCode } from '../system/errors.ts';
import { asStorageError } from '../system/storage-errors.ts';

const LONGEST_PAUSE_MS = 50;

export function sqliteDialect(path: string, lockTimeoutMs: number): Dialect {
  const file = new Sqlite(path);
  // SQLite's own waiting blocks the event loop, so it is only allowed during start-up.
  file.exec(`PRAGMA busy_timeout = ${lockTimeoutMs}; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;
    PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = 0`);
  const database = asKyselyDatabase(file);
  return Object.assign(new SqliteDialect({ database }), {
    createDriver: (): Driver =>
      new NonBlockingDriver(file, `${realpathSync(path)}-wal`, database, lockTimeoutMs),
  });
}

function asKyselyDatabase(file: Sqlite.Database): SqliteDatabase {
  // Preparing a statement takes several times as long as running it.
  const statements = new LRUCache<string, SqliteStatement>({
    max: 500,
    memoMethod(text) {
      const statement = file.prepare(text);
      return {
        // libsql does not tell which statements give rows.
        reader: statement.columns().length > 0,
        all: (parameters) => statement.all(parameters),
        run: (parameters) => statement.run(parameters),
        iterate: (parameters) => statement.iterate(parameters),
      };
    },
  });
  return { close: () => file.close(), prepare: (text) => statements.memo(text) };
}

/**
 * Waits for the write lock on a timer, and lets reads through meanwhile. Every write takes the lock
 * with `BEGIN IMMEDIATE` first: libsql does not reset a prepared statement that finds the database
 * locked, which would pin all later reads to an old snapshot.
 */
class NonBlockingDriver extends SqliteDriver {
  private isInTransaction = false;
  private hasCommitted = false;

  constructor(
    private readonly file: Sqlite.Database,
    private readonly walPath: string,
    database: SqliteDatabase,
    private readonly lockTimeoutMs: number,
  ) {
    super({ database });
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    const connection = await super.acquireConnection();
    return {
      executeQuery: (query) => this.execute(connection, query),
      streamQuery: (query, size) => connection.streamQuery(query, size),
    };
  }

  override async beginTransaction(): Promise<void> {
    await this.attempt(() => this.file.exec('BEGIN IMMEDIATE'));
    this.isInTransaction = true;
  }

  override async commitTransaction(): Promise<void> {
    await this.attempt(() => this.file.exec('COMMIT'));
    this.isInTransaction = false;
    this.hasCommitted = true;
  }

  /**
   * A write returns only once it is on the disk. `synchronous = FULL` would sync the same file, but on the
   * event loop and with the write lock held.
   */
  override async releaseConnection(): Promise<void> {
    const needsSync = this.hasCommitted;
    this.hasCommitted = false;
    await super.releaseConnection();
    if (!needsSync) return;
    const wal = await open(this.walPath, 'r');
    await wal.datasync().finally(() => wal.close());
  }

  override async rollbackTransaction(): Promise<void> {
    this.isInTransaction = false;
    // SQLite rolls back by itself on a full disk, and the error of a second rollback would hide that one.
    if (this.file.open && this.file.inTransaction) this.file.exec('ROLLBACK');
  }

  private async execute<Row>(
    connection: DatabaseConnection,
    query: CompiledQuery,
  ): Promise<QueryResult<Row>> {
    const run = (): Promise<QueryResult<Row>> => this.attempt(() => connection.executeQuery<Row>(query));
    if (this.isInTransaction || query.query.kind === 'SelectQueryNode') return run();

    await this.beginTransaction();
    try {
      const result = await run();
      await this.commitTransaction();
      return result;
    } catch (error) {
      await this.rollbackTransaction();
      throw error;
    }
  }

  private async attempt<T>(work: () => T | Promise<T>): Promise<T> {
    const start = performance.now();
    for (;;) {
      try {
        return await work();
      } catch (error) {
        const waited = performance.now() - start;
        const isLocked = !this.isInTransaction && errorCode(error)?.startsWith('SQLITE_BUSY');
        if (!isLocked || waited >= this.lockTimeoutMs) throw asStorageError(error) ?? error;

        await this.releaseConnection();
        // Our own processes hold the lock for about a millisecond, so the first pauses are that short.
        await sleep(Math.min(1 + waited / 10, LONGEST_PAUSE_MS));
        await super.acquireConnection();
      }
    }
  }
}
