import { infiniteQueryOptions, keepPreviousData } from '@tanstack/react-query';
import type { TaskPage } from '../../contracts/task.ts';
import { get, type QueryParameters } from '../data/client.ts';

const PAGE_SIZE = 10;
const REFRESH_MS = 3_000;

export interface Section {
  name: string;
  title: string;
  filter: QueryParameters;
}

const OPEN = { order: 'priority', limit: 25 };

export const MINE: Section = { name: 'mine', title: 'Waiting for you', filter: { turn: 'mine', ...OPEN } };

export const SECTIONS: Section[] = [
  MINE,
  { name: 'blocked', title: 'Blocked', filter: { status: 'blocked', question: 'false', ...OPEN } },
  { name: 'working', title: 'Working', filter: { status: 'working', queued: 'false', ...OPEN } },
  { name: 'queued', title: 'Queued', filter: { status: 'working', queued: 'true', ...OPEN } },
  { name: 'others', title: 'Waiting for others', filter: { turn: 'others', ...OPEN } },
  { name: 'done', title: 'Done', filter: { status: 'done' } },
];

export function tasksQuery(filter: QueryParameters) {
  return infiniteQueryOptions({
    queryKey: ['tasks', filter],
    queryFn: ({ pageParam, signal }) =>
      get<TaskPage>('/tasks', { limit: PAGE_SIZE, ...filter, cursor: pageParam }, signal),
    initialPageParam: null as string | null,
    getNextPageParam: ({ nextCursor }) => nextCursor,
    refetchInterval: REFRESH_MS,
    placeholderData: keepPreviousData,
  });
}
