import type { Database } from './tables.ts';

/** Values that are written once: that a comment was handled, a notice sent, a commit signed. A scope is a task or a connection. */
export class Claims {
  constructor(private readonly database: Database) {}

  /** Gives the value that was first. */
  async setIfAbsent(scope: string, key: string, value = ''): Promise<string> {
    await this.database
      .insertInto('claims')
      .values({ scope, key, value })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return (await this.find(scope, key)) ?? value;
  }

  async replace(scope: string, key: string, value: string): Promise<void> {
    await this.database
      .updateTable('claims')
      .set({ value })
      .where('scope', '=', scope)
      .where('key', '=', key)
      .execute();
  }

  async find(scope: string, key: string): Promise<string | undefined> {
    const query = this.database
      .selectFrom('claims')
      .select('value')
      .where('scope', '=', scope)
      .where('key', '=', key);
    return (await query.executeTakeFirst())?.value;
  }
}
