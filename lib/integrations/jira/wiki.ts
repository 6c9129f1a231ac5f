// Jira's wiki markup, read block by block. Atlassian's own parser is not used: it takes `f(x)` for an emoji,
// `--` for a dash and `[^@]` for a file, and in a bug report those are code that was typed without braces.
import { codeBlock, codeSpan } from '../../../contracts/markdown.ts';
import { mediaLink, possibleMediaLink } from './media.ts';
import { type Cell, tableToMarkdown } from './table.ts';

const VERBATIM = /\{(code|noformat)(?::([^}\n]{0,200}))?\}\n?(.*?)\{\1\}/gs;
const MONOSPACE = /\{\{(?:\{\})?(.{1,1000}?)(?:\{\})?\}\}(?!\})/g;
const QUOTE = /\{(quote|panel)(?::([^}\n]{0,200}))?\}\n?(.*?)\n?\{\1\}/gs;
const FILE = /\[(?:([^[\]|\n]{1,300})\|)?\^([^\]\n]{1,300})\]/g;
const IMAGE = /!([^\s!|][^!|\n]{0,300}\.\w{3,4})(?:\| ?[a-z][^!\n]{0,200})?!/gi;
const LINK = /\[(?:([^\]|\n]{1,500})\|)?((?:https?|mailto):[^\]|\s]{1,2000})(?:\|[^\]\n]{0,100})?\]/g;
const FILE_NAME = /^[^\\[^]*[\p{L}\p{N})]\.[a-z0-9]{1,8}$/iu;
const IMAGE_NAME = /^https?:\/\/|\.(?:png|jpe?g|gif|webp|bmp|svg|tiff?|heic|mp4|mov|webm|pdf)$/i;

/** Converted text is replaced by a placeholder: an index between two private-use characters. A block's ends in a third. */
const PLACEHOLDER = /\uE000(\d+)[\uE001\uE002]/g;
const BLOCK = /\uE000\d+\uE002/g;

/** Follows a placeholder that stands for the middle of a word. */
const NO_EFFECT = '\uE003';

/** An effect starts a word, so the signs in `.*a.*` and `[a]+b[c]+` stay. */
function effect(sign: string): RegExp {
  return new RegExp(
    `(?<![\\p{L}\\p{N}.\\])}\\\\${NO_EFFECT}${sign}])[${sign}](?=[^\\s${sign}])([^${sign}\\n]{0,500}[^\\s${sign}])[${sign}](?![\\p{L}\\p{N}${sign}])`,
    'gu',
  );
}
const EFFECTS = Object.entries({ '*': '**', _: '*', '\\-': '~~', '+': '' }).map(
  ([sign, wrapper]) => [effect(sign), wrapper] as const,
);

/** Keeps what has been converted away from the rules that follow. */
class Held {
  private readonly texts: string[] = [];

  inline = (text: string): string => `\uE000${this.texts.push(text) - 1}\uE001`;
  block = (text: string): string => `\uE000${this.texts.push(text) - 1}\uE002`;
  release = (text: string): string =>
    text
      .replace(PLACEHOLDER, (_, index) => this.release(this.texts[Number(index)] ?? ''))
      .replaceAll(NO_EFFECT, '');
}

/** These come before a row is split, since they have bars of their own. */
function holdLinks(text: string, { inline, release }: Held): string {
  function media(source: string, written: string, label: string | undefined, isSure: boolean): string {
    const target = release(written);
    if (isSure) return inline(mediaLink({ label: release(label ?? target), target }));
    return inline(possibleMediaLink(release(source), target)) + NO_EFFECT;
  }
  return text
    .replace(/\{color(:[^}]{0,50})?\}|\{anchor:[^}]{0,100}\}/g, '')
    .replace(/\[~(?:accountid:)?([^\]\n]{1,200})\]/g, (_, name) => inline(`@${name}`))
    .replace(FILE, (source, label, name) => media(source, name, label, FILE_NAME.test(release(name))))
    .replace(IMAGE, (source, name) => media(source, name, undefined, IMAGE_NAME.test(name)))
    .replace(LINK, (_, label, url) => inline(label && label !== url ? `[${label}](${url})` : url))
    .replace(/https?:\/\/[^\s|]+/g, inline);
}

function convertEffects(line: string, { inline }: Held): string {
  return EFFECTS.reduce(
    (text, [pattern, wrapper]) =>
      text.replace(pattern, (_, inner) => inline(wrapper) + inner + inline(wrapper)),
    line.replace(/\{([*_+-])\}/g, '$1'),
  );
}

function convertLine(line: string, held: Held): string {
  const [, level, title] = /^\s*h([1-6])\.\s*(.*)$/.exec(line) ?? [];
  if (level) return `${'#'.repeat(Number(level))} ${convertEffects(title ?? '', held)}`;
  if (/^\s*-{4,}\s*$/.test(line)) return '\n---\n';

  const [, signs, item = ''] = /^\s*([*#]+|-) +(.*)$/.exec(line) ?? [];
  if (!signs) return convertEffects(line, held).replace(/^bq\. /, '> ');
  const indent = [...signs.slice(0, -1)].map((sign) => (sign === '#' ? '   ' : '  ')).join('');
  return `${indent}${signs.endsWith('#') ? '1.' : '-'} ${convertEffects(item, held)}`;
}

const convertText = (text: string, held: Held): string[] =>
  text
    .replace(BLOCK, '\n$&\n')
    .split('\n')
    .map((line) => held.release(convertLine(line, held)));

const joined = (lines: string[]): string =>
  lines
    .filter((line, index) => line !== '' || lines[index - 1] !== '')
    .join('\n')
    .trim();

const startsRow = (line = ''): boolean => /^\s*\|+\s*[^\s|]|^\s*\|+\s+\|/.test(line);

/** A row goes on until a line ends in a bar, the next row starts, or a line is empty. */
function takeRow(lines: string[], start: number): string[] {
  let end = start + 1;
  while (!lines[end - 1]?.trimEnd().endsWith('|') && lines[end]?.trim() && !startsRow(lines[end])) end++;
  return lines.slice(start, end);
}

/** Two bars start a header cell. Two backslashes break a line. */
function cellsOf(row: string, held: Held): Cell[] {
  return [...row.trim().matchAll(/(\|+)([^|]+|$)/g)]
    .filter(([, , text]) => text)
    .map(([, bars = '', text = '']) => ({
      markdown: joined(convertText(text.trim().replace(/ ?\\\\(?:\s|$)/g, '\n'), held)),
      isHeader: bars.length > 1,
    }));
}

function convertBlocks(wiki: string, held: Held): string[] {
  const withoutQuotes = wiki.replace(QUOTE, (_, _macro, options = '', body) => {
    const title = /title=([^|]*)/.exec(options)?.[1]?.replace(/.+/, '*$&*\n') ?? '';
    return held.block(
      convertBlocks(title + body, held)
        .join('\n')
        .replace(/^/gm, '> '),
    );
  });
  const lines = holdLinks(withoutQuotes, held).split('\n');

  const converted: string[] = [];
  for (let index = 0; index < lines.length; ) {
    const rows: Cell[][] = [];
    while (startsRow(lines[index])) {
      const row = takeRow(lines, index);
      rows.push(cellsOf(row.join('\n'), held));
      index += row.length;
    }
    if (rows.length > 0) converted.push(`\n${tableToMarkdown(rows)}`, '');
    else for (const line of convertText(lines[index++] ?? '', held)) converted.push(line);
  }
  return converted;
}

/** Converts Jira wiki markup to Markdown. Code is preserved exactly. */
export function wikiToMarkdown(wiki: string): string {
  const held = new Held();
  const withoutCode = wiki
    .replace(/\r\n?/g, '\n')
    .replace(/[\uE000-\uE003]/g, '')
    .replace(VERBATIM, (_, _macro, options = '', code) =>
      held.block(codeBlock(code, /^(?:language=)?([\w+#-]+)(?:\||$)/.exec(options)?.[1])),
    )
    .replace(MONOSPACE, (_, code) => held.inline(codeSpan(code.replace(/\\([{}[\]*_+|!#^~?-])/g, '$1'))))
    .replace(/\\([{}[\]*_+|!#^~-])/g, (_, sign) => held.inline(sign));
  return joined(convertBlocks(withoutCode, held));
}
