import type { Corpus } from '../index/corpus.ts';
import type { Frame, Query } from '../query.ts';
import { add, noScores, raise, type Scores } from './scores.ts';

const MOST_NAMESAKES = 8;

/** The files that a path may mean: those that share the longest end with it. */
function resolvePath({ files, byFileName }: Corpus, text: string): number[] {
  const parts = text
    .split(/[/\\]/)
    .filter((part) => part !== '' && part !== '.')
    .reverse();
  const scored = (byFileName.get(parts[0] ?? '') ?? []).map((index) => {
    const own = (files[index]?.path ?? '').split('/').reverse();
    const differs = own.findIndex((part, depth) => part !== parts[depth]);
    const shared = differs < 0 ? own.length : differs;
    // `lib/python3/json/utils.py` is not our `src/utils.py`, but `utils.py` alone may be.
    const fits = shared > 1 || parts.length === 1 || differs < 0;
    return { index, score: fits ? shared + (differs < 0 ? 0.5 : 0) : 0 };
  });
  const best = scored.reduce((most, { score }) => Math.max(most, score), 0);
  const found = scored.filter(({ score }) => score > 0 && score === best).map(({ index }) => index);
  return found.length > MOST_NAMESAKES ? [] : found;
}

export interface PathEvidence {
  /** The innermost frame that lies in each file. */
  frames: Map<number, Frame>;
  /** Files that the title or a sentence names, and that no other file could be meant by. */
  pointedAt: Map<number, 'title' | 'issue'>;
}

/** Files that the issue names by their path, or in a stack trace. */
export function pathSignals(
  corpus: Corpus,
  query: Query,
): { signals: Record<string, Scores>; evidence: PathEvidence } {
  const signals = { pathNamed: noScores(corpus), frameDepth: noScores(corpus) };
  const evidence: PathEvidence = { frames: new Map(), pointedAt: new Map() };

  for (const { text, field, isInSentence } of query.mentions) {
    const endings = /^[A-Z]+$/.test(text) ? ['', '.md', '.rst'] : [''];
    const found = endings.flatMap((ending) => resolvePath(corpus, text + ending));
    // Outside its sentences, an issue names its author's files more often than ours.
    const isMeant = field !== 'all' || text.includes('/blob/');
    for (const index of isMeant ? found : []) raise(signals.pathNamed, index, 1 / found.length);

    const [only, other] = found;
    if (only === undefined || other !== undefined || !isInSentence || evidence.pointedAt.has(only)) continue;
    evidence.pointedAt.set(only, field === 'title' ? 'title' : 'issue');
  }

  let depth = 0;
  for (const frame of query.frames) {
    const found = resolvePath(corpus, frame.path).filter((index) => !evidence.frames.has(index));
    if (found.some((index) => corpus.files[index]?.kind === 'source')) depth += 1;
    for (const index of found) {
      evidence.frames.set(index, frame);
      add(signals.frameDepth, index, 1 / Math.max(1, depth) / found.length);
    }
  }
  return { signals, evidence };
}
