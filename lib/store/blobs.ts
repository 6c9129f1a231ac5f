import { sha256 } from '../system/hash.ts';
import type { Database } from './tables.ts';

function missing(hash: string): never {
  throw new Error(`The database has no blob ${hash}.`);
}

/** Content under its own hash. Storing it twice is harmless. */
export class Blobs {
  constructor(
    private readonly database: Database,
    private readonly transcriptOf?: string,
  ) {}

  /** The same store, but what is put in it may be pruned some time after the task has ended. */
  asTranscript(taskId: string): Blobs {
    return new Blobs(this.database, taskId);
  }

  async put(content: Buffer | string): Promise<string> {
    const { database, transcriptOf: taskId } = this;
    const hash = sha256(content);
    if (taskId) {
      await database
        .insertInto('transcripts')
        .values({ task_id: taskId, hash })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    }
    await database
      .insertInto('blobs')
      .values({ hash, content: Buffer.from(content), is_transcript: Number(!!taskId) })
      .onConflict((conflict) =>
        taskId
          ? conflict.doNothing()
          : conflict.column('hash').doUpdateSet({ is_transcript: 0 }).where('blobs.is_transcript', '=', 1),
      )
      .execute();
    return hash;
  }

  /** Deletes the transcripts of the tasks that ended before a time, but for the parts that something else needs. */
  async pruneTranscripts(before: Date): Promise<void> {
    const { database } = this;
    const ended = await database
      .selectFrom('tasks')
      .select('id')
      .where('status', '=', 'done')
      .where('updated_at', '<', before.toISOString())
      .where('id', 'in', database.selectFrom('transcripts').select('task_id'))
      .execute();

    for (const { id } of ended) {
      const links = database.selectFrom('transcripts').select('transcripts.hash');
      await database
        .deleteFrom('blobs')
        .where('is_transcript', '=', 1)
        .where('hash', 'in', links.where('task_id', '=', id))
        .where(({ not, exists, selectFrom }) =>
          not(
            exists(
              selectFrom('transcripts')
                .select('task_id')
                .whereRef('transcripts.hash', '=', 'blobs.hash')
                .where('task_id', '!=', id),
            ),
          ),
        )
        .execute();
      await database.deleteFrom('transcripts').where('task_id', '=', id).execute();
    }
  }

  putJson<T>(value: T): Promise<string> {
    return this.put(JSON.stringify(value));
  }

  async find(hash: string): Promise<Buffer | undefined> {
    const row = await this.database
      .selectFrom('blobs')
      .select('content')
      .where('hash', '=', hash)
      .executeTakeFirst();
    // SQLite hands back an ArrayBuffer.
    return row && Buffer.from(row.content);
  }

  async get(hash: string): Promise<Buffer> {
    return (await this.find(hash)) ?? missing(hash);
  }

  /** In the order of the hashes, with one query. */
  async getEachJson<T>(hashes: string[]): Promise<T[]> {
    if (hashes.length === 0) return [];
    const rows = await this.database.selectFrom('blobs').selectAll().where('hash', 'in', hashes).execute();
    const contents = new Map(rows.map(({ hash, content }) => [hash, Buffer.from(content).toString('utf8')]));
    return hashes.map((hash) => JSON.parse(contents.get(hash) ?? missing(hash)));
  }

  async getText(hash: string): Promise<string> {
    return (await this.get(hash)).toString('utf8');
  }

  async getJson<T>(hash: string): Promise<T> {
    return JSON.parse(await this.getText(hash));
  }
}
