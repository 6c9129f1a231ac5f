import { type HunkData, type HunkTokens, markEdits, tokenize } from 'react-diff-view';
import { refractor } from 'refractor';
import jsx from 'refractor/jsx';
import toml from 'refractor/toml';
import tsx from 'refractor/tsx';

/** Past these, colouring would hold the page up. */
const LONGEST_COLOURED_LINE = 1_000;
const MOST_COMPARED_CHARACTERS = 20_000;

for (const language of [jsx, tsx, toml]) refractor.register(language);
refractor.alias({
  cpp: ['h', 'hh', 'hpp', 'cc', 'cxx'],
  jsx: ['mjs', 'cjs'],
  rust: 'rs',
  typescript: ['mts', 'cts'],
});

// The diff view wants the nodes, where refractor gives their root.
const highlighter = {
  highlight: (text: string, language: string) => refractor.highlight(text, language).children,
};

function isWorthComparing({ changes }: HunkData): boolean {
  return (
    changes.reduce((sum, { type, content }) => sum + (type === 'normal' ? 0 : content.length), 0) <
    MOST_COMPARED_CHARACTERS
  );
}

/** Syntax colours, and the words that changed within a line. */
export function tokensOf(path: string, hunks: HunkData[]): HunkTokens | undefined {
  if (hunks.some(({ changes }) => changes.some(({ content }) => content.length > LONGEST_COLOURED_LINE)))
    return undefined;

  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? '';
  const enhancers = [markEdits(hunks.filter(isWorthComparing))];
  if (!refractor.listLanguages().includes(language)) return tokenize(hunks, { enhancers });
  return tokenize(hunks, { enhancers, highlight: true, language, refractor: highlighter as never });
}
