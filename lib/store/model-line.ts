import { sql } from 'kysely';
import { PRIORITIES } from '../../contracts/priority.ts';
import type { Database } from './tables.ts';

/** Read from the task each time, so that a new priority counts at once. Trials of evaluations come last. */
const RANK = sql<number>`case when evaluation_id is null then priority else ${sql.lit(PRIORITIES.length)} end`;
const LAPSED_KEPT_MS = 3_600_000;

export interface Standing {
  /** The waiting calls of a higher priority. */
  moreUrgent: number;
  /** Those, and the ones of the same priority that came earlier. */
  ahead: number;
}

/** The calls that wait for a model slot. An entry lapses unless it is renewed, so a dead worker's holds nobody up for long. */
export class ModelLine {
  constructor(private readonly database: Database) {}

  /** Joins the line, or stays in it for this much longer. */
  async stay(key: string, taskId: string, milliseconds: number): Promise<void> {
    const lease = { expires_at: Date.now() + milliseconds };
    await this.database
      .insertInto('model_waiters')
      .values({ key, task_id: taskId, since: Date.now(), ...lease })
      .onConflict((conflict) => conflict.column('key').doUpdateSet(lease))
      .execute();
  }

  async leave(key: string): Promise<void> {
    await this.database
      .deleteFrom('model_waiters')
      .where((where) => where('key', '=', key).or('expires_at', '<', Date.now() - LAPSED_KEPT_MS))
      .execute();
  }

  /** A call that has not joined stands at the end of its priority. */
  async standingOf(key: string, taskId: string): Promise<Standing> {
    const rank = sql`(select ${RANK} from tasks where id = ${taskId})`;
    const since = sql`coalesce((select since from model_waiters where key = ${key}), ${Date.now() + 1})`;
    const row = await this.waiting()
      .where('key', '!=', key)
      .where(sql<boolean>`(${RANK}, since) < (${rank}, ${since})`)
      .select(({ fn }) => [
        fn.countAll().as('ahead'),
        fn.countAll().filterWhere(sql<boolean>`${RANK} < ${rank}`).as('moreUrgent'),
      ])
      .executeTakeFirstOrThrow();
    return { ahead: Number(row.ahead), moreUrgent: Number(row.moreUrgent) };
  }

  async has(taskId: string): Promise<boolean> {
    return !!(await this.waiting().select('key').where('task_id', '=', taskId).executeTakeFirst());
  }

  private waiting() {
    return this.database
      .selectFrom('model_waiters')
      .innerJoin('tasks', 'tasks.id', 'task_id')
      .where('expires_at', '>', Date.now())
      .where('status', '!=', 'done');
  }
}
