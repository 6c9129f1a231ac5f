import type { Selectable, Transaction } from 'kysely';
import {
  actorLabel,
  type EventType,
  type NewEvent,
  type Sender,
  SYSTEM_ACTOR,
  type TaskEvent,
} from '../../contracts/events.ts';
import type { Progress } from '../../contracts/state.ts';
import { oneLine } from '../../contracts/wording.ts';
import type { Database, Tables } from './tables.ts';

/**
 * Runs a transaction that holds the task's row from its first statement. Numbers taken inside it
 * have no gaps, and become visible in order.
 */
export function withTaskLocked<T>(
  database: Database,
  taskId: string,
  work: (transaction: Transaction<Tables>, task: Selectable<Tables['tasks']>) => Promise<T>,
): Promise<T> {
  return database.transaction().execute(async (transaction) => {
    const task = await transaction
      .updateTable('tasks')
      .set({ updated_at: new Date().toISOString(), is_tallied: 0 })
      .where('id', '=', taskId)
      .returningAll()
      .executeTakeFirstOrThrow(() => new Error(`The database has no task ${taskId}.`));
    return work(transaction, task);
  });
}

/** The API writes each command down before it signals. A sender who is not on that record is unverified. */
async function isVerified(database: Database, taskId: string, sender: Sender): Promise<boolean> {
  if (sender.commandId === null) return false;
  const command = await database
    .selectFrom('commands')
    .select(['name', 'actor'])
    .where('task_id', '=', taskId)
    .where('id', '=', sender.commandId)
    .executeTakeFirst();
  return command?.name === sender.command && command.actor === sender.actor;
}

export async function appendEvents(
  transaction: Transaction<Tables>,
  task: { id: string; last_event: number },
  events: NewEvent[],
): Promise<void> {
  let last = task.last_event;
  for (const { key, type, text, data = {}, sender = SYSTEM_ACTOR } of events) {
    const isCommand = typeof sender === 'object';
    const inserted = await transaction
      .insertInto('events')
      .values({
        task_id: task.id,
        id: last + 1,
        key,
        at: new Date().toISOString(),
        type,
        actor: isCommand ? sender.actor : sender,
        verified: Number(!isCommand || (await isVerified(transaction, task.id, sender))),
        command_id: isCommand ? sender.commandId : null,
        text: oneLine(text),
        data: JSON.stringify(data),
      })
      .onConflict((conflict) => conflict.columns(['task_id', 'key']).doNothing())
      .returning('id')
      .executeTakeFirst();
    if (inserted) last += 1;
  }
  if (last > task.last_event) {
    await transaction.updateTable('tasks').set({ last_event: last }).where('id', '=', task.id).execute();
  }
}

/** A workflow task that is tried again opens its gate again, although the lost try may have recorded the decision. */
export async function repeatsDecidedGate(
  database: Database,
  taskId: string,
  events: NewEvent[],
): Promise<boolean> {
  const gate = events.findLast(({ type }) => type === 'review-requested');
  if (!gate) return false;
  const ids = database.selectFrom('events').select('id').where('task_id', '=', taskId);
  const decision = await ids
    .where('id', '>', ids.where('key', '=', gate.key))
    .where('type', 'in', ['approved', 'revised'])
    .executeTakeFirst();
  return decision !== undefined;
}

function toEvent(row: Selectable<Tables['events']>): TaskEvent {
  const { id, at, actor, text } = row;
  return {
    id,
    at,
    type: row.type as EventType,
    actor,
    verified: row.verified === 1,
    commandId: row.command_id,
    text,
    data: JSON.parse(row.data),
  };
}

/** Who did what, and when. It is only ever added to. */
export class Timeline {
  constructor(private readonly database: Database) {}

  append(taskId: string, event: NewEvent): Promise<void> {
    return withTaskLocked(this.database, taskId, (transaction, task) =>
      appendEvents(transaction, task, [event]),
    );
  }

  /** False if the task's progress, which cannot change meanwhile, does not pass the test. */
  appendIf(taskId: string, event: NewEvent, test: (progress: Progress) => boolean): Promise<boolean> {
    return withTaskLocked(this.database, taskId, async (transaction, task) => {
      if (!test(JSON.parse(task.progress))) return false;
      await appendEvents(transaction, task, [event]);
      return true;
    });
  }

  async list(
    taskId: string,
    { after = 0, types }: { after?: number; types?: EventType[] } = {},
  ): Promise<TaskEvent[]> {
    let query = this.eventsOf(taskId).where('id', '>', after);
    if (types) query = query.where('type', 'in', types);
    return (await query.execute()).map(toEvent);
  }

  /** The last few events of these types, the oldest first. */
  async listLatest(taskId: string, types: EventType[], limit: number): Promise<TaskEvent[]> {
    const latest = this.eventsOf(taskId).where('type', 'in', types).clearOrderBy().orderBy('id', 'desc');
    return (await latest.limit(limit).execute()).map(toEvent).reverse();
  }

  /** The event that tells whether a command was taken or refused. */
  async findByCommand(taskId: string, commandId: string): Promise<TaskEvent | undefined> {
    const row = await this.eventsOf(taskId).where('command_id', '=', commandId).executeTakeFirst();
    return row && toEvent(row);
  }

  async labelOf(taskId: string, sender: Sender): Promise<string> {
    return actorLabel({ actor: sender.actor, verified: await isVerified(this.database, taskId, sender) });
  }

  private eventsOf(taskId: string) {
    return this.database.selectFrom('events').selectAll().where('task_id', '=', taskId).orderBy('id');
  }
}
