import { extname } from 'node:path';
import { Language, type Node, Parser } from 'web-tree-sitter';
import { builtFile } from '../system/installation.ts';

const MAX_FILE_LENGTH = 1024 * 1024;
/** Error recovery can be very slow on a file whose content does not match its extension. */
const PARSE_TIMEOUT_MS = 5_000;

const EXTENSIONS: Record<string, string[]> = {
  typescript: ['.ts', '.mts', '.cts'],
  tsx: ['.tsx'],
  javascript: ['.js', '.mjs', '.cjs', '.jsx'],
  python: ['.py', '.pyi'],
  java: ['.java'],
  kotlin: ['.kt', '.kts'],
  go: ['.go'],
  rust: ['.rs'],
  c: ['.c'],
  cpp: ['.cc', '.cpp', '.cxx', '.h', '.hh', '.hpp'],
  c_sharp: ['.cs'],
  ruby: ['.rb', '.rake'],
  php: ['.php'],
  json: ['.json'],
};

const languages = new Map<string, Promise<Language>>();
let runtime: Promise<void> | undefined;

const LANGUAGES = new Map(
  Object.entries(EXTENSIONS).flatMap(([language, extensions]) =>
    extensions.map((extension) => [extension, language]),
  ),
);

export function languageOf(path: string): string | undefined {
  return LANGUAGES.get(extname(path).toLowerCase());
}

/** Whether it has a grammar, and is not data. */
export function isParsedCode(path: string): boolean {
  return (languageOf(path) ?? 'json') !== 'json';
}

function loadLanguage(name: string): Promise<Language> {
  runtime ??= Parser.init();
  const language =
    languages.get(name) ??
    runtime.then(() => Language.load(builtFile('grammars', `tree-sitter-${name}.wasm`)));
  languages.set(name, language);
  return language;
}

/** Parses a file and calls `read` on its tree. Undefined if it has no grammar, is over 1 MiB or times out. */
export async function readSyntax<T>(
  path: string,
  text: string,
  read: (root: Node) => T,
): Promise<T | undefined> {
  const name = languageOf(path);
  if (!name || text.length > MAX_FILE_LENGTH) return undefined;

  const language = await loadLanguage(name);
  const parser = new Parser().setLanguage(language);
  const deadline = Date.now() + PARSE_TIMEOUT_MS;
  const tree = parser.parse(text, null, { progressCallback: () => Date.now() > deadline });
  try {
    return tree ? read(tree.rootNode) : undefined;
  } finally {
    // Both live in WebAssembly memory, which is not collected.
    tree?.delete();
    parser.delete();
  }
}
