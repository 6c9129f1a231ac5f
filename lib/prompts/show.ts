import type { Span } from './excerpt.ts';

/** A file, or some lines of one, that a prompt must show. */
export interface Place {
  path: string;
  span: Span | undefined;
}

const MOST_REQUESTS = 20;

export const SHOW_RULE = `If you need a file or lines that are not shown, do not guess. Answer with nothing but lines \
such as "SHOW: src/zones.py" or "SHOW: src/dates.py 120-180", and you will be asked again with them.`;

/** What one model call passes on to the next. */
export interface Correction {
  /** What the model is told of its last reply. */
  text?: string;
  places?: Place[];
  /** What each round of searches found. */
  rounds?: string[];
}

/** The model has asked to see more before it answers. */
export class WantsMore extends Error {
  readonly more: Correction;

  constructor(reason: string, more: Correction) {
    super(reason);
    this.more = more;
  }
}

export function throwIfAskingToSee(reply: string, exists: (path: string) => boolean): void {
  const requests = [...reply.matchAll(/^[ `]*SHOW: *(\S.*?)(?:[: ]+(?:lines )?(\d+) ?- ?(\d+))?`? *$/gm)];
  const places = requests.slice(0, MOST_REQUESTS).map(([, path = '', from, to]) => ({
    path,
    span: from ? { start: Number(from) - 1, end: Number(to) - 1 } : undefined,
  }));
  if (places.length === 0) return;

  const paths = [...new Set(places.map(({ path }) => path))];
  const missing = paths.filter((path) => !exists(path));
  const rest = missing.length > 0 ? `These do not exist: ${missing.join(', ')}. The rest` : 'It';
  const text = `You asked to see more. ${rest} is now shown above, as far as there is room. Now give your answer.`;
  throw new WantsMore(`it asked to see ${paths.join(', ')}`, { text, places });
}

export function spansByPath(places: Place[]): Map<string, Span[]> {
  const spans = new Map(places.map(({ path }) => [path, [] as Span[]]));
  for (const { path, span } of places) if (span) spans.get(path)?.push(span);
  return spans;
}
