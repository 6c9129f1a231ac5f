import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { CommandInput, CommandName } from '../../contracts/commands.ts';
import type { Task } from '../../contracts/task.ts';
import { newId, request, taskPath } from './client.ts';
import { type LiveTask, liveTaskKey } from './live-task.ts';
import { queryClient } from './queries.ts';

const QUEUED_STATUS = 202;

/** IDs of the commands sent from this page, to distinguish them from other users' decisions. */
export const ownCommands = new Set<string>();

export interface CommandSender {
  /** Clear drafts in `onAccepted`, so that a failed command keeps them. */
  send<Name extends CommandName>(name: Name, body: CommandInput<Name>, onAccepted?: () => void): void;
  isPending: boolean;
  isWaitingForWorker: boolean;
  error: Error | null;
}

export function useCommandSender(taskId: string): CommandSender {
  const [isStored, setStored] = useState(false);
  const { mutate, isPending, error } = useMutation({
    async mutationFn({
      name,
      body,
    }: {
      name: CommandName;
      body: object;
      onAccepted?: () => void;
    }): Promise<Task> {
      const id = newId();
      ownCommands.add(id);
      setStored(false);
      for (;;) {
        const init = { method: 'POST', body: JSON.stringify({ ...body, id }) };
        const response = await request(taskPath(taskId, `/${name}`), init);
        if (response.status !== QUEUED_STATUS || name === 'wake') return response.json();
        setStored(true);
      }
    },
    async onSuccess(task, { onAccepted }) {
      await showResult(task);
      onAccepted?.();
    },
  });

  return {
    send: (name, body, onAccepted) => mutate({ name, body, onAccepted }),
    isPending,
    isWaitingForWorker: isPending && isStored,
    error,
  };
}

/** Clears the URL's parameters, so that the page follows the task to its next gate. */
async function showResult(task: Task): Promise<void> {
  const queryKey = liveTaskKey(task.id);
  await queryClient.cancelQueries({ queryKey });
  queryClient.setQueryData<LiveTask>(queryKey, (known) => known && { ...known, task });
  await queryClient.invalidateQueries({ queryKey });

  if (location.pathname !== taskPath(task.id)) return;
  navigate(location.pathname);
  window.scrollTo({ top: 0 });
}
