import { useMutation } from '@tanstack/react-query';
import {
  Ban,
  Boxes,
  GitBranch,
  GitMerge,
  GitPullRequest,
  type LucideIcon,
  MessageSquareText,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Outcome } from '../../contracts/task.ts';
import { shortHash } from '../../contracts/wording.ts';
import { post, taskPath } from '../data/client.ts';
import { useCommandSender } from '../data/commands.ts';
import { type LiveTask, liveTaskKey } from '../data/live-task.ts';
import { canWrite, queryClient } from '../data/queries.ts';
import { groupPath } from '../groups/queries.ts';
import { Empty } from '../ui/Empty.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { Failure } from '../ui/Notice.tsx';
import { CommandState } from './CommandForm.tsx';

const ENDINGS: Record<Outcome, [LucideIcon, string]> = {
  answered: [MessageSquareText, 'Answered, with no change'],
  split: [Boxes, 'Each part gets a task of its own'],
  merged: [GitMerge, 'The pull request was merged'],
  closed: [GitPullRequest, 'The pull request was closed'],
  branched: [GitBranch, 'The change is on a branch'],
  unpublished: [Ban, 'The change was approved, and not published'],
  cancelled: [Ban, 'The task was cancelled'],
  expired: [Ban, 'The task expired'],
};

export function Result({ live: { task, events } }: { live: LiveTask }): ReactNode {
  const { outcome, branch, commit, pullRequest } = task;
  const sender = useCommandSender(task.id);
  const raising = useMutation({
    mutationFn: () => post(taskPath(task.id, '/pull-request')),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: liveTaskKey(task.id) }),
  });
  const open: [LucideIcon, string] = pullRequest
    ? [GitPullRequest, 'The pull request is open']
    : [GitBranch, 'The change is approved'];
  const [icon, title] = outcome ? ENDINGS[outcome] : open;

  return (
    <div className={branch || outcome === 'answered' || outcome === 'split' ? 'card published' : 'card'}>
      <Empty icon={icon} title={title}>
        {(outcome === 'cancelled' || outcome === 'expired') && (
          <p>{events.findLast(({ type }) => type === 'done')?.text}</p>
        )}
        {branch && (
          <p>
            Commit <code>{shortHash(commit ?? '')}</code> is on <code className="whole">{branch}</code> in{' '}
            {task.repo}
          </p>
        )}
        {pullRequest && (
          <div className="row">
            <a className="button primary" href={pullRequest.url} target="_blank" rel="noreferrer">
              Open pull request {pullRequest.number}
            </a>
            {!outcome && canWrite() && (
              <button type="button" onClick={() => sender.send('wake', {})}>
                Refresh status
              </button>
            )}
          </div>
        )}
        {outcome && branch && task.forge && !pullRequest && canWrite() && (
          <button type="button" disabled={raising.isPending} onClick={() => raising.mutate()}>
            Open its pull request
          </button>
        )}
        {task.group && (
          <Link className={outcome === 'split' ? 'button primary' : 'button'} href={groupPath(task.group)}>
            Open the group
          </Link>
        )}
        <Failure error={raising.error} />
        <CommandState sender={sender} />
      </Empty>
      {outcome === 'answered' && task.plan?.answer && (
        <section className="padded final-answer" aria-label="Answer">
          <Markdown text={task.plan.answer} />
        </section>
      )}
    </div>
  );
}
