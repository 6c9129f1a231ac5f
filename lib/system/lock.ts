import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';
import { errorCode } from './errors.ts';

export type Unlock = () => void;

/**
 * Takes a lock that the operating system frees when its holder dies, so none is ever stale.
 * Node has no file locks of its own; SQLite's work on every platform.
 */
export function tryLock(path: string): Unlock | undefined {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const database = new Database(path);
  try {
    database.exec('PRAGMA busy_timeout = 0; BEGIN EXCLUSIVE');
  } catch (error) {
    database.close();
    if (errorCode(error) === 'SQLITE_BUSY') return undefined;
    throw error;
  }
  return () => {
    database.exec('ROLLBACK');
    database.close();
  };
}

export function isLocked(path: string): boolean {
  const unlock = tryLock(path);
  unlock?.();
  return !unlock;
}

export async function withLock<T>(path: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  let unlock = tryLock(path);
  while (!unlock) {
    await sleep(20 + Math.random() * 40, undefined, { signal });
    unlock = tryLock(path);
  }
  try {
    return await work();
  } finally {
    unlock();
  }
}
