import type { z } from 'zod';
import type { newTaskSchema, Task } from '../../contracts/task.ts';
import { ApiError, post, request } from '../data/client.ts';

type TaskRequest = z.input<typeof newTaskSchema>;

/** A wrong address or base fails at once. What takes longer is a first clone, which need not be waited for. */
const CHECK_MS = 10_000;

/** The API could not read the repository or its base. A worker with other access still might. */
export class UnreadableSource extends Error {}

/** The API starts a task on any address, which is then blocked. A search fails where that task would. */
export async function checkSource({ repo, base }: TaskRequest): Promise<void> {
  if (!repo) return;
  const search = { repo, base, issue: { title: 'Check the repository' } };
  await post('/suggestions', search, AbortSignal.timeout(CHECK_MS)).catch((error) => {
    // The start itself reports any other problem.
    if (error instanceof ApiError && /^(repo-(not-found|empty|partial)|base-|git-)/.test(error.code))
      throw new UnreadableSource(error.message);
  });
}

export async function startTask(task: TaskRequest): Promise<{ id: string; isNew: boolean }> {
  const response = await request('/tasks', { method: 'POST', body: JSON.stringify(task) });
  return { id: ((await response.json()) as Task).id, isNew: response.status === 201 };
}
