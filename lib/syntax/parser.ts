import { extname } from 'node:path';
import { Language, type Node, Parser } from 'web-tree-sitter';
import { builtFile } from '../system/installation.ts';

const LARGEST_PARSED_FILE = 1024 * 1024;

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

export function languageOf(path: string): string | undefined {
  const extension = extname(path).toLowerCase();
  return Object.keys(EXTENSIONS).find((language) => EXTENSIONS[language]?.includes(extension));
}

function loadLanguage(name: string): Promise<Language> {
  runtime ??= Parser.init();
  const language =
    languages.get(name) ??
    runtime.then(() => Language.load(builtFile('grammars', `tree-sitter-${name}.wasm`)));
  languages.set(name, language);
  return language;
}

/** Parses a file and reads from its tree. Gives nothing for a file with no grammar, or one over 1 MiB. */
export async function readSyntax<T>(
  path: string,
  text: string,
  read: (root: Node) => T,
): Promise<T | undefined> {
  const name = languageOf(path);
  if (!name || text.length > LARGEST_PARSED_FILE) return undefined;

  const language = await loadLanguage(name);
  const parser = new Parser().setLanguage(language);
  const tree = parser.parse(text);
  try {
    return tree ? read(tree.rootNode) : undefined;
  } finally {
    // Both live in WebAssembly memory, which is not collected.
    tree?.delete();
    parser.delete();
  }
}
