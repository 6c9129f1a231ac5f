import Papa from 'papaparse';
import { InputError } from '../../system/errors.ts';
import { keyOf, type Table } from './rows.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const MOST_TITLE_ROWS = 20;

/** How to find the header below any title rows. */
export interface HeaderRule {
  matches(keys: string[]): boolean;
  /** The error if there is none. */
  ifMissing: string;
}

interface Header {
  /** Counted from 0. */
  line: number;
  delimiter: string;
  keys: string[];
}

function findHeader(lines: string[], rule: HeaderRule): Header | undefined {
  for (const [line, text] of lines.entries()) {
    const [best] = DELIMITERS.map((delimiter) => {
      const [cells = []] = Papa.parse<string[]>(text.trim() ? text.replace(/\r$/, '') : '', {
        delimiter,
      }).data;
      return { line, delimiter, keys: cells.map(keyOf) };
    })
      .filter(({ keys }) => rule.matches(keys))
      .sort((a, b) => b.keys.length - a.keys.length);
    if (best) return best;
  }
  return undefined;
}

export function readCsv(path: string, saved: string, rule: HeaderRule): Table {
  // A CRLF inside a cell may belong to a patch, so only the ends of rows lose theirs.
  const lines = saved.replace(/\r(?!\n)/g, '\n').split('\n');
  const header = findHeader(lines.slice(0, MOST_TITLE_ROWS), rule);
  if (!header) throw new InputError(`${path}: ${rule.ifMissing}`);

  const { keys, delimiter } = header;
  const table: Table = { rows: [], problems: [] };
  let next = header.line + 1;
  while (next < lines.length) next = readRows(next);
  return table;

  /** Reads up to a row whose quotes are broken. That one would swallow the rest, so reading starts again below it. */
  function readRows(first: number): number {
    const text = lines.slice(first).join('\n');
    let [line, offset, resumeAt] = [first, 0, lines.length];
    Papa.parse<string[]>(text, {
      delimiter,
      newline: '\n',
      step({ data: cells, errors, meta }, parser) {
        const place = `line ${line + 1}`;
        if (errors.length > 0) {
          table.problems.push(`${place}: has a quote that is not closed`);
          resumeAt = line + 1;
          return parser.abort();
        }
        line += text.slice(offset, meta.cursor).split('\n').length - 1;
        offset = meta.cursor;

        const values = cells.map((cell) => cell.replace(/\r$/, ''));
        const isHeaderAgain = values.every((value, index) => keyOf(value) === keys[index]);
        if (isHeaderAgain || values.every((value) => value.trim() === '')) return;
        if (values.slice(keys.length).some((value) => value.trim()))
          return void table.problems.push(
            `${place}: has ${values.length} cells, and the header ${keys.length}`,
          );
        // Jira repeats some columns. The first of a name counts.
        table.rows.push({
          place,
          fields: Object.fromEntries(keys.map((key, index) => [key, values[index]]).reverse()),
        });
      },
    });
    return resumeAt;
  }
}
