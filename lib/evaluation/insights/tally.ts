import { setImmediate as yieldToRequests } from 'node:timers/promises';
import type { Revision } from '../../../contracts/content.ts';
import type { EventType, TaskEvent } from '../../../contracts/events.ts';
import type { Phase } from '../../../contracts/insights.ts';
import { isAnswered } from '../../../contracts/survey.ts';
import { type Blocked, type Gate, isQuestion } from '../../../contracts/task.ts';
import { repoIdentity } from '../../config/repositories.ts';
import type { Store } from '../../store/store.ts';
import { addCounts, type Counts, type Tally } from '../../store/tallies.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import { countFunnel } from './funnel.ts';

/** Shares and money are counted in millionths. */
export const MILLION = 1_000_000;
/** Raise it when old timelines come to be counted differently. */
const FORMAT = 2;
const NO_MODEL = '(none)';
const AT_A_TIME = 200;

/** The phase that each kind of event begins. */
const PHASE_AFTER: Partial<Record<EventType, Phase | null>> = {
  created: 'working',
  'review-requested': 'review',
  // Only the steps into the queue and out of it are read.
  step: 'working',
  approved: 'working',
  revised: 'working',
  edited: 'working',
  blocked: 'blocked',
  resumed: 'working',
  pushed: 'pullRequest',
  'pull-request-opened': 'pullRequest',
  done: null,
};
const EDITED_STAGE: Record<string, Gate> = { files: 'files', plan: 'plan', patch: 'code', candidate: 'code' };

/** Brings the sums up to date with the timelines. */
export async function refreshTallies(store: Store, signal?: AbortSignal): Promise<void> {
  await store.tallies.adoptFormat(FORMAT);
  while (!signal?.aborted) {
    const due = await store.tallies.listDue(AT_A_TIME);
    for (const id of due) {
      const task = await store.tasks.get(id);
      await store.tallies.save(id, task.updatedAt, await tallyOf(store, task));
      // SQLite never gives other requests a turn by itself.
      await yieldToRequests();
    }
    if (due.length < AT_A_TIME) return;
  }
}

/** A trial, a task that no person reviews, or one with a mistyped repository says nothing of what people accept. */
async function tallyOf(store: Store, task: TaskRecord): Promise<Tally | undefined> {
  const { id, setup, progress } = task;
  if (setup.evaluation || setup.review.length === 0 || !progress.base) return undefined;

  const listed = await store.timeline.list(id, {
    types: ['revision', ...(Object.keys(PHASE_AFTER) as EventType[])],
  });
  const events = listed.filter(({ type, data }) => type !== 'step' || data.isQueued !== undefined);
  const state = progress.outcome ?? (isQuestion(progress.blocked) ? 'review' : progress.status);
  const counts: Counts = { tasks: 1, [`stop.${progress.stage}.${state}`]: 1 };
  addCounts(counts, countFunnel(task, events));
  addCounts(counts, countTime(events));
  for (const gate of setup.review) addCounts(counts, await countGate(store, task, gate, events));

  if (setup.review.includes('code')) {
    const { tokens, cost } = await store.ledger.usageOf(id);
    addCounts(counts, { tokens, cost: Math.round((cost ?? 0) * MILLION), priced: Number(cost !== null) });
  }
  for (const survey of [...(await store.surveys.ofTask(id)).values()].filter(isAnswered)) {
    const ratings = Object.entries(survey.ratings).map(([statement, rating]) => [
      `rating.${statement}.${rating}`,
      1,
    ]);
    addCounts(counts, { responses: 1, ...Object.fromEntries(ratings) });
  }

  return {
    day: task.createdAt.slice(0, 10),
    repo: repoIdentity(setup.repo),
    model: (await store.ledger.lastModelOf(id)) ?? progress.model ?? NO_MODEL,
    strategy: setup.strategy,
    counts: Object.fromEntries(Object.entries(counts).filter(([, value]) => value !== 0)),
  };
}

function countTime(events: TaskEvent[]): Counts {
  const marks = events.filter(
    ({ type, data }) => type !== 'revision' && (type !== 'pushed' || data.isFurther),
  );
  const counts: Counts = {};
  let previous: Phase | null | undefined;
  for (const [index, { type, at, data }] of marks.entries()) {
    if (data.isQueued) continue;
    const phase = type === 'blocked' && isQuestion(data as Blocked) ? 'review' : PHASE_AFTER[type];
    const next = marks[index + 1];
    if (phase && next)
      addCounts(counts, {
        [`ms.${phase}`]: Math.max(0, Date.parse(next.at) - Date.parse(at)),
        [`periods.${phase}`]: Number(phase !== previous),
      });
    previous = phase;
  }
  return counts;
}

/** Up to the gate's first approval. What follows that is review of the pull request, or of a later stage. */
async function countGate(
  store: Store,
  { id: taskId, progress }: TaskRecord,
  gate: Gate,
  events: TaskEvent[],
): Promise<Counts> {
  const own = events.filter(({ data }) => (data.stage ?? EDITED_STAGE[String(data.field)]) === gate);
  const shown = own.find(({ type }) => type === 'review-requested');
  if (!shown) return {};
  const approval = own.find(({ type }) => type === 'approved');
  const did = (wanted: EventType): number =>
    Number(own.some(({ type, id }) => type === wanted && id < (approval?.id ?? Number.POSITIVE_INFINITY)));

  const isUnchanged = approval?.data.revision === shown.data.revision;
  const partsAt = async ({ data }: TaskEvent) =>
    partsOf(store, await store.revisions.find(taskId, Number(data.revision), {}));
  const difference = approval && !isUnchanged ? distance(await partsAt(shown), await partsAt(approval)) : 0;
  return {
    [`${gate}.reviewed`]: 1,
    [`${gate}.approved`]: Number(!!approval),
    [`${gate}.${progress.outcome ? 'dropped' : 'open'}`]: Number(!approval),
    [`${gate}.unchanged`]: Number(isUnchanged),
    [`${gate}.revised`]: did('revised'),
    [`${gate}.edited`]: did('edited'),
    [`${gate}.difference`]: Math.round(difference * MILLION),
  };
}

async function partsOf(store: Store, revision: Revision | undefined): Promise<Set<string>> {
  if (revision?.kind === 'files') return new Set(revision.files.map(({ path }) => path));
  if (revision?.kind === 'plan') {
    const { steps, answer } = revision.plan;
    return new Set(
      answer?.match(/.+/g) ??
        steps.map(({ action, path, to, containing, change }) =>
          [action, path, to, containing, change].join(),
        ),
    );
  }
  if (revision?.kind !== 'code') return new Set();
  return new Set((await store.blobs.getText(revision.code.patch)).match(/^(?!--- |\+\+\+ )[-+].*/gm));
}

/** The share of all parts that only one side has. */
function distance(before: Set<string>, after: Set<string>): number {
  const all = new Set([...before, ...after]).size;
  return all === 0 ? 0 : (2 * all - before.size - after.size) / all;
}
