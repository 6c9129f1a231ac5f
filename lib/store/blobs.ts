import { sha256 } from '../system/hash.ts';
import type { Database } from './tables.ts';

function missing(hash: string): never {
  throw new Error(`The database has no blob ${hash}.`);
}

/** Content under its own hash. Storing it twice is harmless. */
export class Blobs {
  constructor(private readonly database: Database) {}

  async put(content: Buffer | string): Promise<string> {
    const hash = sha256(content);
    await this.database
      .insertInto('blobs')
      .values({ hash, content: Buffer.from(content) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return hash;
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
