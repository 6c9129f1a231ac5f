import { useMutation, useQuery } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { describeVerification, type Recipe, type RecipeDecision } from '../../contracts/recipes.ts';
import { post, request, taskPath } from '../data/client.ts';
import { queryClient, sessionQuery } from '../data/queries.ts';
import { useTitle } from '../hooks/title.ts';
import { CheckRow } from '../task/code/CheckRow.tsx';
import { confirmLoss } from '../ui/ask.tsx';
import { Loaded } from '../ui/Loaded.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { Failure, Notice } from '../ui/Notice.tsx';
import { Time } from '../ui/Time.tsx';
import { RECIPES_KEY, recipePath, recipeQuery } from './queries.ts';
import { RecipeBadge } from './RecipeBadge.tsx';

export function RecipePage({ id }: { id: string }): ReactNode {
  useTitle('Recipe');
  return (
    <div className="page stack loose">
      <Loaded query={useQuery(recipeQuery(id))}>{(recipe) => <RecipeView recipe={recipe} />}</Loaded>
    </div>
  );
}

function RecipeView({ recipe }: { recipe: Recipe }): ReactNode {
  const { id, repo, status, config, task, verification, decidedBy } = recipe;
  return (
    <>
      <header className="stack tight">
        <div className="row wrap">
          <h1 className="grow">Recipe for {repo}</h1>
          <RecipeBadge status={status} />
        </div>
        <p className="muted">
          <code>{id}</code> Proposed <Time at={recipe.createdAt} /> by{' '}
          {task ? <Link href={taskPath(task)}>{task}</Link> : <code>hula doctor --fix</code>}
          {decidedBy && `, and ${status === 'rejected' ? 'rejected' : 'approved'} by ${decidedBy}`}.
        </p>
      </header>
      <section className="stack tight" aria-label="Without it">
        <h2>Without it</h2>
        <Markdown text={recipe.problem} />
      </section>
      <section className="card rows" aria-label="Recipe">
        <div className="row wrap line">
          <h2 className="grow">What tasks run with it</h2>
          <a
            className="button small"
            href={`data:application/yaml,${encodeURIComponent(config)}`}
            download="hula.yml"
          >
            <Download /> Save, to commit as .hula.yml
          </a>
        </div>
        <pre className="padded">{config}</pre>
      </section>
      <section className="card rows checks" aria-label="Verification">
        <div className="row line">
          <h2>{describeVerification(verification)}</h2>
        </div>
        {verification.checks.map((check) => (
          <CheckRow key={check.name} check={check} />
        ))}
      </section>
      {verification.dropped.length > 0 && (
        <Notice tone="warning">Detected, and left out: {verification.dropped.join(', ')}</Notice>
      )}
      <section className="stack tight" aria-label="The model's explanation">
        <h2>The model ({recipe.model}) says</h2>
        <Markdown text={recipe.explanation} />
      </section>
      <Decision recipe={recipe} />
    </>
  );
}

function Decision({ recipe: { id, status } }: { recipe: Recipe }): ReactNode {
  const { mutate, isPending, error } = useMutation({
    mutationFn: (action: RecipeDecision | 'remove') =>
      action === 'remove'
        ? request(recipePath(id), { method: 'DELETE' })
        : post(`${recipePath(id)}/${action}`),
    onSuccess(_, action) {
      if (action === 'remove') navigate('/recipes');
      return queryClient.invalidateQueries({ queryKey: [RECIPES_KEY] });
    },
  });
  async function remove(): Promise<void> {
    const consequence = 'It is deleted for good, and the agent may propose another.';
    if (await confirmLoss('Remove this recipe?', consequence, 'Remove it')) mutate('remove');
  }
  const button = (label: string, onClick: () => void, className?: string): ReactNode => (
    <button type="button" className={className} disabled={isPending} onClick={onClick}>
      {label}
    </button>
  );

  if (useQuery(sessionQuery).data?.role !== 'admin')
    return <p className="muted">Only an admin can approve, reject or remove a recipe.</p>;
  return (
    <>
      <Failure error={error} />
      <div className="row wrap end">
        {status !== 'approved' && (
          <small className="grow">Approving makes it the one recipe of every task on this repository.</small>
        )}
        {button('Remove', remove, 'quiet')}
        {status === 'proposed' && button('Reject', () => mutate('reject'))}
        {status === 'approved'
          ? button('Stop using it', () => mutate('reject'))
          : button('Approve', () => mutate('approve'), 'primary')}
      </div>
    </>
  );
}
