import colours from 'picocolors';
import { HIDDEN_CHARACTERS } from '../contracts/wording.ts';

/** Under npm or npx, `hula` is on PATH only for this one command. */
const PROGRAM = process.env.npm_command ? 'npx hula' : 'hula';

export const colour = colours.createColors(
  Boolean(process.env.FORCE_COLOR) || (Boolean(process.stdout.isTTY) && !process.env.NO_COLOR),
);

/** Shows control characters instead of obeying them: they could hide or rewrite what a reviewer sees. */
export function plain(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      HIDDEN_CHARACTERS,
      (character) => `<U+${character.codePointAt(0)?.toString(16).padStart(4, '0')}>`,
    );
}

export function print(text = ''): void {
  process.stdout.write(`${text}\n`);
}

/** `JSON.stringify` escapes only the ASCII control characters, and terminals obey others too. */
export function printJson(value: unknown): void {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const json = JSON.stringify(value, null, 2);
  print(json.replace(HIDDEN_CHARACTERS, (character) => character.split('').map(escapeUnit).join('')));
}

/** For what is not the command's result, so that `--json` output stays clean. */
export function inform(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function command(words: string): string {
  return `${PROGRAM} ${words}`;
}

/** Lines up the columns of a table. The last one is left as it is. */
export function columns(rows: string[][]): string[] {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row
      .map((cell, column) => (column < row.length - 1 ? cell.padEnd(widthOf(column)) : cell))
      .join('  ')
      .trimEnd(),
  );
}

/** A table under its headings, or `ifEmpty` if it has no rows. */
export function table(headings: string[], rows: string[][], ifEmpty: string): string {
  return rows.length > 0 ? columns([headings, ...rows.map((row) => row.map(plain))]).join('\n') : ifEmpty;
}

/** A title above its lines, or nothing if there are none. It is a list, to be spread among other sections. */
export function section(title: string, lines: string[], paint = colour.bold): string[] {
  return lines.length > 0 ? [[paint(title), ...lines].join('\n')] : [];
}

/** Indents a text, and wraps it to the terminal. */
export function indented(text: string, depth: number): string {
  const width = Math.max(40, Math.min(process.stdout.columns || 110, 110) - depth);
  const wrap = new RegExp(`.{1,${width}}(?: |$)|\\S+`, 'gu');
  return plain(text)
    .split('\n')
    .flatMap((line) => line.match(wrap) ?? [''])
    .map((line) => ' '.repeat(depth) + line.trimEnd())
    .join('\n');
}

/** Indents a text that may hold code, which wrapping would break. */
export function verbatim(text: string, depth: number): string {
  return plain(text)
    .trimEnd()
    .replace(/^(?=.)/gm, ' '.repeat(depth));
}
