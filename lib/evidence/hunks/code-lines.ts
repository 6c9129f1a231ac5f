import type { Node } from 'web-tree-sitter';
import { readSyntax } from '../../syntax/parser.ts';

const QUOTED = /string|char|template|heredoc|regex|jsx_text/;
const TYPES = ['interface_declaration', 'type_alias_declaration', 'type_annotation'];
const RUST_TEST = /^#\[(cfg\(test\)|(\w+::)?test\b)/;

/** For languages with no parser here. Only whole lines count, since a string may hold the same signs. */
const COMMENTS: [files: RegExp, comment: RegExp][] = [
  [
    /\.(\w*sh|ya?ml|toml|ini|cfg|conf|properties|p[lm]|r|exs?|jl|nim|cr|tf|mk|cmake|ps1|awk|pyx|pxd)$|(^|\/)[^./]+$/i,
    /^[ \t]*#(?!!).*/gm,
  ],
  [
    /\.(swift|scala|groovy|dart|zig|mm?|cu|sol|fs|s?css|less|proto|vue|svelte|astro)$/i,
    /^[ \t]*(\/\/.*|\/\*[\s\S]*?\*\/)/gm,
  ],
  [/\.(lua|sql|hs|elm)$/i, /^[ \t]*--.*/gm],
  [/\.(clj[sc]?|el|lisp|scm)$/i, /^[ \t]*;.*/gm],
  [/\.(erl|hrl)$/i, /^[ \t]*%.*/gm],
  [/\.(html?|xml)$/i, /^[ \t]*<!--[\s\S]*?-->/gm],
];

/** Lines from `start`, counted from 0, up to but not including `end`. */
export interface Span {
  start: number;
  end: number;
}

/** For each span, the tokens that can bear on what the program does. With no parser, a line is one token. */
export async function codeIn(path: string, text: string, spans: Span[]): Promise<string[][]> {
  const parsed = await readSyntax(path, text, (root) => spans.map((span) => tokensIn(root, span, path)));
  if (parsed) return parsed;

  const [, comment] = COMMENTS.find(([files]) => files.test(path)) ?? [];
  const lines = (comment ? text.replace(comment, (found) => found.replace(/[^\n]/g, '')) : text).split('\n');
  return spans.map(({ start, end }) =>
    lines
      .slice(start, end)
      .map((line) => line.trimEnd())
      .filter(Boolean),
  );
}

function tokensIn(root: Node, { start, end }: Span, path: string): string[] {
  const isPython = /\.pyi?$/.test(path);
  const tokens: string[] = [];
  const open = start < end ? [root] : [];
  for (let node = open.pop(); node; node = open.pop()) {
    const { row, column } = node.startPosition;
    if (row >= end || node.endPosition.row < start || isInert(node, isPython)) continue;
    // Indentation says which block a statement is in.
    if (isPython && row >= start && /_(statement|definition|clause)$/.test(node.type))
      tokens.push(`\t${column}`);

    if (node.childCount > 0 && !QUOTED.test(node.type)) open.push(...node.children.toReversed());
    else if (QUOTED.test(node.type))
      tokens.push(...node.text.split(/\r?\n/).slice(Math.max(0, start - row), end - row));
    else
      tokens.push(
        ...node.text
          .split('\n')
          .slice(Math.max(0, start - row), end - row)
          .map((line) => line.trim())
          .filter(Boolean),
      );
  }
  return tokens;
}

/** Comments, docstrings, TypeScript's types, and the tests that Rust keeps beside the code. */
function isInert(node: Node, isPython: boolean): boolean {
  const { type } = node;
  if (type.includes('comment')) return !node.text.startsWith('//go:');
  if (isPython)
    return type === 'expression_statement' && node.childCount === 1 && node.child(0)?.type === 'string';
  if (type === 'export_statement') return TYPES.includes(node.lastNamedChild?.type ?? '');
  if (type === 'import_statement') return node.text.startsWith('import type ');
  if (TYPES.includes(type)) return true;

  if (!/_item$|^use_declaration$/.test(type)) return false;
  let above = type === 'attribute_item' ? node : node.previousNamedSibling;
  for (; above?.type === 'attribute_item'; above = above.previousNamedSibling)
    if (RUST_TEST.test(above.text)) return true;
  return false;
}
