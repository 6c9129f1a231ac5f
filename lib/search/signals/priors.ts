import type { Corpus } from '../index/corpus.ts';
import type { FileKind } from '../kinds.ts';
import type { Query } from '../query.ts';
import type { Scores } from './scores.ts';

/** Words by which a title says that it is about another kind of file than source. */
const CUES: Partial<Record<FileKind, RegExp>> = {
  test: /\b(tests?|flaky|specs?|coverage)\b/i,
  example: /\b(examples?|demos?|tutorials?|benchmarks?|samples?)\b/i,
  markup: /\b(css|styles?|templates?|html|sql|colou?rs?|layout|margin|padding)\b/i,
  doc: /\b(docs?|document\w*|readme|typos?|guide|changelog|release notes?|translations?)\b/i,
  config:
    /\b(ci|config\w*|build|dependenc\w+|bump|upgrade|workflows?|docker\w*|packag\w+|release|version|pin)\b/i,
};

/** Files that share many words with any issue, but are seldom edited for one unless its title speaks of them. */
const BYSTANDERS = [
  {
    path: /(^|\/)(locales?|langs?|i18n|l10n|translations?)\//,
    cue: /\b(locali?[esz]\w*|langs?|languages?|i18n|l10n|translat\w+)\b/i,
  },
  { path: /migrat(e|ions?)\/(.*\/)?\D{0,2}\d/, cue: /\bmigrat/i },
];

/** What is known of a file before any of the words are looked for in it. */
export function priorSignals(corpus: Corpus, { title }: Query): Record<string, Scores> {
  const each = (score: (file: Corpus['files'][number]) => number | boolean): Scores =>
    new Float32Array(corpus.files.map((file) => Number(score(file))));
  const cued = new Set(Object.entries(CUES).flatMap(([kind, cue]) => (cue.test(title) ? [kind] : [])));
  const bystanders = BYSTANDERS.filter(({ cue }) => !cue.test(title));
  return {
    codeShare: each(({ codeShare }) => codeShare),
    longestFunction: each(({ longestFunction }) => Math.log1p(longestFunction) / 5),
    hasFunctions: each(({ document }) => document.names.length > 0),
    isTest: each(({ kind }) => kind === 'test'),
    isExample: each(({ kind }) => kind === 'example'),
    isMarkup: each(({ kind }) => kind === 'markup'),
    isDoc: each(({ kind }) => kind === 'doc'),
    isConfig: each(({ kind }) => kind === 'config'),
    isForeign: each(({ kind }) => kind === 'foreign'),
    isBystander: each((file) => bystanders.some(({ path }) => path.test(file.path))),
    kindInTitle: each(({ kind }) => cued.has(kind)),
  };
}
