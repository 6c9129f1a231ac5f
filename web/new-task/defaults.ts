import { useQuery } from '@tanstack/react-query';
import type { Defaults } from '../../contracts/api.ts';
import { get } from '../data/client.ts';
import { useDebounced } from '../hooks/timing.ts';
import type { TaskForm } from './form.ts';

/** A link is looked up in its tracker, which should not happen for every key. */
const LINK_PAUSE_MS = 600;

/** What the task would get for what the form leaves alone. Unknown while the repository or the link is not valid. */
export function useDefaults({ repo, source, link }: TaskForm): Defaults | undefined {
  const query = {
    repo: useDebounced(repo.trim(), source === 'link' ? LINK_PAUSE_MS : 150),
    issue: useDebounced(source === 'link' ? link.trim() : '', LINK_PAUSE_MS),
  };
  return useQuery({
    queryKey: ['defaults', query],
    queryFn: ({ signal }) => get<Defaults>('/defaults', query, signal),
  }).data;
}
