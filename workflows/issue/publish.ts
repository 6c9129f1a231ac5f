import { ActivityCancellationType } from '@temporalio/workflow';
import type { Base } from '../../contracts/content.ts';
import type { Approval, ChangeRef } from '../../contracts/state.ts';
import type { PullRequest } from '../../contracts/task.ts';
import { shortHash } from '../../contracts/wording.ts';
import { steps } from '../activities.ts';
import type { Task } from './task.ts';
import {
  dropRound,
  end,
  markPushed,
  recheck,
  rejoinPullRequest,
  setPullRequest,
  setWoken,
  startFollowing,
} from './transitions.ts';

/** A write that lands while the task is being cancelled still has to be recorded. */
const WAIT_IF_CANCELLED = { cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED };

const WHY_REVIEW_AGAIN = {
  moved: (branch: string) => `Someone has pushed to ${branch} meanwhile. The change builds on that`,
  'base-rewritten': () =>
    'The commit that was merged in has been removed from the base branch. It is taken out',
  unshown: (branch: string) => `The gate did not show what this changes on ${branch}. Now it does`,
};

export async function publish(task: Task): Promise<void> {
  const { approval, change, branch, pullRequest, publish: mode } = task.state;
  if (!approval || !change) throw new Error('Nothing has been approved.');

  if (branch && pullRequest) return publishFurther(task, approval, change, branch, pullRequest);
  if (mode === 'none') return end(task, 'unpublished', 'Done. The change was approved and not published.');
  if (!branch) return pushFirst(task, approval);
  return openPullRequest(task, approval, branch, change.base);
}

async function pushFirst(task: Task, approval: Approval): Promise<void> {
  const summary = `Push revision ${approval.revision} to a new branch`;
  const { branch, commit, pullRequest, whyNoPullRequest } = await steps(
    summary,
    WAIT_IF_CANCELLED,
  ).pushBranch({
    approval,
  });
  if (pullRequest) return rejoinPullRequest(task, branch, commit, pullRequest);

  markPushed(task, approval.revision, branch, commit);
  task.note('pushed', `Pushed ${shortHash(commit)} to ${branch}`, { data: { branch, commit } });
  if (!whyNoPullRequest || task.state.status === 'done') return;

  if (task.state.publish === 'pull-request') task.note('note', whyNoPullRequest);
  endAtBranch(task, branch);
}

function endAtBranch(task: Task, branch: string): void {
  end(task, 'branched', `Done. The change is on the branch ${branch}.`);
}

async function openPullRequest(
  task: Task,
  { revision }: Approval,
  branch: string,
  base: Base,
): Promise<void> {
  const { state } = task;
  const summary = 'Open a pull request, if a forge is connected';
  const opened =
    state.publish === 'pull-request' &&
    (await steps(summary, WAIT_IF_CANCELLED).openPullRequest({ revision, branch, base }));
  if (opened) {
    setPullRequest(task, opened);
    task.note('pull-request-opened', `Opened ${opened.url}`, { data: { ...opened } });
  }
  if (state.status === 'done') return;

  if (opened) startFollowing(task);
  else endAtBranch(task, branch);
}

/** Adds an approved revision to the open pull request. Declining to publish it drops it, and the pull request goes on as it was. */
async function publishFurther(
  task: Task,
  approval: Approval,
  change: ChangeRef,
  branch: string,
  { number }: PullRequest,
): Promise<void> {
  const { state } = task;
  const { revision } = approval;
  const data = { branch, revision, isFurther: true };
  const summary = `Push revision ${revision} to ${branch}`;
  const pushed =
    state.publish === 'none'
      ? undefined
      : await steps(summary, WAIT_IF_CANCELLED).pushRevision({ approval, branch, number });

  if (pushed && 'commit' in pushed) {
    markPushed(task, revision, branch, pushed.commit);
    task.note('pushed', `Pushed ${shortHash(pushed.commit)} to ${branch}`, { data: { ...pushed, ...data } });
  }
  if (state.status === 'done') return;

  const obstacle = pushed && 'obstacle' in pushed ? pushed.obstacle : undefined;
  if (obstacle === 'merged' || obstacle === 'closed')
    return end(
      task,
      obstacle,
      `Done. The pull request was ${obstacle} before revision ${revision} was pushed.`,
    );
  if (obstacle && obstacle !== 'unchanged') {
    recheck(task, change, null);
    return task.note('note', `${WHY_REVIEW_AGAIN[obstacle](branch)}, and has to be approved again.`);
  }

  if (obstacle) task.note('pushed', `Revision ${revision} changes nothing on ${branch}`, { data });
  if (!pushed) dropRound(task, revision);
  // Comments that were made during this round have waited.
  setWoken(task, true);
  startFollowing(task);
}
