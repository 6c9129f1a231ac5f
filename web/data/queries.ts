import { MutationCache, QueryCache, QueryClient, queryOptions, skipToken } from '@tanstack/react-query';
import { type ServiceStatus, type Session, WRONG_USER } from '../../contracts/api.ts';
import type { Revision } from '../../contracts/content.ts';
import type { DiffQuery, FileContent, FileDiff, FileQuery } from '../../contracts/review.ts';
import { get, hasCode, request, taskPath, UNREACHABLE } from './client.ts';
import { bindPageTo } from './page-user.ts';

const NEVER_CHANGES = { staleTime: Number.POSITIVE_INFINITY };

/** Null while nobody is signed in. */
export const sessionQuery = queryOptions({
  queryKey: ['session'],
  async queryFn(): Promise<Session | null> {
    try {
      const session = await get<Session>('/session');
      bindPageTo(session.user);
      return session;
    } catch (error) {
      if (hasCode(error, 'unauthorized')) return null;
      throw error;
    }
  },
  ...NEVER_CHANGES,
});

/** What the API said on finding the browser signed in as someone else than this page's user. */
export const otherUserQuery = queryOptions<string>({ queryKey: ['other-user'], queryFn: skipToken });

function handleSignOut(error: Error): void {
  if (hasCode(error, 'unauthorized')) queryClient.setQueryData(sessionQuery.queryKey, null);
  if (hasCode(error, WRONG_USER)) queryClient.setQueryData(otherUserQuery.queryKey, error.message);
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: handleSignOut }),
  mutationCache: new MutationCache({ onError: handleSignOut }),
  defaultOptions: {
    // HULA may be on localhost, which is reachable even when the browser is offline.
    queries: {
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && hasCode(error, UNREACHABLE),
    },
    mutations: { networkMode: 'always' },
  },
});

export const statusQuery = queryOptions({
  queryKey: ['status'],
  queryFn: () => get<ServiceStatus>('/status'),
});

export function revisionQuery(taskId: string, number: number) {
  return queryOptions({
    queryKey: ['revision', taskId, number],
    queryFn: () => get<Revision>(taskPath(taskId, `/revisions/${number}`)),
    ...NEVER_CHANGES,
  });
}

export function diffQuery(taskId: string, query: DiffQuery) {
  return queryOptions({
    queryKey: ['diff', taskId, query],
    queryFn: async () => (await get<{ files: FileDiff[] }>(taskPath(taskId, '/diff'), query)).files,
    ...NEVER_CHANGES,
  });
}

export function fileQuery(taskId: string, query: Partial<FileQuery>) {
  return queryOptions({
    queryKey: ['file', taskId, query],
    queryFn: () => get<FileContent>(taskPath(taskId, '/file'), query),
  });
}

export function blobQuery(hash: string) {
  return queryOptions({
    queryKey: ['blob', hash],
    queryFn: async () => (await request(`/blobs/${hash}`)).text(),
    ...NEVER_CHANGES,
  });
}

export const repositoriesQuery = queryOptions({
  queryKey: ['repositories'],
  async queryFn() {
    const { repositories, unread } = await get<Record<'repositories' | 'unread', string[]>>('/repositories');
    return repositories.filter((repo) => !unread.includes(repo));
  },
});

export function currentUser(): string {
  return queryClient.getQueryData(sessionQuery.queryKey)?.user ?? '';
}

/** False for viewers, whose write requests the API would reject. */
export function canWrite(): boolean {
  return queryClient.getQueryData(sessionQuery.queryKey)?.role !== 'viewer';
}
