import type { Fate, Refusal } from '../../contracts/commands.ts';
import { type Sender, UNNAMED_ACTOR } from '../../contracts/events.ts';
import type { TaskState } from '../../contracts/state.ts';
import type { Task } from './task.ts';

const REMEMBERED_FATES = 50;

export function senderOf(command: string, { id, actor }: { id?: string; actor?: string }): Sender {
  return { command, actor: actor ?? UNNAMED_ACTOR, commandId: id ?? null };
}

export function rememberFate(
  state: TaskState,
  sender: Sender,
  result: Fate['result'],
  refusal?: Refusal,
): void {
  const { command, commandId: id } = sender;
  const others = state.fates.filter(
    (fate) => !(fate.result === 'pending' && fate.id === id && fate.command === command),
  );
  state.fates = [...others, { id, command, result, refusal }].slice(-REMEMBERED_FATES);
}

export function refuse(task: Task, sender: Sender, refusal: Refusal): void {
  rememberFate(task.state, sender, 'refused', refusal);
  task.note('refused', `Refused ${sender.command}: ${refusal.reason}`, {
    sender,
    data: { command: sender.command, ...refusal },
  });
}
