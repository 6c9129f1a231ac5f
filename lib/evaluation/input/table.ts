import { parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { oneLine, shorten } from '../../../contracts/wording.ts';
import { decodeText } from '../../system/encoding.ts';
import { InputError, messageOf } from '../../system/errors.ts';
import { readUserFile } from '../../system/user-files.ts';
import { type HeaderRule, readCsv } from './csv.ts';
import { keyOf, type Table } from './rows.ts';

const LARGEST_FILE = 400 * 1024 * 1024;

/** Reads Parquet, JSON, JSON lines or CSV. A pipe has no name, so the first bytes say which. */
export async function readTable(path: string, header: HeaderRule): Promise<Table> {
  const bytes = readUserFile(path, LARGEST_FILE);
  const signature = bytes.toString('latin1', 0, 4);
  if (signature === 'PAR1') return toTable(await readParquet(path, bytes), 'row');

  const text = signature === 'PK\x03\x04' ? undefined : decodeText(bytes)?.text;
  if (text === undefined) throw new InputError(`${path}: is neither text nor Parquet. Save it as CSV.`);
  if (text.trim() === '') throw new InputError(`${path}: is empty.`);
  if (text.startsWith('```')) throw new InputError(`${path}, line 1: has a Markdown code fence. Remove it.`);
  const isJson = /\.(nd)?jsonl?$/i.test(path) || /^\s*(\{|\[\s*[{\]])/.test(text);
  return isJson ? readJson(path, text) : readCsv(path, text, header);
}

async function readParquet(path: string, bytes: Buffer): Promise<unknown[]> {
  try {
    return await parquetReadObjects({ file: new Uint8Array(bytes).buffer, compressors });
  } catch (error) {
    throw new InputError(`${path}: cannot be read as Parquet: ${messageOf(error)}`);
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function toTable(values: unknown[], unit: string): Table {
  const table: Table = { rows: [], problems: [] };
  for (const [index, value] of values.entries()) addRow(table, `${unit} ${index + 1}`, value);
  return table;
}

function addRow({ rows, problems }: Table, place: string, value: unknown): void {
  if (!isObject(value)) {
    problems.push(`${place}: is not an object`);
    return;
  }
  const fields = Object.fromEntries(Object.entries(value).map(([name, field]) => [keyOf(name), field]));
  rows.push({ place, fields });
}

function readJson(path: string, text: string): Table {
  try {
    return toTable(entriesOf(JSON.parse(text)), 'entry');
  } catch (error) {
    const lines = readJsonLines(text);
    if (lines.rows.length > 0) return lines;
    const offset = /position (\d+)/.exec(messageOf(error))?.[1];
    const place = offset ? `, line ${text.slice(0, Number(offset)).split('\n').length}` : '';
    throw new InputError(`${path}${place}: is not JSON: ${shorten(oneLine(messageOf(error)), 200)}`);
  }
}

/** A list, a list inside a wrapper, rows by their ids, or one row. */
function entriesOf(whole: unknown): unknown[] {
  if (!isObject(whole)) return [whole].flat();
  const wrapped = Object.entries(whole).find(
    ([name, value]) =>
      /^(issues|rows|data|items|instances|predictions|models|projects)$/i.test(name) && Array.isArray(value),
  );
  if (wrapped) return wrapped[1] as unknown[];
  if (!Object.values(whole).every(isObject)) return [whole];
  return Object.entries(whole).map(([id, row]) => ({ id, ...(row as object) }));
}

function readJsonLines(text: string): Table {
  const table: Table = { rows: [], problems: [] };
  for (const [index, line] of text.split(/\r\n|\r|\n/).entries()) {
    const entry = line.trim().replace(/,$/, '');
    if (['', '[', ']'].includes(entry)) continue;
    try {
      addRow(table, `line ${index + 1}`, JSON.parse(entry));
    } catch {
      table.problems.push(`line ${index + 1}: is not JSON`);
    }
  }
  return table;
}
