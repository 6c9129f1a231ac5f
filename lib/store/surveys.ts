import { isAnswered, type Survey } from '../../contracts/survey.ts';
import type { Database } from './tables.ts';
import { fitsFilter, type Tally, type TallyFilter } from './tallies.ts';
import { withTaskLocked } from './timeline.ts';

export interface SurveyResponse extends Survey, Omit<Tally, 'counts'> {
  task: string;
}

export class Surveys {
  constructor(private readonly database: Database) {}

  /** A person's second response replaces their first, unless it is only a dismissal. */
  save(taskId: string, respondent: string, survey: Survey): Promise<void> {
    return withTaskLocked(this.database, taskId, async (transaction, { updated_at: now }) => {
      const values = {
        content: JSON.stringify(survey),
        is_answered: Number(isAnswered(survey)),
        created_at: now,
      };
      await transaction
        .insertInto('surveys')
        .values({ ...values, task_id: taskId, respondent })
        .onConflict((conflict) =>
          values.is_answered
            ? conflict.columns(['task_id', 'respondent']).doUpdateSet(values)
            : conflict.doNothing(),
        )
        .execute();
    });
  }

  /** By respondent. */
  async ofTask(taskId: string): Promise<Map<string, Survey>> {
    const rows = await this.database
      .selectFrom('surveys')
      .selectAll()
      .where('task_id', '=', taskId)
      .execute();
    return new Map(rows.map(({ respondent, content }) => [respondent, JSON.parse(content)]));
  }

  /** Newest first, and without their respondents. */
  async list(filter: TallyFilter, limit: number): Promise<SurveyResponse[]> {
    const rows = await this.database
      .selectFrom('surveys')
      .innerJoin('task_tallies', 'task_tallies.task_id', 'surveys.task_id')
      .select(['surveys.task_id as task', 'day', 'repo', 'model', 'strategy', 'content'])
      .where('is_answered', '=', 1)
      .where(fitsFilter(filter))
      .orderBy('created_at', 'desc')
      .limit(limit)
      .execute();
    return rows.map(({ content, ...row }) => ({ ...row, ...JSON.parse(content) }));
  }
}
