import { infiniteQueryOptions, keepPreviousData } from '@tanstack/react-query';
import type { TaskPage } from '../../contracts/task.ts';
import { get, type Parameters } from '../data/client.ts';

const PAGE_SIZE = 10;
const REFRESH_MS = 3_000;

export interface Group {
  name: string;
  title: string;
  filter: Parameters;
}

export const GROUPS: Group[] = [
  { name: 'mine', title: 'Waiting for you', filter: { turn: 'mine', order: 'longest-wait' } },
  {
    name: 'blocked',
    title: 'Blocked',
    filter: { status: 'blocked', question: 'false', order: 'longest-wait' },
  },
  { name: 'working', title: 'Working', filter: { status: 'working' } },
  { name: 'others', title: 'Waiting for others', filter: { turn: 'others', order: 'longest-wait' } },
  { name: 'done', title: 'Done', filter: { status: 'done' } },
];

export function tasksQuery(filter: Parameters) {
  return infiniteQueryOptions({
    queryKey: ['tasks', filter],
    queryFn: ({ pageParam, signal }) =>
      get<TaskPage>('/tasks', { ...filter, limit: PAGE_SIZE, cursor: pageParam }, signal),
    initialPageParam: null as string | null,
    getNextPageParam: ({ nextCursor }) => nextCursor,
    refetchInterval: REFRESH_MS,
    placeholderData: keepPreviousData,
  });
}
