import type { Definition, Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';

/** A link or an image in Markdown, and the part of the text that it takes up. */
export interface Mention {
  link: string;
  label: string;
  isEmbedded: boolean;
  start: number;
  end: number;
}

const HAS_LINK = /\]\(|\]:|<(?:img|video|a)\s|<attachment:|https?:\/\//i;
const BARE_LINK = /\bhttps?:\/\/[^\s<>"'|()[\]]*[^\s<>"'|()[\].,:;!?*_~]/gi;
const VERBATIM_HTML = /<!--.*?(?:-->|$)|<(pre|code|script|style|textarea)\b.*?(?:<\/\1>|$)/gis;
const TAG = /<(img|video|a)\s(?:"[^"<]*"|'[^'<]*'|[^<>"'])*>/gi;
/** The size that GitLab and Bitbucket write after an image. */
const IMAGE_OPTIONS = /^\{(?::|width=|height=)[^{}\n]{0,100}\}/;
/** The parser takes quadratic time over quotes within quotes. */
const DEEP_QUOTE = /(?:> *){20,}/g;

const blank = (text: string): string => ' '.repeat(text.length);

export function attributeOf(tag: string, name: string): string {
  const [, ...values] =
    new RegExp(`\\s${name}\\s*=\\s*(?:"([^"]*)"|'([^']*)'|([^\\s>]+))`, 'i').exec(tag) ?? [];
  return values.join('').replaceAll('&amp;', '&');
}

function descendantsOf(root: Nodes): Nodes[] {
  const nodes = [root];
  for (const node of nodes) if ('children' in node) for (const child of node.children) nodes.push(child);
  return nodes;
}

/** All nodes of a text that anyone may have written, with their places in it. */
export function nodesOf(markdown: string): Nodes[] {
  return descendantsOf(fromMarkdown(markdown.replace(DEEP_QUOTE, blank)));
}

function bareLinksIn(text: string, offset: number): Mention[] {
  return [...text.matchAll(BARE_LINK)].map(({ 0: link, index }) => ({
    link,
    label: '',
    isEmbedded: false,
    start: offset + index,
    end: offset + index + link.length,
  }));
}

function mentionsInHtml(html: string, offset: number): Mention[] {
  const shown = html.replace(VERBATIM_HTML, blank);
  const tags = [...shown.matchAll(TAG)].map(({ 0: tag, 1: name = '', index }) => {
    const isEmbedded = name.toLowerCase() !== 'a';
    return {
      link: attributeOf(tag, isEmbedded ? 'src' : 'href'),
      label: attributeOf(tag, 'alt'),
      isEmbedded,
      start: offset + index,
      end: offset + index + tag.length,
    };
  });
  return [...tags, ...bareLinksIn(shown.replace(/<[^<>]*>/g, blank), offset)];
}

function mentionsOf(node: Nodes, markdown: string, definitions: Map<string, Definition>): Mention[] {
  const [start = 0, end = 0] = [node.position?.start.offset, node.position?.end.offset];
  const linkOf = (target: { url: string } | { identifier: string }): string =>
    'url' in target ? target.url : (definitions.get(target.identifier)?.url ?? '');

  switch (node.type) {
    case 'image':
    case 'imageReference': {
      const [options = ''] = IMAGE_OPTIONS.exec(markdown.slice(end, end + 120)) ?? [];
      return [
        { link: linkOf(node), label: node.alt ?? '', isEmbedded: true, start, end: end + options.length },
      ];
    }
    case 'link':
    case 'linkReference': {
      const label = descendantsOf(node)
        .flatMap((part) => (part.type === 'text' || part.type === 'inlineCode' ? part : []))
        .sort((a, b) => (a.position?.start.offset ?? 0) - (b.position?.start.offset ?? 0))
        .map(({ value }) => value)
        .join('');
      return [
        { link: linkOf(node), label: label === linkOf(node) ? '' : label, isEmbedded: false, start, end },
      ];
    }
    case 'html':
      return mentionsInHtml(markdown.slice(start, end), start);
    case 'text':
      return bareLinksIn(markdown.slice(start, end), start);
    default:
      return [];
  }
}

/** In the order of the text, and none from code or HTML comments. One may lie within another. */
export function findMentions(markdown: string): Mention[] {
  if (!HAS_LINK.test(markdown)) return [];
  const nodes = nodesOf(markdown);
  const definitions = new Map(
    nodes.flatMap((node) => (node.type === 'definition' ? [[node.identifier, node] as const] : [])).reverse(),
  );
  const labels = new Set<Nodes>(nodes.flatMap((node) => (node.type === 'link' ? node.children : [])));
  return nodes
    .filter((node) => node.type !== 'text' || !labels.has(node))
    .flatMap((node) => mentionsOf(node, markdown, definitions))
    .filter(({ link }) => link)
    .sort((a, b) => a.start - b.start || b.end - a.end);
}
