import { useQuery } from '@tanstack/react-query';
import { Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { describeVerification } from '../../contracts/recipes.ts';
import { useTitle } from '../hooks/title.ts';
import { Empty } from '../ui/Empty.tsx';
import { Loaded } from '../ui/Loaded.tsx';
import { Time } from '../ui/Time.tsx';
import { recipePath, recipesQuery } from './queries.ts';
import { RecipeBadge } from './RecipeBadge.tsx';

export function RecipesPage(): ReactNode {
  useTitle('Recipes');
  return (
    <div className="page stack loose">
      <h1>Recipes</h1>
      <Loaded query={useQuery(recipesQuery)}>
        {(recipes) =>
          recipes.length === 0 ? (
            <Empty icon={Wrench} title="No recipes">
              <p>When a repository's tests do not run, the agent proposes an environment for them here.</p>
            </Empty>
          ) : (
            <ul className="card rows">
              {recipes.map(({ id, repo, status, verification, createdAt }) => (
                <li key={id}>
                  <Link href={recipePath(id)} className="task-row">
                    <div className="grow">
                      <strong>{repo}</strong>
                      <small>{describeVerification(verification)}</small>
                    </div>
                    <RecipeBadge status={status} />
                    <span className="age muted">
                      <Time at={createdAt} />
                    </span>
                  </Link>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </div>
  );
}
