import { CancellationScope, condition, patched, workflowInfo } from '@temporalio/workflow';
import type { CommandOf } from '../../contracts/commands.ts';
import { type EventType, type NewEvent, NOTIFIED_EVENTS } from '../../contracts/events.ts';
import type { TaskState } from '../../contracts/state.ts';
import type { Blocked } from '../../contracts/task.ts';
import { records, unlessInterrupted } from '../activities.ts';
import { blockedBy } from '../failures.ts';
import { Notifier } from './notifier.ts';
import { Recorder } from './recorder.ts';
import { firstState } from './state.ts';
import { type StoredState, upgradeOpening, upgradeState } from './upgrade.ts';

/** A running task: its state, its record, and the turn of work that a command can interrupt. */
export class Task {
  readonly recorder: Recorder;
  readonly notifier: Notifier;
  pendingEdit: CommandOf<'edit'> | undefined;
  /** Commands that have arrived and wait to be taken or refused. */
  heldCommands = 0;
  private isAsleep = false;
  private scope: CancellationScope | undefined;

  /** Only `transitions.ts` and `draft.ts` change the state. */
  constructor(
    readonly state: Readonly<TaskState>,
    private readonly runFormat: number,
  ) {
    this.recorder = new Recorder(state);
    this.notifier = new Notifier(state, this.recorder);
  }

  get hasOpenCommands(): boolean {
    return !!this.pendingEdit || this.heldCommands > 0 || !!this.state.inquiries?.open.length;
  }

  /** Whether this run has a change that format 2 made. Only a run that began before it needs a marker to tell. */
  hasChange(id: string): boolean {
    return this.runFormat >= 2 || patched(id);
  }

  note(type: EventType, text: string, extra: Pick<NewEvent, 'data' | 'sender'> = {}): void {
    this.recorder.add({ type, text, ...extra });
    if (NOTIFIED_EVENTS.includes(type)) this.notifier.touch();
  }

  /** Waits until every event is recorded and its notifications are sent. A signal can add more meanwhile. */
  async settle(): Promise<void> {
    const isSettled = (): boolean => this.recorder.isSettled && this.notifier.isSettled;
    while (!isSettled()) await condition(isSettled);
  }

  interrupt(): void {
    this.scope?.cancel();
  }

  /** Unlike `interrupt`, this leaves a step that is under way alone. */
  interruptSleep(): void {
    if (this.isAsleep) this.interrupt();
  }

  async sleep(waiting: Promise<unknown>): Promise<void> {
    this.isAsleep = true;
    try {
      await unlessInterrupted(waiting);
    } finally {
      this.isAsleep = false;
    }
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

/** Takes the state that an earlier run handed on, or else validates the input and makes the task's row. */
export async function openTask(input: unknown, carried: StoredState | undefined): Promise<Task> {
  const { workflowId, firstExecutionRunId, continuedFromExecutionRunId } = workflowInfo();
  if (carried && continuedFromExecutionRunId) return new Task(upgradeState(carried), carried.format ?? 1);

  const opening = await records('Open the task').openTask(input, firstExecutionRunId);
  return new Task(firstState(workflowId, upgradeOpening(opening)), opening.format ?? 1);
}
