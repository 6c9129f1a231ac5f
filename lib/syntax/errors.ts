import type { Node } from 'web-tree-sitter';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { readSyntax } from './parser.ts';

export interface SyntaxFault {
  line: number;
  message: string;
}

export function findSyntaxFaults(path: string, text: string): Promise<SyntaxFault[] | undefined> {
  return readSyntax(path, text, (root) => {
    const faults: SyntaxFault[] = [];
    const open: Node[] = [root];
    for (let node = open.pop(); node; node = open.pop()) {
      const broken = node.children.filter((child) => child.hasError);
      if (node.isError || (node.hasError && broken.length === 0)) faults.push(describe(node));
      else open.push(...broken.reverse());
    }
    return faults;
  });
}

function describe(node: Node): SyntaxFault {
  const near = shorten(oneLine(node.text.slice(0, 200)), 60);
  return {
    line: node.startPosition.row + 1,
    message: node.isMissing ? `missing ${node.type}` : `cannot parse: ${near}`,
  };
}
