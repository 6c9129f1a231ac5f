import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Task } from '../../contracts/task.ts';
import { Notice } from '../ui/Notice.tsx';
import { listRecipes, RECIPES_KEY, recipePath } from './queries.ts';

/** Points from a task to the recipe that waits for its repository. */
export function WaitingRecipe({ task: { repo, revision } }: { task: Task }): ReactNode {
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
      A recipe that makes this repository's tests run waits for an admin.
    </Notice>
  );
}
