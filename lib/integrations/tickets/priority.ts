import { DEFAULT_PRIORITY, type Priority } from '../../../contracts/priority.ts';
import type { Dispatch } from '../../../contracts/steps.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import { sha256 } from '../../system/hash.ts';
import { payloadOf } from '../../tasks/dispatch.ts';
import type { IssueContext } from './read-ticket.ts';

const CLAIM = 'tracker-priority';

/** The tracker's priority as it was last read, and the step that found it changed. */
interface Seen {
  priority: Priority;
  step?: string;
}

/** The first read of a task's issue only sets what later ones are compared with. */
export async function lastSeenPriority({ store, issue }: IssueContext, task: TaskRecord): Promise<Seen> {
  const first: Seen = { priority: issue.priority ?? DEFAULT_PRIORITY };
  return JSON.parse(await store.claims.setIfAbsent(task.id, CLAIM, JSON.stringify(first)));
}

/** Only a change in the tracker is passed on, so that a priority that was set by hand stands until then. */
export async function followPriority(context: IssueContext, tasks: TaskRecord[]): Promise<Dispatch[]> {
  const { store, connection, issue, key } = context;
  const priority = issue.priority ?? DEFAULT_PRIORITY;
  const dispatches: Dispatch[] = [];
  for (const task of tasks.filter(({ progress }) => progress.status !== 'done')) {
    const seen = await lastSeenPriority(context, task);
    // A retry of the step that saw the change has to send it again.
    if (seen.priority === priority && seen.step !== key) continue;

    const id = `priority:${sha256(key + priority).slice(0, 16)}`;
    const command = { name: 'assign', id, actor: `the tracker (${connection.name})`, priority } as const;
    await store.commands.record(task.id, command);
    await store.claims.replace(task.id, CLAIM, JSON.stringify({ priority, step: key } satisfies Seen));
    dispatches.push({ taskId: task.id, signal: command.name, payload: payloadOf(command) });
  }
  return dispatches;
}
