import { randomUUID } from 'node:crypto';
import type { Database } from './tables.ts';

const LEASE_MS = 30_000;

/** Caps the model calls of all workers together. A slot is leased, so one that a dead worker held comes free by itself. */
export class ModelSlots {
  constructor(private readonly database: Database) {}

  /** Takes one of the first `count` slots, if one is free. Gives the function that frees it. */
  async take(count: number): Promise<(() => Promise<unknown>) | undefined> {
    const holder = randomUUID();
    if (!(await this.lease(count, holder))) return undefined;

    // A database that is down for a moment must not cost the reply.
    const keepUntil = (time: number): Promise<unknown> =>
      this.database
        .updateTable('model_slots')
        .set({ expires_at: time })
        .where('holder', '=', holder)
        .execute()
        .catch(() => {});
    const renewing = setInterval(() => keepUntil(Date.now() + LEASE_MS), LEASE_MS / 3);
    return () => {
      clearInterval(renewing);
      return keepUntil(0);
    };
  }

  /** From the top, which leaves the lower slots to those who may have only these. */
  private async lease(count: number, holder: string): Promise<boolean> {
    const now = Date.now();
    const held = await this.database
      .selectFrom('model_slots')
      .select('number')
      .where('expires_at', '>', now)
      .execute();
    const number = [...Array(count).keys()].findLast((slot) => !held.some((other) => other.number === slot));
    if (number === undefined) return false;

    const lease = { holder, expires_at: now + LEASE_MS };
    const taken = await this.database
      .insertInto('model_slots')
      .values({ number, ...lease })
      .onConflict((conflict) =>
        conflict.column('number').doUpdateSet(lease).where('model_slots.expires_at', '<=', now),
      )
      .returning('number')
      .executeTakeFirst();
    return taken !== undefined;
  }
}
