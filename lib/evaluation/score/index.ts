import { count } from '../../../contracts/wording.ts';
import { BlockingError, InputError } from '../../system/errors.ts';
import type { Instance, Rating, Submission } from '../input/dataset.ts';
import type { Warn } from '../input/rows.ts';
import { type Score, type Scoring, scoreInstance } from './instance.ts';
import {
  type Agreement,
  findAgreement,
  type IssueRow,
  type LevelSummary,
  listIssueRows,
  type ModelSummary,
  summariseLevels,
  summariseModels,
} from './summary.ts';

export interface Findings {
  scores: Score[];
  models: ModelSummary[];
  issues: IssueRow[];
  byModel: LevelSummary[];
  byProject: LevelSummary[];
  agreement: Agreement | undefined;
}

export interface ScoringInput {
  instances: Instance[];
  submissions: Submission[];
  ratings: Rating[] | undefined;
}

export async function scoreAll(
  scoring: Scoring,
  input: ScoringInput,
  warn: Warn,
  onProgress: (done: number, total: number) => void,
): Promise<Findings> {
  const byInstance = sortSubmissions(input, warn);
  const models = [...new Set([...byInstance.values()].flatMap((own) => [...own.keys()]))];
  if (models.length === 0) throw new InputError('No prediction is for an instance of the data set.');
  const due = [...byInstance].filter(([, own]) => [...own.values()].every(({ hasRun }) => hasRun));
  if (due.length < byInstance.size)
    warn(
      `Left out for all models, since a trial has not run: ${count(byInstance.size - due.length, 'instance')}.`,
    );
  for (const model of models) {
    const missing = due.filter(([, own]) => !own.has(model)).length;
    if (missing > 0)
      warn(`${model} has no prediction for ${count(missing, 'instance')}, which counts against it.`);
  }

  const scores: Score[] = [];
  let problem = '';
  for (const [index, [instance, own]] of due.entries()) {
    onProgress(index, due.length);
    try {
      scores.push(
        ...(await scoreInstance(scoring, instance, new Map(models.map((model) => [model, own.get(model)])))),
      );
    } catch (error) {
      if (!(error instanceof InputError || error instanceof BlockingError)) throw error;
      problem = `${instance.instance_id} is left out: ${error.message}`;
      warn(problem);
    }
  }
  onProgress(due.length, due.length);
  if (scores.length === 0) throw new InputError(`No instance could be scored. ${problem}`);

  const issues = listIssueRows(scores);
  return {
    scores,
    issues,
    models: summariseModels(scores),
    byModel: summariseLevels(issues, false),
    byProject: summariseLevels(issues, true),
    agreement: input.ratings && findAgreement(scores, input.ratings),
  };
}

function sortSubmissions(
  { instances, submissions }: ScoringInput,
  warn: Warn,
): Map<Instance, Map<string, Submission>> {
  const byId = new Map(instances.map((instance) => [instance.instance_id.toLowerCase(), instance]));
  const sorted = new Map(instances.map((instance) => [instance, new Map<string, Submission>()]));
  for (const submission of submissions) {
    const instance = byId.get(submission.instance.toLowerCase());
    const own = instance && sorted.get(instance);
    if (!own)
      warn(`${submission.instance}, which ${submission.model} has a patch for, is not in the data set.`);
    else if (own.has(submission.model))
      warn(`${submission.instance} has a second patch by ${submission.model}. The first counts.`);
    else own.set(submission.model, submission);
  }
  return sorted;
}
