import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Cell, toCsv } from '../../system/csv.ts';
import { sha256 } from '../../system/hash.ts';
import type { Findings } from '../score/index.ts';
import type { Score } from '../score/instance.ts';
import { METRICS } from '../score/localization.ts';
import { type IssueRow, isDivergent, type LevelSummary, MEASURES } from '../score/summary.ts';
import type { Estimate } from '../statistics.ts';
import { type ReportContext, renderReport } from './page.ts';

const ISSUE_COLUMNS = [
  'project',
  'model',
  'issue_key',
  'granularity',
  'n_human',
  'n_agent',
  'tp',
  'fp',
  'fn',
  'tn',
  ...METRICS,
] as const;
const INSTANCE_COLUMNS = [
  'instance_id',
  'project',
  'model',
  'patch',
  'file_recall',
  'perfect_localization',
  'tests',
  'judged_similarity',
  'note',
  'log',
] as const;

function rounded(value: number | undefined): number | undefined {
  return value === undefined ? undefined : Number(value.toFixed(6));
}

const estimateColumns = (name: string): string[] => [name, `${name}_low`, `${name}_high`];

function estimateCells(estimates: Record<string, Estimate | undefined>): Record<string, Cell> {
  return Object.fromEntries(
    Object.entries(estimates).flatMap(([name, estimate]) => [
      [name, rounded(estimate?.value)],
      [`${name}_low`, rounded(estimate?.low)],
      [`${name}_high`, rounded(estimate?.high)],
      [`${name}_n`, estimate?.count ?? 0],
    ]),
  );
}

function issuesCsv(rows: IssueRow[]): string {
  return toCsv(
    ISSUE_COLUMNS,
    rows.map((row) => ({
      ...row,
      ...Object.fromEntries(METRICS.map((metric) => [metric, rounded(row[metric])])),
    })),
  );
}

function levelsCsv(keys: string[], rows: LevelSummary[]): string {
  const columns = [
    ...keys,
    'model',
    'granularity',
    'issues',
    'divergent',
    ...METRICS.flatMap(estimateColumns),
  ];
  return toCsv(
    columns,
    rows.map(({ metrics, ...row }) => ({ ...row, ...estimateCells(metrics) })),
  );
}

export function safeFileName(name: string): string {
  const safe = name.replace(/[^\w.+-]+|^\./g, '_').slice(0, 100);
  return safe === name ? name : `${safe}-${sha256(name).slice(0, 6)}`;
}

function logOf({ instance, model, resolution }: Score): string {
  return resolution?.log ? `logs/${safeFileName(`${instance.instance_id}.${model}`)}.log` : '';
}

export async function writeReport(folder: string, findings: Findings, context: ReportContext): Promise<void> {
  const { scores, models, issues, byModel, byProject } = findings;
  const files = {
    'per_issue.csv': issuesCsv(issues),
    'divergent.csv': issuesCsv(issues.filter(isDivergent)),
    'per_model.csv': levelsCsv([], byModel),
    'per_project.csv': levelsCsv(['project'], byProject),
    'summary.csv': toCsv(
      [
        'model',
        ...MEASURES.flatMap((measure) => [...estimateColumns(measure), `${measure}_n`]),
        'broken_environments',
      ],
      models.map(({ model, measures, brokenEnvironments }) => ({
        model,
        ...estimateCells(measures),
        broken_environments: brokenEnvironments,
      })),
    ),
    'per_instance.csv': toCsv(
      INSTANCE_COLUMNS,
      scores.map((score) => ({
        instance_id: score.instance.instance_id,
        project: score.instance.repo,
        model: score.model,
        patch: score.patch,
        file_recall: rounded(score.fileRecall),
        perfect_localization: Number(score.isPerfect),
        tests: score.resolution?.status,
        judged_similarity: score.similarity,
        note: [score.problem, score.resolution?.reason].filter(Boolean).join(' '),
        log: logOf(score),
      })),
    ),
    'report.html': renderReport(findings, context),
  };

  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  for (const score of scores.filter(logOf)) {
    await mkdir(join(folder, 'logs'), { recursive: true });
    await writeFile(join(folder, logOf(score)), score.resolution?.log ?? '');
  }
}
