// biome-ignore-all lint/style/noRestrictedImports: the one file that knows of Temporal, and makes activities of plain functions.

import { ApplicationFailure, Context } from '@temporalio/activity';
import { ApplicationFailureCategory } from '@temporalio/common';
import { LRUCache } from 'lru-cache';
import { STEP_KINDS, type StepName } from '../contracts/step-kinds.ts';
import type { Blocked } from '../contracts/task.ts';
import { BLOCKING_FAILURE, taskIdOf } from '../contracts/temporal.ts';
import { oneLine, shorten } from '../contracts/wording.ts';
import { connectionNamed } from '../lib/config/connections.ts';
import { redact } from '../lib/config/secrets.ts';
import type { Settings } from '../lib/config/settings.ts';
import type { ConnectionStep } from '../lib/integrations/tickets/read-ticket.ts';
import { AwayFromLine } from '../lib/model/slots.ts';
import type { Store } from '../lib/store/store.ts';
import { BlockingError, InputError, messageOf, TransientError } from '../lib/system/errors.ts';
import { asStorageError } from '../lib/system/storage-errors.ts';
import { Requeue, WorkClock } from '../lib/system/work-clock.ts';
import type { Step } from './common/step.ts';
import { withTimeLimit } from './common/time-limit.ts';
import { reportRetry } from './common/warnings.ts';

const HEARTBEAT_MS = 1_000;
const LONGEST_RETRY_DELAY_MS = 120_000;
const REQUEUE_DELAY_MS = { shortest: 2_000, longest: 60_000 };

/** By step, what it last waited for on this worker. */
const waits = new LRUCache<string, Requeue>({ max: 10_000 });

export interface Dependencies {
  store: Store;
  /** Called for each activity, so that `resume` goes on with today's settings. */
  readSettings(): Settings;
  /** The last that could be read. A typo in `hula.yml` must not block every task that only waits. */
  latestSettings(): Settings;
  temporalAddress: string;
  hasSearchAttributes: boolean;
}

/** The workflow run that has called an activity. */
interface Run {
  /** Of the task, evaluation or connection. */
  id: string;
  runId: string;
  attempt: number;
}

export type RecordContext = Dependencies & Run;

function currentRun(): Run {
  const { workflowExecution, workflowType, attempt } = Context.current().info;
  if (!workflowExecution) throw new Error('This activity runs only in a workflow.');
  return {
    id: taskIdOf(workflowExecution.workflowId, workflowType),
    runId: workflowExecution.runId,
    attempt,
  };
}

/** A step gains heartbeats, cancellation, a time limit and bounded retries. A background step is not charged to the budget. */
export function asStep<Input, Output>(
  { store, readSettings, latestSettings }: Dependencies,
  work: (step: Step, input: Input) => Promise<Output>,
  { isBackground = false } = {},
): (input: Input) => Promise<Output> {
  return async (input) => {
    const context = Context.current();
    const { activityId, activityType, heartbeatDetails, retryPolicy } = context.info;
    const { id, runId, attempt } = currentRun();
    const requeues = Number(heartbeatDetails) || 0;
    const key = `${runId}:${activityId}`;
    const wait = await findFurtherWait(waits.get(key));
    if (wait) throw requeue(wait, requeues + 1);
    waits.delete(key);

    const heartbeat = setInterval(() => context.heartbeat(requeues), HEARTBEAT_MS);
    // Where Temporal counts the tries, as it does for a step that format 1 scheduled, requeueing would use them up.
    const clock = new WorkClock({ canRequeue: !retryPolicy?.maximumAttempts });
    let isCharged = !isBackground;
    let tries: number | undefined;
    let step: Step | undefined;

    try {
      const task = await store.tasks.get(id);
      tries = task.setup.tries;
      if (attempt - requeues > tries) throw stepLost(activityType);

      const settings = isBackground ? latestSettings() : readSettings();
      step = {
        store,
        settings,
        task,
        clock,
        key,
        signal: context.cancellationSignal,
      };
      const output = await withTimeLimit(step, STEP_KINDS[activityType as StepName], (limited) =>
        work(limited, input),
      );
      if (!isBackground) context.log.info('Step done', { ms: Math.round(clock.milliseconds) });
      return output;
    } catch (thrown) {
      context.cancellationSignal.throwIfAborted();
      const error = asStorageError(thrown) ?? thrown;
      if (error instanceof Requeue) {
        isCharged = false;
        waits.set(key, error);
        clearInterval(heartbeat);
        throw requeue(error, requeues + 1);
      }
      if (step && error instanceof TransientError) {
        // The database may be the cause.
        await reportRetry(step, error).catch(() => {});
      }
      const settings = step?.settings ?? latestSettings();
      throw toFailure(error, settings, attempt - requeues, tries ?? settings.config.tries);
    } finally {
      clearInterval(heartbeat);
      // Losing a few seconds from the budget is better than losing the step's result.
      if (isCharged) await store.ledger.addWork(id, clock.milliseconds).catch(() => {});
    }
  };
}

/** One try at work with a tracker or a forge that belongs to no task. `id` is its workflow's. */
export type OutsideStep = Omit<ConnectionStep, 'connection'> & { id: string };

export async function runOutside<Output>(
  { store, readSettings }: Dependencies,
  work: (step: OutsideStep) => Promise<Output>,
): Promise<Output> {
  const context = Context.current();
  const { id, runId, attempt } = currentRun();
  const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  let settings: Settings | undefined;
  try {
    settings = readSettings();
    const key = `${runId}:${context.info.activityId}`;
    return await work({ store, settings, id, key, signal: context.cancellationSignal });
  } catch (error) {
    throw toFailure(asStorageError(error) ?? error, settings, attempt, Number.POSITIVE_INFINITY);
  } finally {
    clearInterval(heartbeat);
  }
}

/** Gives null if the connection has left the settings. */
export function asConnectionActivity<Input, Output>(
  dependencies: Dependencies,
  work: (step: ConnectionStep, input: Input) => Promise<Output>,
): (name: string, input: Input) => Promise<Output | null> {
  return (name, input) =>
    runOutside(dependencies, async (step) => {
      const connection = connectionNamed(step.settings, name);
      return connection ? work({ ...step, connection }, input) : null;
    });
}

/** A short use of the database, which runs as a local activity. It is retried until it works, unless its input is bad. */
export function asRecord<Input extends unknown[], Output>(
  dependencies: Dependencies,
  work: (context: RecordContext, ...input: Input) => Promise<Output>,
): (...input: Input) => Promise<Output> {
  return (...input) =>
    work({ ...dependencies, ...currentRun() }, ...input).catch((error) => {
      throw error instanceof InputError
        ? ApplicationFailure.nonRetryable(error.message, 'NotStarted')
        : error;
    });
}

function stepLost(name: string): BlockingError {
  const reason = `The step ${name} did not finish: its worker stopped during each try.`;
  return new BlockingError('step-lost', reason, "Check the worker's log, and that it has memory enough.");
}

/** Whether a requeued step need not start yet. If that cannot be told, it starts, and finds out for itself. */
async function findFurtherWait(last: Requeue | undefined): Promise<Requeue | undefined> {
  if (last instanceof AwayFromLine) return last.lookAgain().catch(() => undefined);
  return last?.isStillHeld?.() ? last : undefined;
}

/** Frees the slot. Temporal keeps the step and the count, at no cost to the history, and offers it again later. */
function requeue(wait: Requeue, requeues: number): ApplicationFailure {
  const context = Context.current();
  context.heartbeat(requeues);
  const waited = Date.now() - context.info.scheduledTimestampMs;
  const delay =
    wait instanceof AwayFromLine
      ? wait.delayMs
      : Math.min(Math.max(waited / 2, REQUEUE_DELAY_MS.shortest), REQUEUE_DELAY_MS.longest);
  const nextRetryDelay = Math.round(delay * (0.5 + Math.random() / 2));
  const failure = ApplicationFailure.create({
    message: wait.message,
    type: 'Waiting',
    nextRetryDelay,
    category: ApplicationFailureCategory.BENIGN,
  });
  return Object.assign(failure, { stack: '' });
}

function toFailure(
  error: unknown,
  settings: Settings | undefined,
  attempt: number,
  tries: number,
): ApplicationFailure {
  const clean = (text: string): string => (settings ? redact(text, settings) : text);
  const blocked = toBlocked(error);
  const { code, reason } = blocked;
  const message = shorten(oneLine(clean(reason)), 1_000);
  const isTransient = error instanceof TransientError || code === 'internal';
  if (code === 'internal' && error instanceof Error)
    Context.current().log.error(message, { stack: clean(error.stack ?? '') });

  const asked = error instanceof TransientError ? error.retryAfterMs : undefined;
  const failure = ApplicationFailure.create({
    message,
    type: BLOCKING_FAILURE,
    nonRetryable: !isTransient || attempt >= tries,
    nextRetryDelay: asked ?? Math.min(1_000 * 2 ** (attempt - 1), LONGEST_RETRY_DELAY_MS),
    details: [{ ...blocked, reason: message } satisfies Blocked],
  });
  // The stack of this wrapper would tell a reader of the history nothing.
  return Object.assign(failure, { stack: '' });
}

function toBlocked(error: unknown): Blocked {
  if (error instanceof BlockingError) return error.blocked;
  if (error instanceof InputError)
    return { code: 'settings', reason: error.message, advice: 'Fix the setting.' };
  return { code: 'internal', reason: messageOf(error), advice: "The worker's log has the details." };
}
