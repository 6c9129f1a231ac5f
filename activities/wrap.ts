import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Blocked } from '../contracts/task.ts';
import { BLOCKING_FAILURE, CHILD_ID_SEPARATOR } from '../contracts/temporal.ts';
import { elapsed, oneLine, shorten } from '../contracts/wording.ts';
import { connectionNamed } from '../lib/config/connections.ts';
import { redact } from '../lib/config/secrets.ts';
import type { Settings } from '../lib/config/settings.ts';
import type { ConnectionStep } from '../lib/integrations/tickets/read-ticket.ts';
import type { Store } from '../lib/store/store.ts';
import { BlockingError, InputError, messageOf, TransientError } from '../lib/system/errors.ts';
import { Stopwatch } from '../lib/system/stopwatch.ts';
import { asStorageError } from '../lib/system/storage-errors.ts';
import { addEvent, type Step } from './shared/step.ts';

const HEARTBEAT_MS = 1_000;

export interface Dependencies {
  store: Store;
  /** Called for each activity, so that `resume` goes on with today's settings. */
  readSettings(): Settings;
  /** The last that could be read. A slip in `hula.yml` must not block every task that only waits. */
  latestSettings(): Settings;
  temporalAddress: string;
  hasSearchAttributes: boolean;
}

export function currentRun(): { taskId: string; runId: string } {
  const { workflowExecution } = Context.current().info;
  if (!workflowExecution) throw new Error('This activity runs only in a workflow.');
  const [taskId = ''] = workflowExecution.workflowId.split(CHILD_ID_SEPARATOR);
  return { taskId, runId: workflowExecution.runId };
}

/** Makes an activity of a plain function: it gains heartbeats, cancellation, a time sheet and sorted failures. */
export function asActivity<Input, Output>(
  { store, readSettings, latestSettings }: Dependencies,
  work: (step: Step, input: Input) => Promise<Output>,
  { isWaiting = false } = {},
): (input: Input) => Promise<Output> {
  return async (input) => {
    const context = Context.current();
    const { taskId, runId } = currentRun();
    const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    const stopwatch = new Stopwatch();
    let step: Step | undefined;

    try {
      const key = `${runId}:${context.info.activityId}`;
      const task = await store.tasks.get(taskId);
      const settings = isWaiting ? latestSettings() : readSettings();
      const onWaited = (milliseconds: number): void => stopwatch.takeOff(milliseconds);
      step = { store, settings, task, key, signal: context.cancellationSignal, onWaited };
      const output = await work(step, input);
      if (!isWaiting) context.log.info('Step done', { ms: Math.round(stopwatch.milliseconds) });
      return output;
    } catch (error) {
      context.cancellationSignal.throwIfAborted();
      if (step && error instanceof TransientError) {
        const wait = error.retryAfterMs ? ` It asks us to wait ${elapsed(error.retryAfterMs)}.` : '';
        await addEvent(step, 'note', error.message + wait);
      }
      throw toFailure(error, step?.settings);
    } finally {
      clearInterval(heartbeat);
      // Losing a few seconds from the budget is better than losing the step's result.
      if (!isWaiting) await store.ledger.addWork(taskId, stopwatch.milliseconds).catch(() => {});
    }
  };
}

/** The same for a connection's work, which belongs to no task. Gives null if the connection has left the settings. */
export function asConnectionActivity<Input, Output>(
  { store, readSettings }: Dependencies,
  work: (watch: ConnectionStep, input: Input) => Promise<Output>,
): (name: string, input: Input) => Promise<Output | null> {
  return async (name, input) => {
    const context = Context.current();
    const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    let settings: Settings | undefined;
    try {
      settings = readSettings();
      const connection = connectionNamed(settings, name);
      const key = `${currentRun().runId}:${context.info.activityId}`;
      return connection
        ? await work({ store, settings, connection, key, signal: context.cancellationSignal }, input)
        : null;
    } catch (error) {
      throw toFailure(error, settings);
    } finally {
      clearInterval(heartbeat);
    }
  };
}

function toFailure(error: unknown, settings: Settings | undefined): ApplicationFailure {
  const clean = (text: string): string => (settings ? redact(text, settings) : text);
  const blocked = toBlocked(error);
  const { code, reason } = blocked;
  const message = shorten(oneLine(clean(reason)), 1_000);
  const isTransient = error instanceof TransientError || code === 'internal';
  if (code === 'internal' && error instanceof Error)
    Context.current().log.error(message, { stack: clean(error.stack ?? '') });

  const failure = ApplicationFailure.create({
    message,
    type: BLOCKING_FAILURE,
    nonRetryable: !isTransient,
    nextRetryDelay: error instanceof TransientError ? error.retryAfterMs : undefined,
    details: [{ ...blocked, reason: message } satisfies Blocked],
  });
  // The stack of this wrapper would tell a reader of the history nothing.
  failure.stack = '';
  return failure;
}

function toBlocked(error: unknown): Blocked {
  const known = asStorageError(error) ?? error;
  if (known instanceof BlockingError) return known.blocked;
  if (error instanceof InputError)
    return { code: 'settings', reason: error.message, advice: 'Fix the setting.' };
  return { code: 'internal', reason: messageOf(error), advice: "The worker's log has the details." };
}
