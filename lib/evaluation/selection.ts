import { InputError } from '../system/errors.ts';
import { keyOf, numberReaderFor, type Row, toNumber, type Warn } from './input/rows.ts';
import { readTable } from './input/table.ts';
import { mean, quantile, ranksOf } from './statistics.ts';

const NAME_COLUMNS = ['model', 'modelname', 'llm', 'project', 'projectname', 'repo', 'repository', 'name'];
const RANK_COLUMNS = ['rank', 'ranking', 'position', '#'];
const SUMMARY_ROW = /^((grand )?totals?|sum|average|mean|median):?$/i;

interface Entry extends Row {
  name: string;
}

async function readEntries(path: string, warn: Warn): Promise<Entry[]> {
  const { rows, problems } = await readTable(path, {
    matches: (keys) => keys.some((key) => NAME_COLUMNS.includes(key)),
    ifMissing: 'has no column named model, project or name.',
  });

  const entries = new Map<string, Entry>();
  for (const { place, fields } of rows) {
    const name = String(
      NAME_COLUMNS.map((column) => fields[column]).find((value) => value !== undefined) ?? '',
    )
      .replace(/\s+/g, ' ')
      .trim();
    if (!name) problems.push(`${place}: has no name`);
    else if (SUMMARY_ROW.test(name))
      problems.push(`${place}: "${name}" is taken for a summary, and left out`);
    else if (entries.has(identityOf(name))) problems.push(`${place}: repeats ${name}`);
    else entries.set(identityOf(name), { name, place, fields });
  }
  if (entries.size === 0) throw new InputError(`${path}: has no rows with a name.`);
  for (const problem of problems) warn(`${path}, ${problem}`);
  return [...entries.values()];
}

/** Boards spell one model in several ways. The dot stays, since 3.5 is not 35. */
function identityOf(name: string): string {
  return name
    .replaceAll('+', 'plus')
    .split(/(?<=\d)[.,](?=\d)/)
    .map(keyOf)
    .join('.');
}

export interface RankedModel {
  rank: number;
  model: string;
  mean_rank: number;
  boards: number;
}

/** By mean rank. A board that lacks a model ranks it just after its last. */
export async function mergeLeaderboards(paths: string[], warn: Warn): Promise<RankedModel[]> {
  const names = new Map<string, string>();
  const boards: Map<string, number>[] = [];
  for (const path of paths) {
    const entries = await readEntries(path, warn);
    const stated = entries.map(({ fields }) =>
      toNumber(
        /\d+(?:[.,]\d+)?/.exec(String(RANK_COLUMNS.map((column) => fields[column]).find(Boolean)))?.[0],
      ),
    );
    const hasRanks = stated.some((rank) => rank !== undefined);
    for (const { place } of entries.filter((_, index) => hasRanks && stated[index] === undefined))
      warn(`${path}, ${place}: has no rank, so it comes last`);
    const ranks = ranksOf(
      stated.map((rank, index) => (hasRanks ? (rank ?? Number.POSITIVE_INFINITY) : index)),
    );
    boards.push(new Map(entries.map(({ name }, index) => [identityOf(name), ranks[index] ?? 0])));
    for (const { name } of entries) if (!names.has(identityOf(name))) names.set(identityOf(name), name);
  }

  return [...names]
    .map(([identity, model]) => ({
      model,
      mean_rank: Number(mean(boards.map((board) => board.get(identity) ?? board.size + 1)).toFixed(3)),
      boards: boards.filter((board) => board.has(identity)).length,
    }))
    .sort((a, b) => a.mean_rank - b.mean_rank || b.boards - a.boards || a.model.localeCompare(b.model))
    .map((row, index) => ({ rank: index + 1, ...row }));
}

export interface PickedProject {
  project: string;
  metrics_above: number;
  metrics: number;
}

/** Every column that is mostly numbers is a metric, but for ids and ranks. A project must be strictly above the threshold. */
export async function pickProjects(
  path: string,
  share: number,
  atLeast: number,
  warn: Warn,
): Promise<PickedProject[]> {
  const entries = await readEntries(path, warn);
  const columns = [...new Set(entries.flatMap(({ fields }) => Object.keys(fields)))].filter(
    (column) => ![...NAME_COLUMNS, ...RANK_COLUMNS, '', 'id', 'index', 'projectid'].includes(column),
  );

  const readNumber = numberReaderFor(entries.flatMap(({ fields }) => Object.values(fields)));
  const thresholds = new Map<string, number>();
  for (const column of columns) {
    const filled = entries.filter(({ fields }) => String(fields[column] ?? '').trim());
    const values = filled.flatMap(({ fields }) => readNumber(fields[column]) ?? []);
    if (values.length * 2 <= filled.length) continue;
    thresholds.set(column, quantile(values, share));
    for (const { place } of filled.filter(({ fields }) => readNumber(fields[column]) === undefined))
      warn(`${path}, ${place}: ${column} is not a number, so it is not above`);
  }
  if (atLeast > thresholds.size)
    throw new InputError(`--at-least: ${path} has only ${thresholds.size} columns of numbers.`);

  return entries
    .map(({ name, fields }) => ({
      project: name,
      metrics_above: [...thresholds].filter(
        ([column, threshold]) => (readNumber(fields[column]) ?? threshold) > threshold,
      ).length,
      metrics: thresholds.size,
    }))
    .filter(({ metrics_above }) => metrics_above >= atLeast)
    .sort((a, b) => b.metrics_above - a.metrics_above);
}
