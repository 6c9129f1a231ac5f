import {
  defineQuery,
  defineSignal,
  setDefaultSignalHandler,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { z } from 'zod';
import {
  COMMAND_NAMES,
  type Command,
  type CommandName,
  type CommandOf,
  parseCommand,
  type Refusal,
} from '../../contracts/commands.ts';
import { accountOf, type Sender } from '../../contracts/events.ts';
import { name } from '../../contracts/fields.ts';
import { closedRefusal, findRefusal, latestGate } from '../../contracts/rules.ts';
import type { TaskState } from '../../contracts/state.ts';
import { STATE_QUERY } from '../../contracts/temporal.ts';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { refuse, rememberOutcome, senderOf } from './outcomes.ts';
import { progressOf } from './recorder.ts';
import type { Task } from './task.ts';
import { approve, end, goBack, startWork, withRemarks } from './transitions.ts';

/** Far below the size at which Temporal terminates a workflow. */
const DANGEROUS_HISTORY_BYTES = 16 * 1024 * 1024;

/** Who sent a signal, read even from one that is otherwise malformed. */
const lenientName = name.optional().catch(undefined);
const envelopeSchema = z.object({ id: lenientName, actor: lenientName }).catch({});

const EDIT_UNDER_WAY: Refusal = {
  code: 'not-allowed',
  reason: 'An edit is being applied, which makes a new revision.',
};

/** Handlers never wait. Each signal is judged as it arrives, so none is kept for a later gate. */
export function listenForCommands(task: Task): void {
  const { state } = task;
  setHandler(defineQuery<object>(STATE_QUERY), () => ({
    id: state.id,
    ...progressOf(state),
    checks: state.checks,
    fates: state.fates,
  }));
  for (const commandName of COMMAND_NAMES) {
    setHandler(defineSignal<[unknown]>(commandName), (payload) => receive(task, commandName, payload));
  }
  setDefaultSignalHandler((signalName) => {
    const reason = `There is no such signal. There are: ${COMMAND_NAMES.join(', ')}.`;
    refuse(task, senderOf(shorten(oneLine(signalName), 60), {}), { code: 'invalid', reason });
    guardHistory(task);
  });
}

export function receive(task: Task, commandName: CommandName, payload: unknown): void {
  guardHistory(task);
  const sender = senderOf(commandName, envelopeSchema.parse(payload));
  if (sender.commandId !== null && task.state.fates.some(({ id }) => id === sender.commandId)) return;

  const parsed = parseCommand(commandName, payload);
  if (!parsed.ok) {
    refuse(task, sender, { code: 'invalid', reason: parsed.message });
    return;
  }

  const command = parsed.value;
  const isHeldUp = task.pendingEdit && command.name !== 'cancel' && command.name !== 'wake';
  const refusal =
    findRefusal(task.state, command) ??
    findOwnApproval(task.state, sender) ??
    (isHeldUp ? EDIT_UNDER_WAY : undefined);
  if (refusal) {
    refuse(task, sender, refusal);
    return;
  }

  // Wakes come by the hundred, and would push the fates of real commands out.
  if (command.name !== 'wake') {
    task.interrupt();
    rememberOutcome(task.state, sender, command.name === 'edit' ? 'pending' : 'taken');
  }
  take(task, command, sender);
}

function findOwnApproval(
  { setup: { barred }, stage }: TaskState,
  { command, actor }: Sender,
): Refusal | undefined {
  const isOwn =
    command === 'approve' &&
    barred?.gates.includes(latestGate(stage)) &&
    barred.actors.includes(accountOf(actor));
  return isOwn
    ? { code: 'not-allowed', reason: `Someone other than the requester must approve the ${stage}.` }
    : undefined;
}

/** Ends the turn, so that the workflow can continue as new before a flood of large signals ends it. */
function guardHistory(task: Task): void {
  if (workflowInfo().historySize > DANGEROUS_HISTORY_BYTES && !task.pendingEdit) task.interrupt();
}

function take(task: Task, command: Command, sender: Sender): void {
  const { state } = task;
  switch (command.name) {
    case 'approve':
      state.publish = command.publish ?? state.publish;
      approve(task, latestGate(state.stage), sender, command);
      return;
    case 'revise':
      revise(task, command, sender);
      return;
    case 'edit':
      task.pendingEdit = command;
      return;
    case 'resume':
      resume(task, command, sender);
      return;
    case 'cancel':
      if (task.pendingEdit) refuse(task, senderOf('edit', task.pendingEdit), closedRefusal('cancelled'));
      task.pendingEdit = undefined;
      end(task, 'cancelled', command.reason ? `Cancelled: ${command.reason}` : 'Cancelled', sender);
      return;
    case 'wake':
      task.wake();
      if (state.setup.ticket) task.notifier.touch();
      task.recorder.touch();
      return;
  }
}

function revise(
  task: Task,
  { revision, feedback, comments, ...command }: CommandOf<'revise'>,
  sender: Sender,
): void {
  const { state } = task;
  const stage = command.stage ?? latestGate(state.stage);
  const { session, unfinished, attempts, amends } = state.draft;
  const latestChange = state.change ?? session?.change ?? unfinished ?? attempts.at(-1)?.change ?? amends;

  goBack(state, stage);
  // With no word on what to change, the code is written afresh.
  if (stage === 'code' && (feedback || comments.length > 0))
    Object.assign(state.draft, { amends: latestChange, isAmendment: true });

  const text = withRemarks(`Asked for the ${stage} again`, { feedback, comments });
  task.note('revised', text, { sender, data: { stage, revision, feedback, comments } });
}

function resume(task: Task, { budget, model }: CommandOf<'resume'>, sender: Sender): void {
  const { state } = task;
  // A smaller window may have been the cause. A spent budget says nothing about it.
  if (model || state.blocked?.code !== 'budget') state.promptLimit = null;
  state.budget = { ...state.budget, ...budget };
  state.model = model ?? state.model;
  if (model && state.draft.attempts.length === 0) state.draft.hasFallenBack = false;
  startWork(state, state.stage);
  task.note('resumed', model ? `Resumed with ${model}` : 'Resumed', { sender, data: { budget, model } });
}
