import { type Selectable, sql } from 'kysely';
import type { NewEvent } from '../../contracts/events.ts';
import { DEFAULT_PRIORITY, PRIORITIES } from '../../contracts/priority.ts';
import type { Progress, TaskSetup } from '../../contracts/state.ts';
import type { TaskFilter } from '../../contracts/task.ts';
import { upgradeSetup } from '../../contracts/upgrade-setup.ts';
import { repoIdentity } from '../config/repositories.ts';
import { insertOwnGates } from './own-gates.ts';
import type { Database, Place, Tables } from './tables.ts';
import { HAS_QUESTION, type Reader, readPage } from './task-pages.ts';
import { appendEvents, repeatsDecidedGate, withTaskLocked } from './timeline.ts';

export interface TaskRecord {
  id: string;
  requester: string;
  setup: TaskSetup;
  group: string | null;
  /** Its number in its group. */
  part: number | null;
  /** The issue as it stood at the start. An amended one is a revision. */
  issueBlob: string;
  progress: Progress;
  /** Under `limits.tasksInProgress`. Null for a task that it does not count. */
  place: Place | null;
  version: number;
  /** Null until a workflow has taken the task on. */
  firstRunId: string | null;
  createdAt: string;
  updatedAt: string;
}

export interface NewTaskRecord
  extends Pick<TaskRecord, 'id' | 'requester' | 'setup' | 'issueBlob' | 'progress' | 'place'> {
  openKey: string;
  group?: string;
  part?: number;
  searchText: string;
}

function toRecord(row: Selectable<Tables['tasks']>): TaskRecord {
  const setup = upgradeSetup(JSON.parse(row.setup));
  const progress: Progress = JSON.parse(row.progress);
  return {
    id: row.id,
    requester: row.requester,
    setup: { ...setup, reviewers: progress.reviewers ?? setup.reviewers },
    group: row.group_id,
    part: row.part,
    issueBlob: row.issue_blob,
    progress,
    place: row.place,
    version: row.version,
    firstRunId: row.first_run_id,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  };
}

function progressColumns(progress: Progress, { reviewers }: Pick<TaskSetup, 'reviewers'>, createdAt: string) {
  const { stage, status, outcome, waitingSince, priority = DEFAULT_PRIORITY } = progress;
  const since = waitingSince === null ? createdAt : new Date(waitingSince).toISOString();
  return {
    progress: JSON.stringify(progress),
    stage,
    status,
    outcome,
    waiting_since: since,
    priority: PRIORITIES.indexOf(priority),
    reviewers: (progress.reviewers ?? reviewers).map((name) => `\n${name.toLowerCase()}\n`).join(''),
  };
}

export class Tasks {
  constructor(private readonly database: Database) {}

  /** False if the id is taken, or another task is open for the same issue. */
  insert(task: NewTaskRecord, events: NewEvent[]): Promise<boolean> {
    const now = new Date().toISOString();
    return this.database.transaction().execute(async (transaction) => {
      const row = await transaction
        .insertInto('tasks')
        .values({
          id: task.id,
          open_key: task.openKey,
          repo: task.setup.repo,
          repo_identity: repoIdentity(task.setup.repo),
          ticket: task.setup.ticket && `${task.setup.ticket.connection} ${task.setup.ticket.id}`,
          evaluation_id: task.setup.evaluation,
          group_id: task.group,
          part: task.part,
          requester: task.requester,
          setup: JSON.stringify(task.setup),
          issue_blob: task.issueBlob,
          ...progressColumns(task.progress, task.setup, now),
          place: task.place,
          version: 0,
          search_text: task.searchText.toLowerCase(),
          last_event: 0,
          last_revision: 0,
          work_ms: 0,
          created_at: now,
          updated_at: now,
        })
        .onConflict((conflict) => conflict.doNothing())
        .returning(['id', 'last_event'])
        .executeTakeFirst();
      if (!row) return false;
      await insertOwnGates(transaction, task.id, task.setup);
      await appendEvents(transaction, row, events);
      return true;
    });
  }

  async find(id: string): Promise<TaskRecord | undefined> {
    const row = await this.all().where('id', '=', id).executeTakeFirst();
    return row && toRecord(row);
  }

  async get(id: string): Promise<TaskRecord> {
    const task = await this.find(id);
    if (!task) throw new Error(`The database has no task ${id}.`);
    return task;
  }

  /** For polling, which has no use for the rest of the row. */
  async isWorking(id: string): Promise<boolean> {
    const row = await this.database
      .selectFrom('tasks')
      .select('status')
      .where('id', '=', id)
      .executeTakeFirst();
    return row?.status === 'working';
  }

  async findOpen(openKey: string): Promise<TaskRecord | undefined> {
    const row = await this.all().where('open_key', '=', openKey).executeTakeFirst();
    return row && toRecord(row);
  }

  /** Oldest first. */
  async listOfTicket(connection: string, id: string): Promise<TaskRecord[]> {
    return (await this.all().where('ticket', '=', `${connection} ${id}`).orderBy('created_at').execute()).map(
      toRecord,
    );
  }

  /** Oldest first. */
  async listOfGroup(id: string): Promise<TaskRecord[]> {
    return (await this.all().where('group_id', '=', id).orderBy('created_at').execute()).map(toRecord);
  }

  async listOpen(): Promise<TaskRecord[]> {
    return (await this.all().where('status', 'in', ['working', 'review', 'blocked']).execute()).map(toRecord);
  }

  /** `state` is the status, or `question` for a task that waits for an answer, or `queued`. */
  async countOpen(): Promise<{ state: string; stage: string; tasks: number; since: string }[]> {
    const rows = await this.database
      .selectFrom('tasks')
      .select(({ fn }) => [
        sql<string>`case when ${HAS_QUESTION} then 'question' when place = 'queued' then 'queued' else status end`.as(
          'state',
        ),
        'stage',
        fn.count('id').as('tasks'),
        fn.min('waiting_since').as('since'),
      ])
      .where('status', 'in', ['working', 'review', 'blocked'])
      .groupBy(['state', 'stage'])
      .execute();
    return rows.map((row) => ({ ...row, tasks: Number(row.tasks) }));
  }

  /** The tasks that ended at a branch, of those that were started since a time. */
  async listBranched(since: Date): Promise<TaskRecord[]> {
    const query = this.all()
      .where('status', '=', 'done')
      .where('created_at', '>', since.toISOString())
      .where('outcome', '=', 'branched');
    return (await query.execute()).map(toRecord);
  }

  async listUnstarted(): Promise<TaskRecord[]> {
    const query = this.all()
      .where('first_run_id', 'is', null)
      .where('status', '=', 'working')
      .where('evaluation_id', 'is', null)
      // A group starts its own, unless a crash came between the two rows.
      .where(sql<boolean>`not exists (select 1 from task_groups where task_groups.id = tasks.group_id)`);
    return (await query.execute()).map(toRecord);
  }

  /** False if another workflow has had this task already. */
  async claim(id: string, firstRunId: string): Promise<boolean> {
    const claimed = await this.database
      .updateTable('tasks')
      .set({ first_run_id: firstRunId })
      .where('id', '=', id)
      .where((where) =>
        where.or([
          where.and([where('first_run_id', 'is', null), where('status', '!=', 'done')]),
          where('first_run_id', '=', firstRunId),
        ]),
      )
      .returning('id')
      .executeTakeFirst();
    return claimed !== undefined;
  }

  /** Writes the events and the state that they led to in one step. An older state never replaces a newer. */
  project(id: string, version: number, progress: Progress, events: NewEvent[]): Promise<void> {
    return withTaskLocked(this.database, id, async (transaction, task) => {
      await appendEvents(transaction, task, events);
      if (version <= task.version) return;
      if (progress.status === 'review' && (await repeatsDecidedGate(transaction, id, events))) return;

      const title = progress.title.toLowerCase();
      await transaction
        .updateTable('tasks')
        .set({
          ...progressColumns(progress, JSON.parse(task.setup), task.created_at),
          place: progress.status === 'done' || progress.pullRequest ? null : task.place,
          version,
          open_key: progress.status === 'done' ? null : task.open_key,
          search_text: task.search_text.includes(title) ? task.search_text : `${task.search_text} ${title}`,
        })
        .where('id', '=', id)
        .execute();
    });
  }

  async list(
    filter: TaskFilter,
    reader?: Reader,
  ): Promise<{ tasks: TaskRecord[]; nextCursor: string | null }> {
    const { rows, nextCursor } = await readPage(this.database, filter, reader);
    return { tasks: rows.map(toRecord), nextCursor };
  }

  /** The repositories of the latest tasks, the newest first, each by its newest address. */
  async recentRepositories(): Promise<string[]> {
    const latest = this.database
      .selectFrom('tasks')
      .select('repo')
      .where('evaluation_id', 'is', null)
      .orderBy('created_at', 'desc')
      .limit(500);
    const repos = (await latest.execute()).map(({ repo }) => repo);
    const identities = repos.map(repoIdentity);
    return repos.filter((repo, index) => identities.indexOf(repoIdentity(repo)) === index).slice(0, 20);
  }

  private all() {
    return this.database.selectFrom('tasks').selectAll();
  }
}
