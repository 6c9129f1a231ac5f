import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  ChildWorkflowFailure,
  condition,
  workflowInfo,
} from '@temporalio/workflow';
import type { CommandOf } from '../../contracts/commands.ts';
import { type EventType, type NewEvent, NOTIFIED_EVENTS } from '../../contracts/events.ts';
import type { TaskState } from '../../contracts/state.ts';
import type { Blocked } from '../../contracts/task.ts';
import { BLOCKING_FAILURE } from '../../contracts/temporal.ts';
import { records, unlessInterrupted } from '../activities.ts';
import { Notifier } from './notifier.ts';
import { Recorder } from './recorder.ts';

/** A running task: its state, its record, and the turn of work that a command can interrupt. */
export class Task {
  readonly recorder: Recorder;
  readonly notifier: Notifier;
  pendingEdit: CommandOf<'edit'> | undefined;
  /** Set by `wake`: the outside world is to be looked at again. */
  isWoken = false;
  private isAsleep = false;
  private scope: CancellationScope | undefined;

  constructor(readonly state: TaskState) {
    this.recorder = new Recorder(state);
    this.notifier = new Notifier(state, this.recorder);
  }

  note(type: EventType, text: string, extra: Pick<NewEvent, 'data' | 'sender'> = {}): void {
    this.recorder.add({ type, text, ...extra });
    if (NOTIFIED_EVENTS.includes(type)) this.notifier.touch();
  }

  /** Waits until all is on the record and has been told. A signal can add to either meanwhile. */
  async settle(): Promise<void> {
    const isSettled = (): boolean => this.recorder.isSettled && this.notifier.isSettled;
    while (!isSettled()) await condition(isSettled);
  }

  interrupt(): void {
    this.scope?.cancel();
  }

  /** A wait that `wake` ends. Waking is no reason to throw work away, or a look that is under way. */
  async sleep(waiting: Promise<unknown>): Promise<void> {
    this.isAsleep = true;
    try {
      await unlessInterrupted(waiting);
    } finally {
      this.isAsleep = false;
    }
  }

  wake(): void {
    this.isWoken = true;
    if (this.isAsleep) this.interrupt();
  }

  /** Runs one turn of work. Gives the cause if it cannot go on without a person. */
  async turn(work: () => Promise<void>): Promise<Blocked | undefined> {
    const scope = new CancellationScope();
    this.scope = scope;
    try {
      await scope.run(work);
      return undefined;
    } catch (error) {
      return scope.consideredCancelled ? undefined : blockedBy(error);
    }
  }
}

/** Gives the state that an earlier run handed on, or else validates the input and makes the task's row. */
export async function openTask(input: unknown, carried: TaskState | undefined): Promise<Task> {
  const { workflowId, firstExecutionRunId, continuedFromExecutionRunId } = workflowInfo();
  if (carried && continuedFromExecutionRunId) return new Task(carried);

  const { setup, progress, site } = await records('Open the task').openTask(input, firstExecutionRunId);
  return new Task({
    id: workflowId,
    ...progress,
    setup,
    site,
    draft: { amends: null, attempts: [] },
    change: null,
    approval: null,
    pushed: null,
    hasHadFiles: false,
    parents: null,
    checks: setup.checks,
    promptLimit: null,
    preview: '',
    reminders: 0,
    fates: [],
    version: 0,
  });
}

export function blockingFailure(blocked: Blocked): ApplicationFailure {
  return ApplicationFailure.nonRetryable(blocked.reason, BLOCKING_FAILURE, blocked);
}

/** Anything else is a fault in the workflow's own code, which Temporal retries until it is fixed. */
export function blockedBy(error: unknown): Blocked {
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (cause instanceof ApplicationFailure && cause.type === BLOCKING_FAILURE)
    return cause.details?.[0] as Blocked;
  if (error instanceof ChildWorkflowFailure) {
    const reason = `The workflow ${error.execution.workflowId} did not finish: ${error.cause?.message ?? error.message}`;
    return { code: 'step-lost', reason, advice: 'Resume to run its steps again.' };
  }
  if (!(error instanceof ActivityFailure)) throw error;

  return {
    code: 'step-lost',
    reason: `The step ${error.activityType} did not finish: ${error.cause?.message ?? error.message}`,
    advice: "Check the worker's log, and that it has memory enough.",
  };
}
