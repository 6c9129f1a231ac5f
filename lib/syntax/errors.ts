import type { Node } from 'web-tree-sitter';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { languageOf, readSyntax } from './parser.ts';

export interface SyntaxFault {
  line: number;
  message: string;
}

/** JSON files that their readers allow comments and trailing commas in. */
const LOOSE_JSON = /(^|\/)([jt]sconfig[^/]*|\.vscode\/[^/]*|\.?devcontainer)\.json$/;

/**
 * The faults that an edit has added, or nothing if the file cannot be parsed. The grammars flag some
 * sound code too, so faults count only if there are more than before.
 */
export async function findNewSyntaxErrors(
  path: string,
  before: string | undefined,
  after: string | undefined,
): Promise<SyntaxFault[] | undefined> {
  const faults =
    after === undefined || LOOSE_JSON.test(path) ? undefined : await findSyntaxFaults(path, after);
  if (!faults?.length) return faults;

  const old = (await findSyntaxFaults(path, before ?? '')) ?? [];
  if (faults.length <= old.length) return [];
  const fresh = faults.filter(({ message }) => !old.some((fault) => fault.message === message));
  return fresh.length > 0 ? fresh : faults;
}

function findSyntaxFaults(path: string, text: string): Promise<SyntaxFault[] | undefined> {
  return readSyntax(path, text, (root) => {
    const faults: SyntaxFault[] = [];
    const open: Node[] = [root];
    for (let node = open.pop(); node; node = open.pop()) {
      const broken = node.children.filter((child) => child.hasError);
      if (node.isError || (node.hasError && broken.length === 0)) faults.push(describe(node));
      else open.push(...broken.reverse());
    }
    return faults.length === 0 && languageOf(path) === 'python' ? findBadIndentation(root) : faults;
  });
}

function describe(node: Node): SyntaxFault {
  const near = shorten(oneLine(node.text.slice(0, 200)), 60);
  return {
    line: node.startPosition.row + 1,
    message: node.isMissing ? `missing ${node.type}` : `cannot parse: ${near}`,
  };
}

/** Python's grammar lets any indentation pass. The statements of a block must start in one column. */
function findBadIndentation(root: Node): SyntaxFault[] {
  return [root, ...root.descendantsOfType('block')].flatMap((block) => {
    const statements = block.namedChildren.filter(({ isExtra }) => !isExtra);
    const [first] = statements;
    if (!first)
      return block === root
        ? []
        : { line: block.startPosition.row + 1, message: 'expected an indented block' };

    const column = block === root ? 0 : first.startPosition.column;
    const stray = statements.find(
      ({ startPosition: start, previousSibling }) =>
        start.column !== column &&
        previousSibling?.type !== ';' &&
        start.row > (previousSibling?.endPosition.row ?? -1),
    );
    return stray ? { line: stray.startPosition.row + 1, message: 'unexpected indentation' } : [];
  });
}
