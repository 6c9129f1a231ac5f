import type { Figures, Grouping, Insights } from '../../../contracts/insights.ts';
import { QUESTION_NAMES, STATEMENT_NAMES } from '../../../contracts/survey.ts';
import type { SurveyResponse } from '../../store/surveys.ts';
import { type Cell, toCsv } from '../../system/csv.ts';

/** Without it, Excel takes the file for a legacy encoding. */
const BYTE_ORDER_MARK = '\ufeff';

function flatten(value: unknown, name: string[] = []): [string, Cell][] {
  if (typeof value === 'object' && value)
    return Object.entries(value).flatMap(([key, inner]) => flatten(inner, [...name, key]));
  return [[name.join('.'), typeof value === 'number' ? Number(value.toFixed(6)) : (value as Cell)]];
}

function cellsOf({ stops, ratings, ...figures }: Figures, all: Figures['stops']): Record<string, Cell> {
  const stopped = all.map(({ stage, state }) => [
    `stops.${stage}.${state}`,
    stops.find((stop) => stop.stage === stage && stop.state === state)?.tasks ?? 0,
  ]);
  const rated = Object.entries(ratings).flatMap(([statement, counts]) =>
    counts.map((count, index) => [`ratings.${statement}.${index + 1}`, count]),
  );
  return Object.fromEntries([...flatten(figures), ...rated, ...stopped]);
}

/** One row for each group. The columns are the JSON's fields. */
export function insightsCsv({ total, groups }: Insights, by: Grouping): string {
  const rows = groups.map(({ name, ...figures }) => ({ [by]: name, ...cellsOf(figures, total.stops) }));
  return BYTE_ORDER_MARK + toCsv([by, ...Object.keys(cellsOf(total, total.stops))], rows);
}

export function responsesCsv(responses: SurveyResponse[]): string {
  const columns: string[] = [
    'task',
    'day',
    'repo',
    'model',
    'strategy',
    ...STATEMENT_NAMES,
    ...QUESTION_NAMES,
  ];
  return (
    BYTE_ORDER_MARK +
    toCsv(
      columns,
      responses.map(({ ratings, answers, ...response }) => ({ ...response, ...ratings, ...answers })),
    )
  );
}
