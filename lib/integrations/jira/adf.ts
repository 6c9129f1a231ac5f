import { codeBlock, codeSpan } from '../../../contracts/markdown.ts';
import { mediaLink } from './media.ts';
import { type Cell, tableToMarkdown } from './table.ts';

/** A node of the Atlassian Document Format. */
export interface AdfNode {
  type: string;
  version?: number;
  text?: string;
  attrs?: Record<string, unknown>;
  marks?: { type: string; attrs?: Record<string, unknown> }[];
  content?: AdfNode[];
}

const WRAPPERS: Record<string, string> = { strong: '**', em: '*', strike: '~~' };

function marked({ text = '', marks = [] }: AdfNode): string {
  const [, before = '', core = '', after = ''] = /^(\s*)(.*\S)?(\s*)$/s.exec(text) ?? [];
  if (!core) return text;
  const plain = marks.some(({ type }) => type === 'code') ? codeSpan(core) : core;
  const wrapped = marks.reduce((inner, { type, attrs }) => {
    if (type === 'link' && attrs?.href !== core) return `[${inner}](${attrs?.href})`;
    return `${WRAPPERS[type] ?? ''}${inner}${WRAPPERS[type] ?? ''}`;
  }, plain);
  return before + wrapped + after;
}

function prefixed(text: string, first: string, rest = ' '.repeat(first.length)): string {
  return first + text.replace(/\n(?=(.?))/g, (_, next) => `\n${next ? rest : rest.trimEnd()}`);
}

function toCell(node: AdfNode): Cell {
  const { colspan, rowspan } = node.attrs ?? {};
  return {
    markdown: blocks(node),
    isHeader: node.type === 'tableHeader',
    columns: Number(colspan),
    rows: Number(rowspan),
  };
}

const inline = ({ content = [] }: AdfNode): string => content.map(adfToMarkdown).join('');
const blocks = ({ content = [] }: AdfNode, gap = '\n\n'): string =>
  content.map(adfToMarkdown).filter(Boolean).join(gap);

/** Unknown node types fall back to their text. */
export function adfToMarkdown(node: AdfNode): string {
  const { type, attrs = {}, content = [] } = node;
  switch (type) {
    case 'text':
      return marked(node);
    case 'hardBreak':
      return '\n';
    case 'paragraph':
      return inline(node);
    case 'heading':
      return `${'#'.repeat(Math.min(Number(attrs.level) || 1, 6))} ${inline(node)}`;
    case 'codeBlock':
      return codeBlock(
        content.map(({ text }) => text ?? '').join(''),
        /^[\w+#-]*/.exec(String(attrs.language ?? ''))?.[0],
      );
    case 'bulletList':
    case 'decisionList':
      return content.map((item) => prefixed(adfToMarkdown(item), '- ')).join('\n');
    case 'orderedList':
      return content
        .map((item, index) => prefixed(adfToMarkdown(item), `${index + Number(attrs.order ?? 1)}. `))
        .join('\n');
    case 'listItem':
    case 'taskList':
      return blocks(node, '\n');
    case 'taskItem':
      return `- [${attrs.state === 'DONE' ? 'x' : ' '}] ${inline(node)}`;
    case 'decisionItem':
      return inline(node);
    case 'blockquote':
    case 'panel':
      return prefixed(blocks(node), '> ', '> ');
    case 'expand':
    case 'nestedExpand':
      return [attrs.title && `**${attrs.title}**`, blocks(node)].filter(Boolean).join('\n\n');
    case 'table':
      return tableToMarkdown(content.map((row) => row.content?.map(toCell) ?? []));
    case 'rule':
      return '---';
    case 'media':
    case 'mediaInline':
      return mediaLink({ label: String(attrs.alt || ''), target: String(attrs.target ?? '') });
    case 'date':
      return new Date(Number(attrs.timestamp) || 0).toISOString().slice(0, 10);
    default:
      return content.length > 0 ? blocks(node) : String(attrs.text ?? attrs.url ?? attrs.shortName ?? '');
  }
}
