import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { repositoriesQuery } from '../data/queries.ts';

function segmentsOf(repo: string): string[] {
  return repo.replace(/(\/?\.git)?\/*$/, '').split(/[/:\\]/);
}

/** The last two segments of a URL, or the last of a path, and as many more as tell it from the others. */
export function repoName(repo: string, others: string[]): string {
  const ending = (address: string, length: number): string => segmentsOf(address).slice(-length).join('/');
  const rivals = others.filter((other) => segmentsOf(other).join('/') !== segmentsOf(repo).join('/'));
  for (let length = repo.startsWith('/') ? 1 : 2; length < segmentsOf(repo).length; length++)
    if (!rivals.some((other) => ending(other, length) === ending(repo, length))) return ending(repo, length);
  return repo;
}

export function RepoName({ repo }: { repo: string }): ReactNode {
  return repoName(repo, useQuery({ ...repositoriesQuery, staleTime: 10_000 }).data ?? []);
}
