import { isLocalRepo, repoAddress } from '../contracts/fields.ts';
import type { LessonList } from '../contracts/lessons.ts';
import { gitText, unlessRefused } from '../lib/git/run.ts';
import { type ApiClient, connect } from './client.ts';
import { repoAddressOf } from './options.ts';
import { colour, inform, plain } from './terminal.ts';

async function originOf(folder: string): Promise<string | undefined> {
  const url = await unlessRefused(gitText(['remote', 'get-url', 'origin'], { cwd: folder })).catch(
    () => undefined,
  );
  return repoAddress.safeParse(url?.replace(/^(https?:\/\/)[^/]*@/, '$1')).data;
}

async function hasTasks(api: ApiClient, repo: string): Promise<boolean> {
  return (await api.list({ repo, limit: '1' })).tasks.length > 0;
}

/** Tasks from a tracker know a repository by its remote address, so a clone stands for that unless it has tasks itself. */
export async function knownRepoAddressOf(given: string): Promise<string> {
  const api = connect();
  const address = await repoAddressOf(given);
  const origin = isLocalRepo(address) ? await originOf(address) : undefined;
  for (const repo of origin ? [address, origin] : [address]) if (await hasTasks(api, repo)) return repo;

  const { total } = await api.json<LessonList>(`/lessons?${new URLSearchParams({ repo: address })}`);
  const repo = total > 0 ? address : (origin ?? address);
  inform(colour.yellow(plain(`No task has used ${repo} yet. Check that tasks will name it so.`)));
  return repo;
}
