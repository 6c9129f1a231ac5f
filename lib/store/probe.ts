import { randomBytes, randomUUID } from 'node:crypto';
import { StorageError } from '../system/storage-errors.ts';
import type { Engine } from './migrations.ts';
import type { Database } from './tables.ts';

const TIMEOUT_MS = 2_000;
const LARGE_WRITE_BYTES = 1024 * 1024;
const ROLL_BACK = new Error('The probe keeps nothing.');

/** Tries a write and rolls it back. A read would succeed on a locked, full or read-only database. */
export class WriteProbe {
  private running: Promise<void> | undefined;
  private wasFull = false;

  constructor(
    private readonly database: Database,
    private readonly engine: Engine,
  ) {}

  noteError(error: unknown): void {
    if (error instanceof StorageError && error.blocked.code === 'disk-full') this.wasFull = true;
  }

  /** Callers share one write, since anyone may ask for it. */
  run(): Promise<void> {
    this.running ??= this.write().finally(() => {
      this.running = undefined;
    });
    const kind = this.engine === 'sqlite' ? 'database-locked' : 'database-unavailable';
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new StorageError(kind, 'a write timed out')), TIMEOUT_MS);
      this.running?.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  private async write(): Promise<void> {
    // A small row still fits into the pages of a full database.
    const content = randomBytes(this.wasFull ? LARGE_WRITE_BYTES : 1);
    try {
      await this.database.transaction().execute(async (transaction) => {
        await transaction
          .insertInto('blobs')
          .values({ hash: randomUUID(), content, is_transcript: 0 })
          .execute();
        throw ROLL_BACK;
      });
    } catch (error) {
      if (error !== ROLL_BACK) throw error;
    }
    this.wasFull = false;
  }
}
