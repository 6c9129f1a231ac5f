import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { isOwnGate, subjectOf } from '../../contracts/rules.ts';
import type { TaskSummary } from '../../contracts/task.ts';
import { taskPath } from '../data/client.ts';
import { canWrite, currentUser } from '../data/queries.ts';
import { PriorityBadge } from '../ui/Priority.tsx';
import { RepoName } from '../ui/RepoName.tsx';
import { StatusBadge } from '../ui/StatusBadge.tsx';
import { Time } from '../ui/Time.tsx';
import { describeReviewers, withVisibleControls } from '../ui/text.ts';

export function TaskRow({ task }: { task: TaskSummary }): ReactNode {
  const { id, issueKey, title, repo, priority, status, waitingSince, queuePosition, createdAt, updatedAt } =
    task;
  const since = queuePosition ? createdAt : waitingSince;
  return (
    <Link href={taskPath(id)} className="task-row">
      <span className="grow">
        {status !== 'done' && <PriorityBadge priority={priority} />}
        {issueKey && <span className="muted">{issueKey} </span>}
        <strong>{withVisibleControls(title)}</strong>
        <small className={task.blocked ? 'one-line' : undefined}>
          <RepoName repo={repo} /> ·{' '}
          {task.group && `${task.part ? `part ${task.part}` : 'the plan'} of a group · `}
          {withVisibleControls(detailOf(task))}
        </small>
      </span>
      <StatusBadge task={task} />
      <small className="age">
        {since && 'waiting '}
        <Time at={since ?? updatedAt} isSpan={since !== null} />
      </small>
    </Link>
  );
}

function detailOf(task: TaskSummary): string {
  if (task.blocked) return task.blocked.reason;
  const people = task.reviewers.length > 0 ? `for ${describeReviewers(task)}` : `by ${task.requester}`;
  return task.status === 'review' && canWrite() && isOwnGate(task, currentUser())
    ? `${people} · you started it, so someone else approves its ${subjectOf(task)}`
    : people;
}
