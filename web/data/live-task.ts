import { queryOptions, type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect, useSyncExternalStore } from 'react';
import { API_PATH } from '../../contracts/api.ts';
import type { RevisionHead } from '../../contracts/content.ts';
import type { TaskEvent } from '../../contracts/events.ts';
import type { Task } from '../../contracts/task.ts';
import { settleByTimeline } from '../drafts/sent.ts';
import { get, hasCode, taskPath, UNREACHABLE, withQuery } from './client.ts';
import { queryClient } from './queries.ts';

const RECONNECT_MS = 1_500;

export interface LiveTask {
  task: Task;
  revisions: RevisionHead[];
  events: TaskEvent[];
}

export function liveTaskKey(id: string): string[] {
  return ['task', id];
}

function knownEvents(id: string): TaskEvent[] {
  return queryClient.getQueryData<LiveTask>(liveTaskKey(id))?.events ?? [];
}

export function liveTaskQuery(id: string) {
  return queryOptions({
    queryKey: liveTaskKey(id),
    // Fetch the events first, so that the task is never older than they are.
    async queryFn({ signal }): Promise<LiveTask> {
      const known = knownEvents(id);
      const after = known.at(-1)?.id;
      const { events } = await get<Pick<LiveTask, 'events'>>(taskPath(id, '/events'), { after }, signal);
      const task = await get<Task>(taskPath(id), {}, signal);
      const { revisions } = await get<Pick<LiveTask, 'revisions'>>(taskPath(id, '/revisions'), {}, signal);
      const adopted = revisions.filter(({ number }) => number <= task.revision);
      const timeline = [...known, ...events];
      settleByTimeline(id, timeline);
      return { task, revisions: adopted, events: timeline };
    },
  });
}

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/** The task, refetched whenever its event stream reports a change. */
export function useLiveTask(id: string): UseQueryResult<LiveTask> {
  const query = useQuery(liveTaskQuery(id));
  // Browsers allow six connections per host, so hidden tabs close theirs.
  const isVisible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const isFollowed = isVisible && query.data !== undefined && query.data.task.status !== 'done';

  useEffect(() => (isFollowed ? follow(id) : undefined), [id, isFollowed]);
  return query;
}

function follow(id: string): () => void {
  let source: EventSource;
  let timer: number | undefined;
  const refresh = (cancelRefetch: boolean): unknown =>
    queryClient.invalidateQueries({ queryKey: liveTaskKey(id) }, { cancelRefetch });

  function connect(): void {
    source = new EventSource(
      API_PATH + withQuery(taskPath(id, '/events'), { after: knownEvents(id).at(-1)?.id }),
    );
    source.onopen = () => {
      refresh(true);
      queryClient.invalidateQueries({ predicate: ({ state }) => hasCode(state.error, UNREACHABLE) });
    };
    source.onmessage = () => refresh(true);
    // EventSource stops retrying after a proxy's 502, so reconnect manually.
    source.onerror = () => {
      source.close();
      refresh(false);
      timer = window.setTimeout(connect, RECONNECT_MS);
    };
  }

  connect();
  return () => {
    source.close();
    clearTimeout(timer);
  };
}
