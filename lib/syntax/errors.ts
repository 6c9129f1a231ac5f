import { extname } from 'node:path';
import { parse as parseToml, TomlError } from 'smol-toml';
import type { Node } from 'web-tree-sitter';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { languageOf, readSyntax } from './parser.ts';

export interface ParseError {
  line: number;
  message: string;
}

/** JSON files that may contain comments and trailing commas. */
const LOOSE_JSON = /(^|\/)([jt]sconfig[^/]*|\.vscode\/[^/]*|\.?devcontainer)\.json$/;

/** Data with no grammar of its own. A notebook is often too large for one, and its readers allow no comments. */
const DATA_PARSERS = new Map<string, (text: string) => unknown>([
  ['.ipynb', JSON.parse],
  ['.geojson', JSON.parse],
  ['.jsonld', JSON.parse],
  ['.webmanifest', JSON.parse],
  ['.toml', (text) => parseToml(text, { integersAsBigInt: 'asNeeded' })],
]);

export function hasKnownSyntax(path: string): boolean {
  return !!languageOf(path) || DATA_PARSERS.has(extname(path).toLowerCase());
}

/**
 * The syntax errors that an edit introduced, or undefined if the file cannot be parsed. The grammars reject
 * some valid code, so errors count only if there are more than before.
 */
export async function findNewSyntaxErrors(
  path: string,
  before: string | undefined,
  after: string | undefined,
): Promise<ParseError[] | undefined> {
  const errors =
    after === undefined || LOOSE_JSON.test(path) ? undefined : await findSyntaxErrors(path, after);
  if (!errors?.length) return errors;

  const old = (before === undefined ? [] : await findSyntaxErrors(path, before)) ?? [];
  if (errors.length <= old.length) return [];
  const fresh = errors.filter(({ message }) => !old.some((error) => error.message === message));
  return fresh.length > 0 ? fresh : errors;
}

function findDataErrors(parse: (text: string) => unknown, text: string): ParseError[] {
  try {
    parse(text.replace(/^\uFEFF/, ''));
    return [];
  } catch (error) {
    const [message = ''] = (error as Error).message.split('\n');
    const position = Number(
      /at position (\d+)/.exec(message)?.[1] ?? (/end of JSON/.test(message) ? text.length : 0),
    );
    const line = error instanceof TomlError ? error.line : text.slice(0, position).split('\n').length;
    return [{ line, message: `cannot parse: ${shorten(oneLine(message), 120)}` }];
  }
}

async function findSyntaxErrors(path: string, text: string): Promise<ParseError[] | undefined> {
  const parseData = DATA_PARSERS.get(extname(path).toLowerCase());
  if (parseData) return findDataErrors(parseData, text);
  return readSyntax(path, text, (root) => {
    const errors: ParseError[] = [];
    const open: Node[] = [root];
    for (let node = open.pop(); node; node = open.pop()) {
      const broken = node.children.filter((child) => child.hasError);
      if (node.isError || (node.hasError && broken.length === 0)) errors.push(describe(node));
      else open.push(...broken.reverse());
    }
    return errors.length === 0 && languageOf(path) === 'python' ? findBadIndentation(root) : errors;
  });
}

function describe(node: Node): ParseError {
  const near = shorten(oneLine(node.text.slice(0, 200)), 60);
  return {
    line: node.startPosition.row + 1,
    message: node.isMissing ? `missing ${node.type}` : `cannot parse: ${near}`,
  };
}

/** The Python grammar accepts any indentation, so check that a block's statements start in the same column. */
function findBadIndentation(root: Node): ParseError[] {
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
