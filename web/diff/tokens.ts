import { type HunkData, type HunkTokens, tokenize } from 'react-diff-view';
import { refractor } from 'refractor';
import jsx from 'refractor/jsx';
import toml from 'refractor/toml';
import tsx from 'refractor/tsx';
import { markWords } from './words.ts';

/** Longer lines are probably generated, and slow to highlight. */
const MAX_HIGHLIGHTED_LINE = 1_000;

for (const language of [jsx, tsx, toml]) refractor.register(language);
refractor.alias({
  cpp: ['h', 'hh', 'hpp', 'cc', 'cxx'],
  jsx: ['mjs', 'cjs'],
  rust: 'rs',
  typescript: ['mts', 'cts'],
});

// react-diff-view expects an array of nodes, but refractor returns the root node.
const highlighter = {
  highlight: (text: string, language: string) => refractor.highlight(text, language).children,
};

/** Syntax colours, and the words that changed within a line. */
export function tokensOf(path: string, hunks: HunkData[]): HunkTokens | undefined {
  if (hunks.some(({ changes }) => changes.some(({ content }) => content.length > MAX_HIGHLIGHTED_LINE)))
    return undefined;

  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? '';
  const enhancers = [markWords(hunks)];
  if (!refractor.listLanguages().includes(language)) return tokenize(hunks, { enhancers });
  return tokenize(hunks, { enhancers, highlight: true, language, refractor: highlighter as never });
}
