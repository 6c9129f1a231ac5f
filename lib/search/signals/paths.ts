import type { Corpus } from '../index/corpus.ts';
import type { Frame, Query } from '../query.ts';
import { add, noScores, raise, type Scores } from './scores.ts';

const MODULE_FILES = [
  '.py',
  '/__init__.py',
  '.java',
  '.kt',
  '.rs',
  '/mod.rs',
  '.js',
  '/index.js',
  '.ts',
  '/index.ts',
  '.tsx',
  '.rb',
  '.php',
  '.cs',
];
const MOST_NAMESAKES = 8;

/** The files that a path may mean: those that share the longest end with it. */
export function resolvePath({ files, byFileName }: Corpus, text: string, leastShared = 1): number[] {
  const parts = text
    .split(/[/\\]/)
    .filter((part) => part !== '' && part !== '.')
    .reverse();
  const scored = (byFileName.get(parts[0] ?? '') ?? []).map((index) => {
    const own = (files[index]?.path ?? '').split('/').reverse();
    const differs = own.findIndex((part, depth) => part !== parts[depth]);
    const shared = differs < 0 ? own.length : differs;
    // `lib/python3/json/utils.py` is not our `src/utils.py`, but `utils.py` alone may be.
    const fits = shared >= leastShared && (shared > 1 || parts.length === 1 || differs < 0);
    return { index, score: fits ? shared + (differs < 0 ? 0.5 : 0) : 0 };
  });
  const best = scored.reduce((most, { score }) => Math.max(most, score), 0);
  const found = scored.filter(({ score }) => score > 0 && score === best).map(({ index }) => index);
  return found.length > MOST_NAMESAKES ? [] : found;
}

/** `app.dates.parse` means `app/dates.py`: the longest start of it that is a file. */
function resolveModule(corpus: Corpus, text: string): number[] {
  const parts = text
    .split(/[./]|::/)
    .filter(Boolean)
    .slice(-12);
  for (let length = parts.length; length > 1; length--) {
    const stem = parts.slice(0, length).join('/');
    const found = MODULE_FILES.flatMap((ending) =>
      resolvePath(corpus, stem + ending, ending.startsWith('/') ? 3 : 2),
    );
    if (found.length > 0) return found;
  }
  return [];
}

export interface PathEvidence {
  /** The innermost frame that lies in each file. */
  frames: Map<number, Frame>;
  /** Files that the title or a sentence names, and that no other file could be meant by. */
  pointedAt: Map<number, 'title' | 'issue'>;
}

/** Files that the issue names by their path, as a module, or in a stack trace. */
export function pathSignals(
  corpus: Corpus,
  query: Query,
): { signals: Record<string, Scores>; evidence: PathEvidence } {
  const [pathInProse, pathInCode, moduleInProse, moduleInCode, frameDepth, inFrames] = Array.from(
    { length: 6 },
    () => noScores(corpus),
  ) as [Scores, Scores, Scores, Scores, Scores, Scores];
  const evidence: PathEvidence = { frames: new Map(), pointedAt: new Map() };

  for (const { text, field, isInSentence } of query.mentions) {
    const paths = resolvePath(corpus, text).concat(
      /^[A-Z]+$/.test(text) ? ['.md', '.rst'].flatMap((ending) => resolvePath(corpus, text + ending)) : [],
    );
    const found = paths.length > 0 ? paths : resolveModule(corpus, text);
    const [inProse, inCode] = paths.length > 0 ? [pathInProse, pathInCode] : [moduleInProse, moduleInCode];
    for (const index of found) raise(field === 'all' ? inCode : inProse, index, 1 / found.length);

    const [only] = paths;
    if (only !== undefined && paths.length === 1 && isInSentence && !evidence.pointedAt.has(only))
      evidence.pointedAt.set(only, field === 'title' ? 'title' : 'issue');
  }

  let depth = 0;
  for (const frame of query.frames) {
    const found = resolvePath(corpus, frame.path).filter((index) => !evidence.frames.has(index));
    if (found.some((index) => corpus.files[index]?.kind === 'source')) depth += 1;
    for (const index of found) {
      evidence.frames.set(index, frame);
      add(frameDepth, index, 1 / Math.max(1, depth) / found.length);
      add(inFrames, index, 1 / found.length);
    }
  }
  return {
    signals: { pathInProse, pathInCode, moduleInProse, moduleInCode, frameDepth, inFrames },
    evidence,
  };
}
