import type { Selectable } from 'kysely';
import type { Evaluation, NewEvaluation, TrialOutcome } from '../../contracts/evaluation.ts';
import type { Database, Tables } from './tables.ts';

export type EvaluationLimits = Pick<NewEvaluation, 'parallel' | 'timeLimit' | 'budget'>;

export interface EvaluationRecord
  extends Pick<Evaluation, 'id' | 'status' | 'reason' | 'requester' | 'trials' | 'createdAt'> {
  subjectsBlob: string;
  limits: EvaluationLimits;
}

/** A trial that has ended. One that was broken off has no record, and so runs again. */
export interface TrialRecord {
  number: number;
  taskId: string;
  outcome: TrialOutcome;
  reason: string;
  patchBlob: string | null;
}

function toRecord(row: Selectable<Tables['evaluations']>): EvaluationRecord {
  const { id, reason, requester, trials } = row;
  return {
    id,
    reason,
    requester,
    trials,
    status: row.status as Evaluation['status'],
    subjectsBlob: row.subjects_blob,
    limits: JSON.parse(row.limits),
    createdAt: row.created_at,
  };
}

export class Evaluations {
  constructor(private readonly database: Database) {}

  /** One that exists takes the new limits, and keeps its trials. */
  async open({
    subjectsBlob,
    ...evaluation
  }: Omit<EvaluationRecord, 'status' | 'reason' | 'createdAt'>): Promise<void> {
    const running = { limits: JSON.stringify(evaluation.limits), status: 'running', reason: null };
    await this.database
      .insertInto('evaluations')
      .values({
        ...evaluation,
        ...running,
        subjects_blob: subjectsBlob,
        created_at: new Date().toISOString(),
      })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(running))
      .execute();
  }

  async close(id: string, reason: string | null): Promise<void> {
    await this.database
      .updateTable('evaluations')
      .set({ status: reason ? 'stopped' : 'done', reason })
      .where('id', '=', id)
      .execute();
  }

  async find(id: string): Promise<EvaluationRecord | undefined> {
    const row = await this.database
      .selectFrom('evaluations')
      .selectAll()
      .where('id', '=', id)
      .executeTakeFirst();
    return row && toRecord(row);
  }

  async get(id: string): Promise<EvaluationRecord> {
    const evaluation = await this.find(id);
    if (!evaluation) throw new Error(`The database has no evaluation ${id}.`);
    return evaluation;
  }

  async listLatest(): Promise<EvaluationRecord[]> {
    const query = this.database.selectFrom('evaluations').selectAll().orderBy('created_at', 'desc').limit(50);
    return (await query.execute()).map(toRecord);
  }

  async addTrial(id: string, { taskId, patchBlob, ...trial }: TrialRecord): Promise<void> {
    await this.database
      .insertInto('trials')
      .values({ ...trial, evaluation_id: id, task_id: taskId, patch_blob: patchBlob })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async listTrials(id: string): Promise<TrialRecord[]> {
    const rows = await this.database
      .selectFrom('trials')
      .select(['number', 'task_id as taskId', 'outcome', 'reason', 'patch_blob as patchBlob'])
      .where('evaluation_id', '=', id)
      .orderBy('number')
      .execute();
    return rows as TrialRecord[];
  }
}
