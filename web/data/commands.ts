import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { WRONG_USER } from '../../contracts/api.ts';
import type { CommandInput, CommandName } from '../../contracts/commands.ts';
import type { Task } from '../../contracts/task.ts';
import { isSame } from '../drafts/parts.ts';
import { noteSending, outcomeOf, type SentDraft, settle } from '../drafts/sent.ts';
import { ApiError, newId, request, taskPath, UNREACHABLE } from './client.ts';
import { type LiveTask, liveTaskKey, liveTaskQuery } from './live-task.ts';
import { queryClient } from './queries.ts';

const QUEUED_STATUS = 202;
/** These do not say whether the command was taken, by this request or by an earlier one with its id. */
const UNDECIDED_CODES = [
  UNREACHABLE,
  'temporal-unavailable',
  'internal',
  'unauthorized',
  WRONG_USER,
  'rate-limited',
];

/** These leave the task where it is, and so the page too. */
const STAYING: CommandName[] = ['ask', 'assign'];

/** IDs of the commands sent from this page, to distinguish them from other users' decisions. */
export const ownCommands = new Set<string>();

interface Extras {
  /** What the command carries. It is cleared once the command is known to be taken. */
  drafts?: SentDraft[];
  onAccepted?(): void;
}

interface Sending extends Extras {
  id: string;
  name: CommandName;
  body: object;
}

export interface CommandSender {
  send<Name extends CommandName>(name: Name, body: CommandInput<Name>, extras?: Extras): void;
  isPending: boolean;
  isWaitingForWorker: boolean;
  error: Error | null;
  /** For when the user has changed what was refused. */
  clearRefusal(): void;
}

function isUndecided(error: Error | null): boolean {
  return error !== null && (!(error instanceof ApiError) || UNDECIDED_CODES.includes(error.code));
}

export function useCommandSender(taskId: string): CommandSender {
  const [isStored, setStored] = useState(false);
  // Set at once, whereas the buttons are disabled only by the next render.
  const isSending = useRef(false);
  const { mutate, reset, isPending, error, variables } = useMutation({
    async mutationFn({ id, name, body, drafts = [] }: Sending): Promise<Task> {
      ownCommands.add(id);
      noteSending(taskId, id, drafts);
      setStored(false);
      for (;;) {
        const init = { method: 'POST', body: JSON.stringify({ ...body, id }) };
        const response = await request(taskPath(taskId, `/${name}`), init);
        if (response.status !== QUEUED_STATUS || name === 'wake') return response.json();
        setStored(true);
      }
    },
    async onSuccess(task, { id, name, onAccepted }) {
      settle(taskId, id, true);
      await showTask(task);
      if (!STAYING.includes(name)) followTask(taskId);
      onAccepted?.();
    },
    onError(failure, { id }) {
      if (isUndecided(failure)) queryClient.invalidateQueries({ queryKey: liveTaskKey(taskId) });
      else settle(taskId, id, false);
    },
    onSettled() {
      isSending.current = false;
    },
  });

  const unanswered = isUndecided(error) ? variables : undefined;
  const { data: outcome } = useQuery({
    ...liveTaskQuery(taskId),
    enabled: false,
    select: ({ events }) => outcomeOf(events, unanswered?.id),
  });
  const isRefused = outcome?.type === 'refused';
  const isTaken = outcome !== undefined && !isRefused;
  const goOn = useEffectEvent(() => {
    reset();
    if (unanswered && !STAYING.includes(unanswered.name)) followTask(taskId);
    unanswered?.onAccepted?.();
  });
  useEffect(() => {
    if (isTaken) goOn();
  }, [isTaken]);

  return {
    send(name, body, extras) {
      if (isSending.current) return;
      isSending.current = true;
      // Under its first id, a repeat is harmless.
      const isRepeat = !outcome && unanswered?.name === name && isSame(unanswered.body, body);
      mutate({ id: isRepeat ? unanswered.id : newId(), name, body, ...extras });
    },
    isPending,
    isWaitingForWorker: isPending && isStored,
    error: isRefused ? new Error(outcome.text) : error,
    clearRefusal() {
      if (error && (!unanswered || isRefused)) reset();
    },
  };
}

async function showTask(task: Task): Promise<void> {
  const queryKey = liveTaskKey(task.id);
  await queryClient.cancelQueries({ queryKey });
  queryClient.setQueryData<LiveTask>(queryKey, (known) => known && { ...known, task });
  await queryClient.invalidateQueries({ queryKey });
}

/** Clears the URL's parameters, so that the page follows the task to its next gate. */
function followTask(id: string): void {
  if (location.pathname !== taskPath(id)) return;
  navigate(location.pathname);
  window.scrollTo({ top: 0 });
}
