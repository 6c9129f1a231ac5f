import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { visibleLines } from './text.ts';

function ExternalLink({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href || !/^(https?|mailto):/i.test(href)) return children;
  return (
    <a href={href} target="_blank" rel="noreferrer" title={href}>
      {children}
    </a>
  );
}

/** Renders headings as paragraphs, so that they cannot be mistaken for the page's own. */
function Heading({ children }: { children?: ReactNode }): ReactNode {
  return <p className="heading">{children}</p>;
}

interface MarkdownNode {
  type: string;
  value?: string;
  title?: string | null;
  children?: MarkdownNode[];
  position?: { start: { offset?: number }; end: { offset?: number } };
}

/** `__init__.py`, `a*b*c` and globs are code that was written without backticks, not emphasis. */
function keepIdentifiers() {
  return function visit(node: MarkdownNode, file: { value: unknown }): void {
    const source = String(file.value);
    const { start, end } = node.position ?? {};
    const [from = 0, to = 0] = [start?.offset, end?.offset];
    const isInWord =
      /[\w/]/.test(source.charAt(from - 1) + source.charAt(to)) ||
      /^_\w+_$|^\*+[/.]/.test(source.slice(from, to));
    if (['strong', 'emphasis'].includes(node.type) && isInWord) {
      Object.assign(node, { type: 'text', value: source.slice(from, to), children: undefined });
    }
    for (const child of node.children ?? []) visit(child, file);
  };
}

/** Markdown shows neither a link's definition nor its title, and people approve this text. */
function showDefinitions() {
  return function visit(node: MarkdownNode, file: { value: unknown }): void {
    node.children &&= node.children.flatMap((child) => {
      visit(child, file);
      const { start, end } = child.position ?? {};
      const source = { type: 'text', value: String(file.value).slice(start?.offset, end?.offset) };
      if (child.type === 'definition') return [child, { type: 'paragraph', children: [source] }];
      if (child.type === 'footnoteDefinition') return { type: 'paragraph', children: [source] };
      if (child.type === 'footnoteReference') return source;
      return child.title ? [child, { type: 'text', value: ` (${child.title})` }] : child;
    });
  };
}

const COMPONENTS: Components = {
  a: ExternalLink,
  // Loading an image would allow tracking, and could leak data through its URL.
  img: ({ src, alt }) => <ExternalLink href={src}>[image{alt ? `: ${alt}` : ''}]</ExternalLink>,
  input: ({ checked }) => (checked ? '☑' : '☐'),
  ...Object.fromEntries(['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((name) => [name, Heading])),
};

/** HTML in the text is shown as text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm, keepIdentifiers, showDefinitions]} components={COMPONENTS}>
        {visibleLines(text)}
      </ReactMarkdown>
    </div>
  );
});
