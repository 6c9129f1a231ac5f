import { useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { TaskSummary } from '../../contracts/task.ts';
import { type Parameters, taskPath } from '../data/client.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { RepoName } from '../ui/RepoName.tsx';
import { StatusBadge } from '../ui/StatusBadge.tsx';
import { Time } from '../ui/Time.tsx';
import { type Group, tasksQuery } from './groups.ts';

interface Props {
  group: Group;
  filter: Parameters;
  showsEmpty: boolean;
}

export function TaskGroup({ group, filter, showsEmpty }: Props): ReactNode {
  const query = useInfiniteQuery(tasksQuery({ ...filter, ...group.filter }));
  const tasks = query.data?.pages.flatMap((page) => page.tasks) ?? [];
  if (tasks.length === 0 && !showsEmpty && !query.isLoadingError) return null;

  return (
    <section className="stack tight" aria-label={group.title}>
      <h2 className="row">
        {group.title}
        {tasks.length > 0 && (
          <span className="badge">{`${tasks.length}${query.hasNextPage ? '+' : ''}`}</span>
        )}
      </h2>
      <Loaded query={query}>
        {() => (
          <ul className="card rows">
            {tasks.map((task) => (
              <TaskRow key={task.id} task={task} />
            ))}
            {tasks.length === 0 && <li className="padded muted">Nothing is waiting for your review.</li>}
            {query.hasNextPage && (
              <li>
                <button type="button" className="quiet more" onClick={() => query.fetchNextPage()}>
                  {query.isFetchingNextPage ? 'Loading…' : 'Show more'}
                </button>
              </li>
            )}
          </ul>
        )}
      </Loaded>
    </section>
  );
}

function TaskRow({ task }: { task: TaskSummary }): ReactNode {
  const { id, title, repo, requester, reviewers, blocked, waitingSince, updatedAt } = task;
  const people = reviewers.length > 0 ? `for ${reviewers.join(', ')}` : `by ${requester}`;
  return (
    <li>
      <Link href={taskPath(id)} className="task-row">
        <span className="grow">
          <strong>{title}</strong>
          <small className="one-line">
            <RepoName repo={repo} /> · {blocked?.reason ?? people}
          </small>
        </span>
        <StatusBadge task={task} />
        <small className="age">
          {waitingSince && 'waiting '}
          <Time at={waitingSince ?? updatedAt} isSpan={waitingSince !== null} />
        </small>
      </Link>
    </li>
  );
}
