import { useQuery } from '@tanstack/react-query';
import { Boxes, Coins, ExternalLink, FolderGit2, GitBranch, Users } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Task } from '../../contracts/task.ts';
import { count, describeSpending } from '../../contracts/wording.ts';
import { taskPath } from '../data/client.ts';
import { canWrite, statusQuery } from '../data/queries.ts';
import { groupPath } from '../groups/queries.ts';
import { NextButton } from '../inbox/NextButton.tsx';
import { PriorityBadge } from '../ui/Priority.tsx';
import { RepoName } from '../ui/RepoName.tsx';
import { StatusBadge } from '../ui/StatusBadge.tsx';
import { Time } from '../ui/Time.tsx';
import { describeReviewers, withVisibleControls } from '../ui/text.ts';
import { AssignDialog, CancelDialog, ChangeModelDialog, MoveBaseDialog } from './dialogs.tsx';

export function Header({ task }: { task: Task }): ReactNode {
  const [dialog, setDialog] = useState<'cancel' | 'base' | 'model' | 'assign'>();
  const service = useQuery(statusQuery).data;
  const { base, issue, status, waitingSince, temporalUrl } = task;
  const close = (): void => setDialog(undefined);
  const canMoveBase = !task.branch && (status === 'review' || status === 'blocked');

  return (
    <header className="task-header">
      <h1>
        {issue.key && <span className="muted">{issue.key} </span>}
        {withVisibleControls(task.title)}
      </h1>
      <div className="row wrap actions">
        {task.ticket && (
          <a className="button quiet" href={task.ticket.url} target="_blank" rel="noreferrer">
            Issue <ExternalLink />
          </a>
        )}
        {temporalUrl && (
          <a className="button quiet" href={temporalUrl} target="_blank" rel="noreferrer">
            Temporal <ExternalLink />
          </a>
        )}
        {status !== 'done' && canWrite() && (
          <button type="button" className="quiet" onClick={() => setDialog('cancel')}>
            Cancel task
          </button>
        )}
        {canWrite() && <NextButton current={task} />}
      </div>

      <ul className="facts">
        <li>
          <Link href={taskPath(task.id)} title="What the task needs next" aria-live="polite">
            <StatusBadge task={task} />
          </Link>
          {waitingSince && (
            <span>
              for <Time at={waitingSince} isSpan />
            </span>
          )}
        </li>
        {status !== 'done' && (
          <li>
            <PriorityBadge priority={task.priority} />
            <Users aria-label="Reviewers:" />
            <span className={task.unableReviewers.length > 0 ? 'warning' : undefined}>
              {describeReviewers(task) || 'Anyone'}
            </span>
            {canWrite() && (
              <button
                type="button"
                className="link"
                title="Change the priority or the reviewers"
                onClick={() => setDialog('assign')}
              >
                Assign
              </button>
            )}
          </li>
        )}
        <li title={task.repo}>
          <FolderGit2 /> <RepoName repo={task.repo} />
        </li>
        {base && (
          <li>
            <GitBranch /> {base.branch} <span className="mono">{base.commit.slice(0, 7)}</span>
            {!!base.behind && status !== 'done' && (
              <span className="warning">{count(base.behind, 'commit')} behind</span>
            )}
          </li>
        )}
        {canMoveBase && canWrite() && (!base || !!base.behind) && (
          <li>
            <button type="button" className="link" onClick={() => setDialog('base')}>
              {base ? 'Move the base' : 'Choose another base'}
            </button>
          </li>
        )}
        {task.group && (
          <li>
            <Boxes />
            <Link href={groupPath(task.group)}>
              {task.part ? `Part ${task.part} of a group` : 'The plan of a group'}
            </Link>
          </li>
        )}
        <li
          title={
            task.usage.cost === null ? 'No cost is counted: the model has no price in hula.yml.' : undefined
          }
        >
          <Coins /> {describeSpending(task)}
          {task.group && ', of a budget that the whole group spends'}
        </li>
        {(status === 'working' || status === 'review') && canWrite() && !!service?.profiles.length && (
          <li>
            <button type="button" className="link" onClick={() => setDialog('model')}>
              Change the model
            </button>
          </li>
        )}
      </ul>

      {dialog === 'cancel' && <CancelDialog task={task} onClose={close} />}
      {dialog === 'model' && service && <ChangeModelDialog task={task} status={service} onClose={close} />}
      {dialog === 'assign' && <AssignDialog task={task} onClose={close} />}
      {dialog === 'base' && <MoveBaseDialog task={task} onClose={close} />}
    </header>
  );
}
