import { randomUUID } from 'node:crypto';
import type { Database } from './tables.ts';

const LEASE_MS = 30_000;

/** Caps the model calls of all workers together. A slot is leased, so one that a dead worker held comes free by itself. */
export class ModelSlots {
  constructor(private readonly database: Database) {}

  /** Takes one of the first `count` slots, if more than `reserved` are free. Gives the function that frees it. */
  async take(count: number, reserved = 0): Promise<(() => Promise<unknown>) | undefined> {
    const holder = randomUUID();
    if (!(await this.lease(count, reserved, holder))) return undefined;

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

  async listFree(count: number): Promise<number[]> {
    const held = await this.database
      .selectFrom('model_slots')
      .select('number')
      .where('expires_at', '>', Date.now())
      .execute();
    return [...Array(count).keys()].filter((slot) => !held.some((other) => other.number === slot));
  }

  /** From the top, which leaves the lower slots to those who may have only these. */
  private async lease(count: number, reserved: number, holder: string): Promise<boolean> {
    const number = (await this.listFree(count)).slice(reserved).at(-1);
    if (number === undefined) return false;

    const now = Date.now();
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
