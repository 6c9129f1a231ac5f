import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { codeBlock, inlineText } from '../../contracts/markdown.ts';

/** Escapes untrusted Markdown as `inlineText` does, but keeps its lines, lists, code blocks and bold text. */
export function blockText(markdown: string): string {
  const source = markdown.replace(/\r\n?/g, '\n');
  const sourceOf = ({ position }: Nodes): string =>
    source.slice(position?.start.offset, position?.end.offset);
  const literal = (text: string): string =>
    text.replace(/\S(.*\S)?/g, (line) => inlineText(line)).replace(/[ \t]*\n\s*/g, '  \n');

  function paragraph(children: Nodes[]): string {
    let [text, plain] = ['', ''];
    for (const child of children) {
      const written = child.type === 'break' ? '\n' : sourceOf(child);
      // `__init__` is a name, not bold text.
      if (child.type === 'strong' && written.startsWith('**'))
        [text, plain] = [`${text}${literal(plain)}**${literal(written.slice(2, -2))}**`, ''];
      else plain += written;
    }
    return text + literal(plain);
  }

  function block(node: Nodes): string {
    switch (node.type) {
      case 'root':
      case 'listItem':
        return node.children.map(block).join('\n\n');
      case 'code':
        return codeBlock(node.value, /^[\w+#-]*/.exec(node.lang ?? '')?.[0]);
      case 'list':
        return node.children
          .map((item, index) => {
            const bullet = node.ordered ? `${(node.start ?? 1) + index}. ` : '- ';
            return bullet + block(item).replace(/\n(?=.)/g, `\n${' '.repeat(bullet.length)}`);
          })
          .join('\n');
      case 'heading':
        return `**${inlineText(node.children.map(sourceOf).join(''))}**`;
      case 'paragraph':
        return paragraph(node.children);
      default:
        return literal(sourceOf(node));
    }
  }
  return block(fromMarkdown(source));
}
