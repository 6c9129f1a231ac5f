import type { Code } from '../../contracts/content.ts';
import { actorLabel, type Decision, decisionSchema, type TaskEvent } from '../../contracts/events.ts';
import type { FileDiff, Thread } from '../../contracts/review.ts';
import { shorten } from '../../contracts/wording.ts';
import type { Mirror } from '../git/mirror.ts';
import { followLine, readPatch } from '../git/read-patch.ts';
import { Snapshot } from '../git/snapshot.ts';
import type { Store } from '../store/store.ts';
import { tryRestoreChange } from './changes.ts';
import { patchBetween, readShown } from './compare.ts';

const QUOTED_CHARACTERS = 300;

type ReviewDecision = Omit<TaskEvent, 'data'> & { data: Decision };

export async function listDecisions(store: Store, taskId: string): Promise<ReviewDecision[]> {
  const events = await store.timeline.list(taskId, { types: ['approved', 'revised'] });
  return events.map((event) => ({ ...event, data: decisionSchema.parse(event.data) }));
}

/** The reviewers' comments, oldest first, each placed in one code revision: by default the newest. */
export async function listThreads(
  store: Store,
  mirror: Mirror,
  taskId: string,
  revision = Number.POSITIVE_INFINITY,
): Promise<Thread[]> {
  const decisions = await listDecisions(store, taskId);
  if (decisions.every(({ data }) => data.comments.length === 0)) return [];

  const codes = await store.revisions.all(taskId, 'code');
  const target = codes.get(newestUpTo(codes, revision) ?? 0);
  const threads = collect(decisions, codes).filter((thread) => (thread.revision ?? 0) <= revision);

  for (const [number, code] of codes) {
    const own = threads.filter((thread) => thread.revision === number);
    if (target && own.length > 0) await carry(store, mirror, own, code, target);
    if (number <= revision) addAnswers(threads, number, code);
  }
  return threads;
}

function newestUpTo(codes: Map<number, Code>, revision: number): number | null {
  return [...codes.keys()].findLast((number) => number <= revision) ?? null;
}

/** A comment that is sent again under its id keeps its place, and takes the new text and state. */
function collect(decisions: ReviewDecision[], codes: Map<number, Code>): Thread[] {
  const threads = new Map<string, Thread>();
  for (const decision of decisions) {
    for (const [index, comment] of decision.data.comments.entries()) {
      const { id = `${decision.id}.${index + 1}`, path, line = null, side, text, resolved } = comment;
      const revision = newestUpTo(codes, Math.min(comment.revision ?? Infinity, decision.data.revision));
      const origin = { author: actorLabel(decision), createdAt: decision.at, revision };
      const first = threads.get(id) ?? { id, path, line, side, ...origin, quote: null, answers: [] };
      threads.set(id, { ...first, text, resolved, event: decision.id });
    }
  }
  return [...threads.values()];
}

/** Quotes each comment's line, and follows it from the code that it was made on into the target. */
async function carry(
  store: Store,
  mirror: Mirror,
  threads: Thread[],
  source: Code,
  target: Code,
): Promise<void> {
  for (const code of new Set([source, target]))
    if (!(await tryRestoreChange(store, mirror, code))) return carryByPatch(store, threads, source, target);

  const sides = {
    old: await Snapshot.of(mirror, source.base),
    new: await Snapshot.of(mirror, source.tree),
  };
  const diffs =
    source.tree === target.tree ? [] : readPatch(await patchBetween(store, mirror, source, target));

  for (const thread of threads) {
    const { path, line, side } = thread;
    const diff = diffs.find((file) => (file.from ?? file.path) === path);
    thread.path = diff?.path ?? path;
    if (line === null) continue;

    const formerPath = side === 'old' ? source.files.find((file) => file.path === path)?.from : undefined;
    const quote = (await readShown(sides[side], formerPath ?? path))?.split('\n')[line - 1];
    thread.quote = quote === undefined ? null : shorten(quote, QUOTED_CHARACTERS);
    if (side === 'new') thread.line = lineAfter(diff, line);
    else if (source.base !== target.base) thread.line = null;
  }
}

/** With a base gone, lines cannot be followed. The stored patch still gives the quotes of those that it shows. */
async function carryByPatch(store: Store, threads: Thread[], source: Code, target: Code): Promise<void> {
  const diffs = readPatch(await store.blobs.get(source.patch));
  for (const thread of threads) {
    const { path, line, side } = thread;
    if (line === null) continue;

    for (const hunk of diffs.find((file) => file.path === path)?.hunks ?? []) {
      const [start, ownMark] = side === 'old' ? [hunk.oldStart, '-'] : [hunk.newStart, '+'];
      const quote = hunk.lines.filter(([mark]) => mark === ' ' || mark === ownMark)[line - start];
      if (quote !== undefined) thread.quote = shorten(quote.slice(1), QUOTED_CHARACTERS);
    }
    if (source.tree !== target.tree || source.base !== target.base) thread.line = null;
  }
}

function lineAfter(diff: FileDiff | undefined, line: number): number | null {
  return diff?.binary ? null : followLine(diff?.hunks ?? [], line);
}

function addAnswers(threads: Thread[], revision: number, { answers }: Code): void {
  for (const { comment, text } of answers) {
    const given = threads.find(({ id }) => id === comment)?.answers;
    // Running the checks again makes a revision of the same change, with the same answers.
    if (given && given.at(-1)?.text !== text) given.push({ revision, text });
  }
}
