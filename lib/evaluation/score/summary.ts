import type { Rating } from '../input/dataset.ts';
import { type Estimate, estimateMean, estimateRate, mean, pearson, spearman } from '../statistics.ts';
import type { Score } from './instance.ts';
import { type Confusion, LEVELS, type Level, METRICS, type Metric } from './localization.ts';

const HIGH_SIMILARITY = 3;

export const MEASURES = [
  'generation_success',
  'file_recall',
  'perfect_localization',
  'resolved',
  'judged_high_similarity',
] as const;
export type Measure = (typeof MEASURES)[number];

export interface ModelSummary {
  model: string;
  measures: Record<Measure, Estimate | undefined>;
  brokenEnvironments: number;
}

export interface IssueRow extends Confusion {
  project: string;
  model: string;
  issue_key: string;
  granularity: Level;
  /** Whether every model completed the issue. */
  isCommon: boolean;
}

export interface LevelSummary {
  /** Empty for all projects together. */
  project: string;
  model: string;
  granularity: Level;
  issues: number;
  divergent: number;
  metrics: Record<Metric, Estimate | undefined>;
}

export interface Agreement {
  pairs: number;
  spearman: number | undefined;
  pearson: number | undefined;
}

function groupBy<T>(items: T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return [...groups.values()];
}

/** A missing or failed patch counts against its model. A broken environment, or a silent judge, does not. */
export function summariseModels(scores: Score[]): ModelSummary[] {
  return groupBy(scores, ({ model }) => model).map((own) => {
    const tested = own.flatMap(({ resolution }) => resolution?.status ?? []);
    const sound = tested.filter((status) => status !== 'broken');
    return {
      model: own[0]?.model ?? '',
      brokenEnvironments: tested.length - sound.length,
      measures: {
        generation_success: estimateRate(own.map(({ patch }) => patch === 'applied')),
        file_recall: estimateMean(own.map(({ fileRecall }) => fileRecall)),
        perfect_localization: estimateRate(own.map(({ isPerfect }) => isPerfect)),
        resolved: estimateRate(sound.map((status) => status === 'resolved')),
        judged_high_similarity: estimateRate(
          own.flatMap(({ similarity }) => (similarity ? similarity >= HIGH_SIMILARITY : [])),
        ),
      },
    };
  });
}

export function listIssueRows(scores: Score[]): IssueRow[] {
  const incomplete = new Set(scores.filter(({ levels }) => !levels).map(({ instance }) => instance));
  return scores.flatMap(({ instance, model, levels }) =>
    levels
      ? LEVELS.map((granularity) => ({
          project: instance.repo,
          model,
          issue_key: instance.issue_key || instance.instance_id,
          granularity,
          ...levels[granularity],
          isCommon: !incomplete.has(instance),
        }))
      : [],
  );
}

export function isDivergent({ fp, fn }: Confusion): boolean {
  return fp > 0 && fn > 0;
}

/** Macro averages: each issue weighs the same. */
export function summariseLevels(rows: IssueRow[], byProject: boolean): LevelSummary[] {
  const counted = rows.filter(({ isCommon, n_human }) => isCommon && n_human > 0);
  const projectOf = ({ project }: IssueRow): string => (byProject ? project : '');
  return groupBy(counted, (row) => [projectOf(row), row.model, row.granularity].join('\n')).map((group) => {
    const first = group[0] as IssueRow;
    const metrics = METRICS.map((metric) => [
      metric,
      estimateMean(group.flatMap((row) => row[metric] ?? [])),
    ]);
    return {
      project: projectOf(first),
      model: first.model,
      granularity: first.granularity,
      issues: group.length,
      divergent: group.filter(isDivergent).length,
      metrics: Object.fromEntries(metrics),
    };
  });
}

/** Several people's scores of one patch are averaged. A score that names no model fits only where there is one. */
export function findAgreement(scores: Score[], ratings: Rating[]): Agreement {
  const isAlone = new Set(scores.map(({ model }) => model)).size === 1;
  const isSame = (a: string, b: string): boolean => a.trim().toLowerCase() === b.toLowerCase();
  const [judged, rated]: [number[], number[]] = [[], []];
  for (const { instance, model, similarity, patch } of scores) {
    const own = ratings.filter(
      (rating) =>
        [instance.instance_id, instance.issue_key].some((id) => isSame(rating.instance_id, id)) &&
        (rating.model ? isSame(rating.model, model) : isAlone),
    );
    if (!similarity || patch !== 'applied' || own.length === 0) continue;
    judged.push(similarity);
    rated.push(mean(own.map(({ score }) => score)));
  }
  return { pairs: judged.length, spearman: spearman(judged, rated), pearson: pearson(judged, rated) };
}
