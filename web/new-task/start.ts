import type { z } from 'zod';
import type { Group } from '../../contracts/groups.ts';
import type { newTaskSchema, Task } from '../../contracts/task.ts';
import { ApiError, post, request, taskPath } from '../data/client.ts';
import { groupPath } from '../groups/queries.ts';

type TaskRequest = z.input<typeof newTaskSchema>;

/** A wrong address or base fails at once. What takes longer is a first clone, which need not be waited for. */
const CHECK_MS = 10_000;

/** The API could not read the repository or its base. A worker with other access still might. */
export class UnreadableSource extends Error {}

/** The API starts a task on any address, which is then blocked. A search fails where that task would. */
export async function checkSource({ repo, base }: Pick<TaskRequest, 'repo' | 'base'>): Promise<void> {
  if (!repo) return;
  const search = { repo, base, issue: { title: 'Check the repository' } };
  await post('/suggestions', search, AbortSignal.timeout(CHECK_MS)).catch((error) => {
    // The start itself reports any other problem.
    if (error instanceof ApiError && /^(repo-(not-found|empty|partial)|base-|git-)/.test(error.code))
      throw new UnreadableSource(error.message);
  });
}

/** With other repositories, it starts a group. Gives the page of the task, or of the one that plans the group. */
export async function startTask(
  task: TaskRequest,
  others: string[],
): Promise<{ path: string; isNew: boolean }> {
  const { repo, base, ...shared } = task;
  const isGroup = others.length > 0;
  const body = isGroup ? { ...shared, repos: [{ repo, base }, ...others] } : task;
  const response = await request(isGroup ? '/groups' : '/tasks', {
    method: 'POST',
    body: JSON.stringify(body),
  });
  const started: Task | Group = await response.json();
  const isNew = response.status === 201;
  if (!('tasks' in started)) return { path: taskPath(started.id), isNew };
  return { path: started.plan ? groupPath(started.id) : taskPath(started.tasks[0]?.id ?? ''), isNew };
}
