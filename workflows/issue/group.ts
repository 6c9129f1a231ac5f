import type { TaskState } from '../../contracts/state.ts';
import { send } from '../dispatch.ts';
import type { Task } from './task.ts';
import { markGroupTold } from './transitions.ts';

function newsOf({ status, commit, pullRequest }: TaskState): string {
  return [status === 'done' && status, commit, pullRequest?.number].filter(Boolean).join(' ');
}

export function hasNewsForGroup(state: TaskState): boolean {
  return !!state.group && state.group.told !== newsOf(state);
}

/** Starts the group of an approved split, or wakes the task's group. */
export async function tellGroup(task: Task): Promise<void> {
  const { group, title } = task.state;
  if (!group) return;
  const taskId = group.id;
  const news = newsOf(task.state);
  if (group.told === null) await send({ taskId, start: {}, summary: title, isGroup: true });
  else await send({ taskId, signal: 'wake', payload: {} });
  markGroupTold(task, taskId, news);
}
