import type { Selectable } from 'kysely';
import type { GroupEvent, GroupFilter, GroupOutcome } from '../../contracts/groups.ts';
import type { PartRequest } from '../../contracts/state.ts';
import type { Database, Tables } from './tables.ts';

/** What people have decided about a group. Only its workflow writes this. */
export interface GroupDecisions {
  dropped: number[];
  /** By part: how many tasks it is to have had, where a person started it. */
  starts: Record<number, number>;
  /** By part: why its task could not be made. */
  problems: Record<number, string>;
  cancelled?: { actor: string; isVerified: boolean; reason: string };
  history: (GroupEvent & { key: string })[];
}

export interface GroupRecord {
  id: string;
  /** The task that made its plan. */
  taskId: string;
  repos: PartRequest[];
  /** That task's approved plan. */
  revision: number | null;
  decisions: GroupDecisions;
  outcome: GroupOutcome | null;
  createdAt: string;
}

const UNDECIDED: GroupDecisions = { dropped: [], starts: {}, problems: {}, history: [] };

function toRecord(row: Selectable<Tables['task_groups']>): GroupRecord {
  return {
    id: row.id,
    taskId: row.task_id,
    repos: JSON.parse(row.repos),
    revision: row.revision,
    decisions: JSON.parse(row.decisions),
    outcome: row.outcome as GroupOutcome | null,
    createdAt: row.created_at,
  };
}

export class Groups {
  constructor(private readonly database: Database) {}

  /** Does nothing if the group is there. */
  async insert(group: Pick<GroupRecord, 'id' | 'taskId' | 'repos'>, openKey: string | null): Promise<void> {
    await this.database
      .insertInto('task_groups')
      .values({
        id: group.id,
        task_id: group.taskId,
        open_key: openKey,
        repos: JSON.stringify(group.repos),
        decisions: JSON.stringify(UNDECIDED),
        created_at: new Date().toISOString(),
      })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** The task joins the group in the same step, so that its part is never started a second time. */
  approve(
    { id, taskId }: Pick<GroupRecord, 'id' | 'taskId'>,
    revision: number,
    part: number | null,
  ): Promise<void> {
    return this.database.transaction().execute(async (transaction) => {
      await transaction.updateTable('tasks').set({ group_id: id, part }).where('id', '=', taskId).execute();
      await transaction.updateTable('task_groups').set({ revision }).where('id', '=', id).execute();
    });
  }

  async save({ id, decisions, outcome }: GroupRecord): Promise<void> {
    await this.database
      .updateTable('task_groups')
      .set({ decisions: JSON.stringify(decisions), outcome, ...(outcome && { open_key: null }) })
      .where('id', '=', id)
      .execute();
  }

  async find(id: string): Promise<GroupRecord | undefined> {
    const row = await this.all().where('id', '=', id).executeTakeFirst();
    return row && toRecord(row);
  }

  async findOpen(openKey: string): Promise<GroupRecord | undefined> {
    const row = await this.all().where('open_key', '=', openKey).executeTakeFirst();
    return row && toRecord(row);
  }

  /** Newest first. */
  async list({ open, limit }: GroupFilter): Promise<GroupRecord[]> {
    let query = this.all().orderBy('created_at', 'desc').limit(limit);
    if (open) query = query.where('outcome', open === 'true' ? 'is' : 'is not', null);
    return (await query.execute()).map(toRecord);
  }

  async listOpenIds(): Promise<string[]> {
    const rows = await this.database
      .selectFrom('task_groups')
      .select('id')
      .where('outcome', 'is', null)
      .execute();
    return rows.map(({ id }) => id);
  }

  private all() {
    return this.database.selectFrom('task_groups').selectAll();
  }
}
