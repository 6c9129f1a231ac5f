import type { CommandOutcome, Refusal } from '../../contracts/commands.ts';
import { type Sender, UNNAMED_ACTOR } from '../../contracts/events.ts';
import type { TaskState } from '../../contracts/state.ts';
import type { Task } from './task.ts';

const REMEMBERED_OUTCOMES = 50;

export function senderOf(command: string, { id, actor }: { id?: string; actor?: string }): Sender {
  return { command, actor: actor ?? UNNAMED_ACTOR, commandId: id ?? null };
}

export function rememberOutcome(
  state: TaskState,
  sender: Sender,
  result: CommandOutcome['result'],
  refusal?: Refusal,
): void {
  const { command, commandId: id } = sender;
  const others = state.fates.filter(
    (outcome) => !(outcome.result === 'pending' && outcome.id === id && outcome.command === command),
  );
  state.fates = [...others, { id, command, result, refusal }].slice(-REMEMBERED_OUTCOMES);
}

export function refuse(task: Task, sender: Sender, refusal: Refusal): void {
  rememberOutcome(task.state, sender, 'refused', refusal);
  task.note('refused', `Refused ${sender.command}: ${refusal.reason}`, {
    sender,
    data: { command: sender.command, ...refusal },
  });
}
