import { statfs } from 'node:fs/promises';
import { errorCode, rootMessageOf, TransientError } from './errors.ts';

const LEAST_FREE_BYTES = 1024 * 1024;

const KINDS = {
  'disk-full': {
    codes: /^(ENOSPC|EDQUOT|SQLITE_FULL|SQLITE_IOERR_SHMSIZE|53100)$/,
    summary: 'The disk is full',
    advice: "Free some space on the disk that holds HULA_HOME, the temporary folder or HULA's database.",
  },
  'database-locked': {
    codes: /^(SQLITE_BUSY|55P03)/,
    summary: "Another process holds the database's write lock",
    advice: 'End its transaction: look for an open SQL shell or a backup.',
  },
  'database-read-only': {
    codes: /^(SQLITE_READONLY|25006)/,
    summary: 'The database is read-only',
    advice: 'Make it writable, or point HULA_DATABASE_URL at the primary server.',
  },
  'database-unavailable': {
    codes: /^(SQLITE_IOERR|08\w{3}$|57P0[1235]$)/,
    summary: 'The database is unavailable',
    advice: 'Check that its server or disk is up, and that HULA can reach it.',
  },
};

type Kind = keyof typeof KINDS;

/** HULA's own disk or database cannot be used for now. */
export class StorageError extends TransientError {
  constructor(kind: Kind, cause: unknown) {
    super(kind, `${KINDS[kind].summary} (${rootMessageOf(cause)}).`, KINDS[kind].advice);
  }
}

/** Recognises storage errors by their errno, SQLite result code or SQLSTATE, or by a failed program's output. */
export function asStorageError(error: unknown): StorageError | undefined {
  if (error instanceof StorageError) return error;
  const code = errorCode(error) ?? '';
  const kind = (Object.keys(KINDS) as Kind[]).find((name) => KINDS[name].codes.test(code));
  if (kind) return new StorageError(kind, error);

  const line = /^(?!remote)\w+: .*(: No space left on device|: Disk quota exceeded|Out of diskspace)$/m.exec(
    String(Object(error).stderr),
  );
  return line ? new StorageError('disk-full', line[0]) : undefined;
}

export async function requireFreeSpace(folder: string): Promise<void> {
  const disk = await statfs(folder).catch(() => undefined);
  // Some network file systems report no size at all.
  if (disk?.blocks && disk.bavail * disk.bsize < LEAST_FREE_BYTES)
    throw new StorageError('disk-full', `less than 1 MiB is free for ${folder}`);
}
