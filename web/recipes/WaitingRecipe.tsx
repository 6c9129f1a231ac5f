import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Task } from '../../contracts/task.ts';
import { Notice } from '../ui/Notice.tsx';
import { RepoName } from '../ui/RepoName.tsx';
import { listRecipes, RECIPES_KEY, recipePath } from './queries.ts';

/** Points to a recipe that waits: for the task's repository, or with no task for any. */
export function WaitingRecipe({ task }: { task?: Task }): ReactNode {
  const { repo, revision } = task ?? {};
  const { data: [recipe] = [] } = useQuery({
    queryFn: () => listRecipes({ repo, status: 'proposed' }),
    // The task may have proposed one on the way to a revision.
    queryKey: [RECIPES_KEY, { repo, revision }],
    placeholderData: keepPreviousData,
  });
  if (!recipe) return null;

  const link = (
    <Link href={recipePath(recipe.id)} className="button">
      See the recipe
    </Link>
  );
  return (
    <Notice tone="info" action={link}>
      A recipe that makes{' '}
      {task ? (
        "this repository's tests"
      ) : (
        <>
          the tests of <RepoName repo={recipe.repo} />
        </>
      )}{' '}
      run waits for an admin.
    </Notice>
  );
}
