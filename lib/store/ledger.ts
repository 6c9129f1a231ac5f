import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import type { TotalBudget } from '../../contracts/evaluation.ts';
import type { Budget, Usage } from '../../contracts/task.ts';
import type { EvaluationLimits } from './evaluations.ts';
import type { Database } from './tables.ts';
import { withTaskLocked } from './timeline.ts';

export interface Charge {
  inputTokens: number;
  outputTokens: number;
  cost: number | null;
}

export interface NewCall {
  /** The run and activity that make the call. */
  key: string;
  step: string;
  model: string;
  promptBlob: string;
}

function chargeColumns({ inputTokens, outputTokens, cost }: Charge) {
  return { input_tokens: inputTokens, output_tokens: outputTokens, cost };
}

/** Holds the evaluation's row, so that its trials take their turns at its budget. Gives nothing if it has none. */
async function lockBudget(transaction: Database, id: string): Promise<TotalBudget | undefined> {
  const { limits } = await transaction
    .updateTable('evaluations')
    .set({ id })
    .where('id', '=', id)
    .returning('limits')
    .executeTakeFirstOrThrow();
  const { budget } = JSON.parse(limits) as EvaluationLimits;
  return Object.keys(budget).length > 0 ? budget : undefined;
}

export function highestBudget(a: Budget, b: Budget): Budget {
  return {
    calls: Math.max(a.calls, b.calls),
    tokens: Math.max(a.tokens, b.tokens),
    minutes: Math.max(a.minutes, b.minutes),
    cost: a.cost === null || b.cost === null ? null : Math.max(a.cost, b.cost),
  };
}

/** Holds the group's row, so that its tasks take their turns at its budget. A limit that was raised for one holds for all. */
async function lockGroupBudget(transaction: Database, id: string): Promise<Budget> {
  await transaction.updateTable('task_groups').set({ id }).where('id', '=', id).execute();
  const tasks = await transaction.selectFrom('tasks').select('progress').where('group_id', '=', id).execute();
  return tasks.map(({ progress }): Budget => JSON.parse(progress).budget).reduce(highestBudget);
}

/** What each task has spent, and the replies that it paid for. */
export class Ledger {
  constructor(private readonly database: Database) {}

  /**
   * Written before the request is sent, so that a call counts even if the worker dies in it. `admit`
   * may throw, and runs under the task's lock, so that calls side by side cannot all take the last of a budget.
   */
  openCall(
    taskId: string,
    { promptBlob, ...call }: NewCall,
    estimate: Charge,
    admit?: (usage: Usage, totalBudget?: TotalBudget, groupBudget?: Budget) => void,
  ): Promise<string> {
    return withTaskLocked(
      this.database,
      taskId,
      async (transaction, { updated_at: now, evaluation_id: evaluation, group_id: group }) => {
        const total = evaluation && (await lockBudget(transaction, evaluation));
        if (total) admit?.(await this.usageOfEvaluation(evaluation, transaction), total);
        const shared = group ? await lockGroupBudget(transaction, group) : undefined;
        const usage = await (group
          ? this.usageOfGroup(group, transaction)
          : this.usageOf(taskId, transaction));
        admit?.(usage, undefined, shared);
        const id = randomUUID();
        await transaction
          .insertInto('model_calls')
          .values({
            ...call,
            ...chargeColumns(estimate),
            task_id: taskId,
            id,
            prompt_blob: promptBlob,
            created_at: now,
          })
          .execute();
        return id;
      },
    );
  }

  async closeCall(taskId: string, id: string, charge: Charge, replyBlob: string | null): Promise<void> {
    await this.database
      .updateTable('model_calls')
      .set({ ...chargeColumns(charge), reply_blob: replyBlob })
      .where('task_id', '=', taskId)
      .where('id', '=', id)
      .execute();
  }

  async findReply(
    taskId: string,
    key: string,
  ): Promise<{ promptBlob: string; replyBlob: string } | undefined> {
    const row = await this.database
      .selectFrom('model_calls')
      .select(['prompt_blob', 'reply_blob'])
      .where('task_id', '=', taskId)
      .where('key', '=', key)
      .where('reply_blob', 'is not', null)
      .orderBy('created_at')
      .executeTakeFirst();
    return row?.reply_blob ? { promptBlob: row.prompt_blob, replyBlob: row.reply_blob } : undefined;
  }

  async spendingSince(time: Date): Promise<{ model: string; calls: number; tokens: number; cost: number }[]> {
    const rows = await this.database
      .selectFrom('model_calls')
      .select(({ fn }) => [
        'model',
        fn.count('id').as('calls'),
        fn.sum(sql`input_tokens + output_tokens`).as('tokens'),
        fn.sum('cost').as('cost'),
      ])
      .where('created_at', '>', time.toISOString())
      .groupBy('model')
      .execute();
    return rows.map(({ model, calls, tokens, cost }) => ({
      model,
      calls: Number(calls),
      tokens: Number(tokens),
      cost: Number(cost),
    }));
  }

  async lastModelOf(taskId: string): Promise<string | undefined> {
    const calls = this.database.selectFrom('model_calls').select('model').where('task_id', '=', taskId);
    return (await calls.orderBy('created_at', 'desc').limit(1).executeTakeFirst())?.model;
  }

  async addWork(taskId: string, milliseconds: number): Promise<void> {
    await this.database
      .updateTable('tasks')
      .set((update) => ({ work_ms: update('work_ms', '+', milliseconds) }))
      .where('id', '=', taskId)
      .execute();
  }

  usageOf(taskId: string, database = this.database): Promise<Usage> {
    return this.sum('tasks.id', taskId, database);
  }

  usageOfEvaluation(id: string, database = this.database): Promise<Usage> {
    return this.sum('tasks.evaluation_id', id, database);
  }

  usageOfGroup(id: string, database = this.database): Promise<Usage> {
    return this.sum('tasks.group_id', id, database);
  }

  private async sum(
    column: 'tasks.id' | 'tasks.evaluation_id' | 'tasks.group_id',
    id: string,
    database: Database,
  ): Promise<Usage> {
    const totals = await database
      .selectFrom('tasks')
      .innerJoin('model_calls', 'model_calls.task_id', 'tasks.id')
      .select(({ fn }) => [
        database.selectFrom('tasks').select(fn.sum('work_ms').as('work')).where(column, '=', id).as('work'),
        fn.count('model_calls.id').as('calls'),
        fn.sum(sql`input_tokens + output_tokens`).as('tokens'),
        fn.sum<number | null>('cost').as('cost'),
      ])
      .where(column, '=', id)
      .executeTakeFirstOrThrow();

    // PostgreSQL gives counts and sums as text.
    return {
      calls: Number(totals.calls),
      tokens: Number(totals.tokens),
      cost: totals.cost === null ? null : Number(Number(totals.cost).toFixed(6)),
      minutes: Number((Number(totals.work) / 60_000).toFixed(4)),
    };
  }
}
