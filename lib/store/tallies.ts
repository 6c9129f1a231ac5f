import { type Expression, expressionBuilder, type SqlBool, type Transaction } from 'kysely';
import type { InsightsFilter } from '../../contracts/insights.ts';
import type { Database, Tables } from './tables.ts';

/** Whole numbers by name, so that taking a task's share out again is exact. */
export type Counts = Record<string, number>;

export interface Tally {
  /** The day on which the task was started. */
  day: string;
  repo: string;
  model: string;
  strategy: string;
  counts: Counts;
}

export type TallyFilter = Omit<InsightsFilter, 'by'>;

export function addCounts(sum: Counts, counts: Counts, sign = 1): Counts {
  for (const name in counts) sum[name] = (sum[name] ?? 0) + sign * (counts[name] ?? 0);
  return sum;
}

export function fitsFilter({ repo, model, strategy, from, to }: TallyFilter): Expression<SqlBool> {
  const where = expressionBuilder<Tables, 'task_tallies'>();
  return where.and([
    where.and({ repo, model, strategy }),
    ...(from ? [where('day', '>=', from)] : []),
    ...(to ? [where('day', '<=', to)] : []),
  ]);
}

async function addToSums(
  transaction: Transaction<Tables>,
  { day, repo, model, strategy, counts }: Tally,
  sign: number,
): Promise<void> {
  for (const [span, start] of [
    ['day', day],
    ['month', `${day.slice(0, 8)}01`],
  ] as const) {
    const key = { span, day: start, repo, model, strategy };
    // The write that changes nothing holds the row until the transaction ends.
    const row = await transaction
      .insertInto('tallies')
      .values({ ...key, counts: '{}' })
      .onConflict((conflict) =>
        conflict.columns(['span', 'day', 'repo', 'model', 'strategy']).doUpdateSet({ span }),
      )
      .returning('counts')
      .executeTakeFirstOrThrow();
    const sum = Object.entries(addCounts(JSON.parse(row.counts), counts, sign)).filter(
      ([, value]) => value !== 0,
    );
    await transaction
      .updateTable('tallies')
      .set({ counts: JSON.stringify(Object.fromEntries(sum)) })
      .where((where) => where.and(key))
      .execute();
  }
}

/** What the timelines add up to, kept as sums so that reading them does not grow with the number of tasks. */
export class Tallies {
  constructor(private readonly database: Database) {}

  /** Makes every task due again, the first time that a format is named. */
  async adoptFormat(format: number): Promise<void> {
    const claim = { scope: ':tallies', key: `format-${format}`, value: '' };
    const known = this.database
      .selectFrom('claims')
      .select('key')
      .where((where) => where.and(claim));
    if (await known.executeTakeFirst()) return;

    await this.database.transaction().execute(async (transaction) => {
      const isFirst = await transaction
        .insertInto('claims')
        .values(claim)
        .onConflict((conflict) => conflict.doNothing())
        .returning('key')
        .executeTakeFirst();
      if (isFirst) await transaction.updateTable('tasks').set({ is_tallied: 0 }).execute();
    });
  }

  async listDue(limit: number): Promise<string[]> {
    const due = this.database.selectFrom('tasks').select('id').where('is_tallied', '=', 0).limit(limit);
    return (await due.execute()).map(({ id }) => id);
  }

  /** Puts a task's tally in place of its last. If the task has changed since `updatedAt`, it stays due. */
  save(taskId: string, updatedAt: string, tally: Tally | undefined): Promise<void> {
    return this.database.transaction().execute(async (transaction) => {
      const task = await transaction
        .updateTable('tasks')
        .set({ is_tallied: 1 })
        .where('id', '=', taskId)
        .where('updated_at', '=', updatedAt)
        .returning('id')
        .executeTakeFirst();
      if (!task) return;

      const old = await transaction
        .deleteFrom('task_tallies')
        .where('task_id', '=', taskId)
        .returningAll()
        .executeTakeFirst();
      if (old) await addToSums(transaction, { ...old, counts: JSON.parse(old.counts) }, -1);
      if (!tally) return;
      await addToSums(transaction, tally, 1);
      await transaction
        .insertInto('task_tallies')
        .values({ ...tally, task_id: taskId, counts: JSON.stringify(tally.counts) })
        .execute();
    });
  }

  async list(span: Tables['tallies']['span'], filter: TallyFilter): Promise<Tally[]> {
    const query = this.database
      .selectFrom('tallies')
      .selectAll()
      .where('span', '=', span)
      .where('counts', '!=', '{}');
    return (await query.where(fitsFilter(filter)).execute()).map((row) => ({
      ...row,
      counts: JSON.parse(row.counts),
    }));
  }

  async listValues(column: 'repo' | 'model' | 'strategy'): Promise<string[]> {
    const months = this.database
      .selectFrom('tallies')
      .where('span', '=', 'month')
      .where('counts', '!=', '{}');
    return (await months.select(column).distinct().orderBy(column).execute()).map((row) => row[column]);
  }
}
