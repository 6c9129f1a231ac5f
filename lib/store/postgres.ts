import { type Dialect, PostgresDialect, type PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { asStorageError, StorageError } from '../system/storage-errors.ts';

export function postgresDialect(connectionString: string): Dialect {
  const pool = new pg.Pool({ connectionString, connectionTimeoutMillis: 10_000, keepAlive: true });
  // A dropped connection must not end the process. Its query fails, and the next one reconnects.
  const ignore = (): void => {};
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));

  const connect = (): Promise<PostgresPoolClient> =>
    pool.connect().then(withStorageErrors, (error) => Promise.reject(classify(error, true)));
  return new PostgresDialect({ pool: { connect, end: () => pool.end() } });
}

function classify(error: unknown, isConnectionError: boolean): unknown {
  return (
    asStorageError(error) ?? (isConnectionError ? new StorageError('database-unavailable', error) : error)
  );
}

function withStorageErrors(client: pg.PoolClient): PostgresPoolClient {
  let storageError: StorageError | undefined;
  async function query(text: string, parameters?: unknown[]): Promise<unknown> {
    try {
      return await client.query(text, parameters);
    } catch (error) {
      // A rollback on a lost connection fails too, and must not hide why it was lost.
      if (storageError) throw storageError;
      const classified = classify(error, !(error instanceof pg.DatabaseError || error instanceof TypeError));
      if (classified instanceof StorageError) storageError = classified;
      throw classified;
    }
  }
  // A session stays read-only after a failover, so one that met a storage error is closed.
  return { query: query as PostgresPoolClient['query'], release: () => client.release(storageError) };
}
