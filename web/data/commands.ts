import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { CommandInput, CommandName } from '../../contracts/commands.ts';
import type { Task } from '../../contracts/task.ts';
import { newId, request, taskPath } from './client.ts';
import { type LiveTask, liveTaskKey } from './live-task.ts';
import { queryClient } from './queries.ts';

const STORED_NOT_JUDGED = 202;

/** The commands that this page has sent. Any other decision is a colleague's. */
export const ownCommands = new Set<string>();

export interface Commander {
  /** `onTaken` is the place to drop a draft: a command that fails leaves it alone. */
  send<Name extends CommandName>(name: Name, body: CommandInput<Name>, onTaken?: () => void): void;
  isPending: boolean;
  isWaitingForWorker: boolean;
  error: Error | null;
}

export function useCommander(taskId: string): Commander {
  const [isStored, setStored] = useState(false);
  const { mutate, isPending, error } = useMutation({
    async mutationFn({
      name,
      body,
    }: {
      name: CommandName;
      body: object;
      onTaken?: () => void;
    }): Promise<Task> {
      const id = newId();
      ownCommands.add(id);
      setStored(false);
      for (;;) {
        const init = { method: 'POST', body: JSON.stringify({ ...body, id }) };
        const response = await request(taskPath(taskId, `/${name}`), init);
        if (response.status !== STORED_NOT_JUDGED || name === 'wake') return response.json();
        setStored(true);
      }
    },
    async onSuccess(task, { onTaken }) {
      await showResult(task);
      onTaken?.();
    },
  });

  return {
    send: (name, body, onTaken) => mutate({ name, body, onTaken }),
    isPending,
    isWaitingForWorker: isPending && isStored,
    error,
  };
}

/** After one's own decision, the page follows the work to its next gate. */
async function showResult(task: Task): Promise<void> {
  const queryKey = liveTaskKey(task.id);
  await queryClient.cancelQueries({ queryKey });
  queryClient.setQueryData<LiveTask>(queryKey, (known) => known && { ...known, task });
  await queryClient.invalidateQueries({ queryKey });

  if (location.pathname !== taskPath(task.id)) return;
  navigate(location.pathname);
  window.scrollTo({ top: 0 });
}
