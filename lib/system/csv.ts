import Papa from 'papaparse';

export type Cell = string | number | boolean | null | undefined;

/** A spreadsheet would run a cell that starts with one of these, even after blanks. Numbers are left as they are. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r])/;

export function toCsv<Column extends string>(
  columns: readonly Column[],
  rows: Record<Column, Cell>[],
): string {
  const cells = rows.map((row) => columns.map((column) => row[column]));
  return `${Papa.unparse([[...columns], ...cells], { escapeFormulae: FORMULA, newline: '\n' })}\n`;
}
