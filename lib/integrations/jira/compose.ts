import type { List, Nodes, PhrasingContent } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import type { Message } from '../service.ts';
import type { AdfNode } from './adf.ts';

type Marks = NonNullable<AdfNode['marks']>;

function inlineNodes(node: PhrasingContent, marks: Marks = []): AdfNode[] {
  const text = (value: string, own: Marks): AdfNode[] =>
    value ? [{ type: 'text', text: value, ...(own.length > 0 && { marks: own }) }] : [];
  // ADF allows the code mark to be combined only with a link.
  if (node.type === 'inlineCode')
    return text(node.value, [...marks.filter(({ type }) => type === 'link'), { type: 'code' }]);
  if (node.type === 'break') return [{ type: 'hardBreak' }];
  if (!('children' in node)) return text('value' in node ? node.value : '', marks);

  const mark =
    node.type === 'link'
      ? { type: 'link', attrs: { href: node.url } }
      : { type: node.type === 'strong' ? 'strong' : 'em' };
  return node.children.flatMap((child) => inlineNodes(child, [...marks, mark]));
}

function listNode({ ordered, children }: List): AdfNode {
  return {
    type: ordered ? 'orderedList' : 'bulletList',
    content: children.map((item) => ({ type: 'listItem', content: blockNodes(item) })),
  };
}

function blockNodes(node: Nodes): AdfNode[] {
  switch (node.type) {
    case 'paragraph':
      return [{ type: 'paragraph', content: node.children.flatMap((child) => inlineNodes(child)) }];
    case 'heading':
      return [
        {
          type: 'heading',
          attrs: { level: node.depth },
          content: node.children.flatMap((child) => inlineNodes(child)),
        },
      ];
    case 'list':
      return [listNode(node)];
    case 'code':
    case 'html':
      return [{ type: 'codeBlock', content: node.value ? [{ type: 'text', text: node.value }] : [] }];
    default:
      return 'children' in node ? node.children.flatMap(blockNodes) : [];
  }
}

/** A comment for Jira Cloud. Jira has no hidden text, so the marker is a last line of code. */
export function asAdf({ markdown, mentions, marker }: Message): AdfNode {
  const names = mentions.flatMap(({ id, name }): AdfNode[] => [
    { type: 'mention', attrs: { id, text: `@${name}` } },
    { type: 'text', text: ' ' },
  ]);
  const body = blockNodes(fromMarkdown(`${markdown}\n\n\`hula:${marker}\``));
  return {
    type: 'doc',
    version: 1,
    content: [...(names.length > 0 ? [{ type: 'paragraph', content: names }] : []), ...body],
  };
}

/** A backslash cannot be escaped by another, since two make a line break. */
const escaped = (text: string): string =>
  text.replaceAll('\\', '&#92;').replace(/[{}[\]*_+|!^~?]|(?<!\w)-|^#/g, '\\$&');

function wikiOf(node: AdfNode, bullets = ''): string {
  const { type, attrs = {}, content = [], marks = [] } = node;
  const inner = (gap: string, signs = bullets): string =>
    content.map((child) => wikiOf(child, signs)).join(gap);
  switch (type) {
    case 'text':
      return marks.reduceRight(
        (text, mark) => {
          if (mark.type === 'link')
            return `[${text}|${String(mark.attrs?.href).replace(/[[\]|]/g, encodeURIComponent)}]`;
          return mark.type === 'code' ? `{{${text}}}` : mark.type === 'strong' ? `*${text}*` : `_${text}_`;
        },
        escaped(node.text ?? ''),
      );
    case 'mention':
      return `[~${String(attrs.id).replace(/[\]\n]/g, '')}]`;
    case 'hardBreak':
      return '\n';
    case 'paragraph':
      return inner('');
    case 'heading':
      return `h${attrs.level}. ${inner('')}`;
    case 'codeBlock':
      return `{noformat}\n${content[0]?.text?.replace(/\{(noformat)/gi, '{ $1') ?? ''}\n{noformat}`;
    case 'bulletList':
    case 'orderedList':
      return inner('\n', bullets + (type === 'bulletList' ? '*' : '#'));
    case 'listItem':
      return `${bullets} ${inner('\n')}`;
    default:
      return inner('\n\n');
  }
}

/** The same comment for Jira Data Center. */
export function asWiki(message: Message): string {
  return wikiOf(asAdf(message));
}
