import {
  condition,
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
  parseCommand,
  type Refusal,
} from '../../contracts/commands.ts';
import { type Sender, senderOf } from '../../contracts/events.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { closedRefusal, findRefusal, latestGate, NOT_BLOCKED, positionOf } from '../../contracts/rules.ts';
import { isGate } from '../../contracts/task.ts';
import { STATE_QUERY } from '../../contracts/temporal.ts';
import type { Validated } from '../../contracts/validation.ts';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { schemasV1 } from './commands-v1.ts';
import { commandsV2 } from './commands-v2.ts';
import { retryTools } from './draft.ts';
import { progressOf } from './state.ts';
import type { Task } from './task.ts';
import {
  approve,
  assign,
  changeModel,
  end,
  inquire,
  refuse,
  rememberOutcome,
  resume,
  revise,
  setWoken,
} from './transitions.ts';

/** Far below the size at which Temporal terminates a workflow. */
const DANGEROUS_HISTORY_BYTES = 16 * 1024 * 1024;

const EDIT_UNDER_WAY: Refusal = {
  code: 'not-allowed',
  reason: 'An edit is being applied, which makes a new revision.',
};

const TOO_MANY_QUESTIONS: Refusal = {
  code: 'not-allowed',
  reason: `${LIMITS.openInquiries} questions wait for an answer already.`,
};

/** Each signal is taken or refused by what its sender could see, so none is kept for a later gate. */
export function listenForCommands(task: Task): void {
  const { state } = task;
  setHandler(defineQuery<object>(STATE_QUERY), () => ({
    id: state.id,
    ...progressOf(state),
    checks: state.checks,
    fates: state.commandOutcomes,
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

export async function receive(task: Task, commandName: CommandName, payload: unknown): Promise<void> {
  guardHistory(task);
  const sender = senderOf(commandName, schemasV1().sender.parse(payload));
  if (sender.commandId !== null && task.state.commandOutcomes.some(({ id }) => id === sender.commandId))
    return;

  const parsed = parse(task, commandName, payload);
  if (!parsed.ok) return refuse(task, sender, { code: 'invalid', reason: parsed.message });

  const command = parsed.value;
  let refusal = refusalOf(task, command);
  // Of the commands that a working task takes, only this one can be stale.
  const dependsOnRecord = refusal || command.name === 'revise';
  if (dependsOnRecord && isBusy(task) && task.hasChange('wait-for-lost-task')) {
    rememberOutcome(task, sender, 'pending');
    task.heldCommands += 1;
    // Several commands may wait for one gate, so nothing is awaited between this last look and taking one.
    refusal = (await waitForRecord(task, command, refusal)) ?? refusalOf(task, command);
    task.heldCommands -= 1;
  }
  if (refusal) refuse(task, sender, refusal);
  else take(task, command, sender);
}

/** A run that began in format 1 may have refused a new field, and must do so again when it is replayed. */
function parse(task: Task, commandName: CommandName, payload: unknown): Validated<Command> {
  const commandsV1 = { ...schemasV1().commands, ask: z.never(), assign: z.never() };
  const released = parseCommand(commandName, payload, commandsV1);
  if (released.ok) return released;
  const parsed = parseCommand(commandName, payload, commandsV2());
  return !parsed.ok || task.hasChange('commands-v2') ? parsed : released;
}

function refusalOf(task: Task, command: Command): Refusal | undefined {
  const { state, pendingEdit } = task;
  if (changesModel(task, command) && !task.hasChange('change-model')) return NOT_BLOCKED;
  if (command.name === 'ask' && state.inquiries?.open.length === LIMITS.openInquiries)
    return TOO_MANY_QUESTIONS;
  const isHeldUp = pendingEdit && !['cancel', 'wake', 'ask', 'assign'].includes(command.name);
  return findRefusal(positionOf(state, state.setup), command) ?? (isHeldUp ? EDIT_UNDER_WAY : undefined);
}

/** On a task that is not blocked, that is all that `resume` can do. */
function changesModel({ state }: Task, command: Command): boolean {
  return command.name === 'resume' && !!command.model && ['working', 'review'].includes(state.status);
}

function isBusy({ state, pendingEdit }: Task): boolean {
  return state.status === 'working' || !!pendingEdit;
}

/**
 * A worker can die after writing to the database and before Temporal has its workflow task. People then
 * see a gate that the workflow has yet to reach again. A command that fits that gate waits for it, and
 * one that the gate has made stale is refused.
 */
async function waitForRecord(
  task: Task,
  command: Command,
  refusal: Refusal | undefined,
): Promise<Refusal | undefined> {
  const shown = await task.recorder.findNewerProgress();
  if (!shown) return refusal;
  const refusalAsShown = findRefusal(positionOf(shown, task.state.setup), command);
  if (refusalAsShown) return refusal ?? refusalAsShown;
  await condition(() => !isBusy(task) || !refusalOf(task, command));
  return undefined;
}

/** Ends the turn, so that the workflow can continue as new before a flood of large signals ends it. */
function guardHistory(task: Task): void {
  if (workflowInfo().historySize > DANGEROUS_HISTORY_BYTES && !task.pendingEdit) task.interrupt();
}

function take(task: Task, command: Command, sender: Sender): void {
  const { state } = task;
  // Wakes come by the hundred, and would push the outcomes of real commands out.
  if (command.name !== 'wake') {
    // A step may be waiting for the old model. A gate or a push has no use for the new one yet.
    const isUrgent = !changesModel(task, command) || (state.status === 'working' && isGate(state.stage));
    if (isUrgent && command.name !== 'ask' && command.name !== 'assign') task.interrupt();
    rememberOutcome(task, sender, command.name === 'edit' ? 'pending' : 'taken');
  }

  switch (command.name) {
    case 'approve':
      approve(task, latestGate(state.stage), sender, command);
      return;
    case 'revise':
      revise(task, command, sender);
      return;
    case 'ask':
      inquire(task, command, sender);
      return;
    case 'assign':
      assign(task, command, sender);
      return;
    case 'edit':
      task.pendingEdit = command;
      return;
    case 'resume':
      if (command.model) retryTools(task);
      (changesModel(task, command) ? changeModel : resume)(task, command, sender);
      return;
    case 'cancel':
      if (task.pendingEdit) refuse(task, senderOf('edit', task.pendingEdit), closedRefusal('cancelled'));
      task.pendingEdit = undefined;
      end(task, 'cancelled', command.reason ? `Cancelled: ${command.reason}` : 'Cancelled', sender);
      return;
    case 'wake':
      setWoken(task, true);
      task.interruptSleep();
      if (state.setup.ticket) task.notifier.touch();
      task.recorder.touch();
      return;
  }
}
