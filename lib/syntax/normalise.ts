import type { Node } from 'web-tree-sitter';
import { readSyntax } from './parser.ts';

const QUOTED = /string|char|template|heredoc|regex|jsx_text/;

/** A canonical form that ignores layout, comments, quote style and optional punctuation. */
export async function normalise(path: string, text: string): Promise<string> {
  const tokens = await readSyntax(path, text, (root) => {
    const found: string[] = [];
    const open: (Node | string)[] = [root];
    for (let node = open.pop(); node !== undefined; node = open.pop()) {
      if (typeof node === 'string') found.push(node);
      else if (node.type.includes('comment') || [';', ','].includes(node.type)) continue;
      else if (QUOTED.test(node.type)) found.push(node.text.replace(/^(\w*)'(.*)'$/s, '$1"$2"'));
      else if (node.childCount === 0) found.push(node.text);
      // Keep the nesting, which is the only trace of Python's indentation.
      else open.push('\0)', ...node.children.toReversed(), `\0${node.type}(`);
    }
    return found.join('\0');
  });
  return tokens ?? text.replace(/\s+$/gm, '');
}
