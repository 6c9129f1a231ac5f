import { sql } from 'kysely';
import type { Database, Place } from './tables.ts';

/** Hands out the places under `limits.tasksInProgress`. A task gives its own back in the write that ends it or opens its pull request. */
export class Queue {
  constructor(private readonly database: Database) {}

  /** Offers the free places to the queued tasks, by priority and then by age. Null is no limit. */
  async admit(limit: number | null): Promise<void> {
    if ((await findAdmissible(this.database, limit)).length === 0) return;
    await this.database.transaction().execute(async (transaction) => {
      // Holding this row keeps two processes from counting the same free place.
      await transaction
        .insertInto('claims')
        .values({ scope: 'queue:', key: 'lock', value: '' })
        .onConflict((conflict) => conflict.columns(['scope', 'key']).doUpdateSet({ value: '' }))
        .execute();
      for (const id of await findAdmissible(transaction, limit))
        await move(transaction, id, 'queued', 'offered');
    });
  }

  async listOffered(): Promise<string[]> {
    return (await inPlace(this.database, 'offered').select('id').execute()).map(({ id }) => id);
  }

  /** Takes the place that a task is offered. False while it is still queued. */
  async take(id: string): Promise<boolean> {
    const row = await this.database
      .selectFrom('tasks')
      .select('place')
      .where('id', '=', id)
      .executeTakeFirst();
    if (row?.place === 'offered') await move(this.database, id, 'offered', 'held');
    return row?.place !== 'queued';
  }

  /** From 1. */
  async positionOf(id: string): Promise<number> {
    const own = sql`(select priority, created_at, id from tasks as own where own.id = ${id})`;
    return (
      1 +
      (await count(inPlace(this.database, 'queued').where(sql<boolean>`(priority, created_at, id) < ${own}`)))
    );
  }
}

function inPlace(database: Database, ...places: Place[]) {
  return database.selectFrom('tasks').where('place', 'in', places);
}

async function count(query: ReturnType<typeof inPlace>): Promise<number> {
  return Number((await query.select(({ fn }) => fn.countAll().as('tasks')).executeTakeFirst())?.tasks);
}

async function findAdmissible(database: Database, limit: number | null): Promise<string[]> {
  let queued = inPlace(database, 'queued')
    .select('id')
    .orderBy('priority')
    .orderBy('created_at')
    .orderBy('id');
  if (limit !== null)
    queued = queued.limit(Math.max(0, limit - (await count(inPlace(database, 'offered', 'held')))));
  return (await queued.execute()).map(({ id }) => id);
}

async function move(database: Database, id: string, from: Place, to: Place): Promise<void> {
  await database
    .updateTable('tasks')
    .set({ place: to })
    .where('id', '=', id)
    .where('place', '=', from)
    .execute();
}
