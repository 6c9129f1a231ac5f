import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { type TaskPage, type TaskSummary, waitOf } from '../../contracts/task.ts';
import { get, type QueryParameters, taskPath } from '../data/client.ts';
import { liveTaskKey } from '../data/live-task.ts';
import { queryClient } from '../data/queries.ts';
import { useShortcuts } from '../hooks/shortcuts.ts';

/** The waits that the user has moved on from. Without them, two undecided tasks would only lead to each other. */
const passed = new Set<string>();
/** The inbox's filter when the user last set out from there. */
let scope: QueryParameters = {};

async function findNext(current: TaskSummary | undefined): Promise<TaskSummary | undefined> {
  let first: TaskSummary | undefined;
  let cursor: string | null = null;
  do {
    const page: TaskPage = await get('/tasks', {
      ...scope,
      turn: 'mine',
      order: 'priority',
      cursor,
      limit: 25,
    });
    const others = page.tasks.filter(({ id }) => id !== current?.id);
    const next = others.find((task) => !passed.has(waitOf(task)));
    if (next) return next;
    first ??= others[0];
    cursor = page.nextCursor;
  } while (cursor);
  passed.clear();
  return first;
}

type Props = { current: TaskSummary; filter?: undefined } | { current?: undefined; filter: QueryParameters };

/** Opens the most urgent task that waits for the user, or the inbox once there is no other. */
export function NextButton({ current, filter }: Props): ReactNode {
  const going = useMutation({
    mutationFn() {
      if (current) passed.add(waitOf(current));
      else {
        passed.clear();
        scope = filter;
      }
      return findNext(current);
    },
  });
  const go = (): void =>
    going.mutate(undefined, {
      onSuccess(next) {
        // What is cached would be pinned in the URL, although a later gate is open by now.
        if (next) queryClient.removeQueries({ queryKey: liveTaskKey(next.id) });
        if (next || current) navigate(next ? taskPath(next.id) : '/');
      },
    });
  useShortcuts({ n: go });

  return (
    <>
      {going.error && (
        <span className="danger" role="alert">
          {going.error.message}
        </span>
      )}
      <button type="button" className={current && 'quiet'} aria-keyshortcuts="n" onClick={go}>
        {current ? 'Next task' : 'Start reviewing'}
        <kbd className="wide-only" aria-hidden>
          n
        </kbd>
      </button>
    </>
  );
}
