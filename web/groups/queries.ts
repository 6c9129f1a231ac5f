import { queryOptions } from '@tanstack/react-query';
import type { Group } from '../../contracts/groups.ts';
import { get } from '../data/client.ts';

const POLL_MS = { group: 2_000, list: 10_000 };

export function groupPath(id: string, rest = ''): string {
  return `/groups/${encodeURIComponent(id)}${rest}`;
}

export function groupQuery(id: string) {
  return queryOptions({
    queryKey: ['groups', id],
    queryFn: () => get<Group>(groupPath(id)),
    refetchInterval: ({ state }) => (state.data?.outcome ? false : POLL_MS.group),
  });
}

export const openGroupsQuery = queryOptions({
  queryKey: ['groups'],
  queryFn: async () => (await get<{ groups: Group[] }>('/groups', { open: 'true' })).groups,
  refetchInterval: POLL_MS.list,
});
