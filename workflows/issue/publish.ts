import { ActivityCancellationType } from '@temporalio/workflow';
import type { Approval } from '../../contracts/state.ts';
import type { PullRequest } from '../../contracts/task.ts';
import { shortHash } from '../../contracts/wording.ts';
import { steps } from '../activities.ts';
import type { Task } from './task.ts';
import { end, goBack, startWaiting, startWork } from './transitions.ts';

/** A write that lands while the task is being cancelled still has to be recorded. */
const TO_THE_END = { cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED };

export async function publish(task: Task): Promise<void> {
  const { state } = task;
  const { approval, base, branch, pullRequest } = state;
  if (!approval || !base) throw new Error('Nothing has been approved.');

  if (branch && pullRequest) return publishFurther(task, approval, branch, pullRequest);

  if (state.publish === 'none') {
    end(task, 'unpublished', 'Done. The change was approved and not published.');
    return;
  }

  if (!branch) {
    const summary = `Push revision ${approval.revision} to a new branch`;
    const pushed = await steps(state, summary, TO_THE_END).pushBranch({ approval });
    Object.assign(state, pushed);
    if (pushed.pullRequest) {
      state.parents = [base.commit];
      task.note(
        'note',
        `The task has ${pushed.pullRequest.url} from before it was reset, and goes on there.`,
      );
    } else {
      state.pushed = approval.revision;
      task.note('pushed', `Pushed ${shortHash(pushed.commit)} to ${pushed.branch}`, { data: { ...pushed } });
    }
    return;
  }

  if (state.publish === 'pull-request') {
    const summary = 'Open a pull request, if a forge is connected';
    state.pullRequest = await steps(state, summary, TO_THE_END).openPullRequest({
      revision: approval.revision,
      branch,
      base,
    });
  }
  if (state.pullRequest) {
    task.note('pull-request-opened', `Opened ${state.pullRequest.url}`, { data: { ...state.pullRequest } });
  }
  if (state.status === 'done') return;

  if (state.pullRequest) {
    startFollowing(task);
  } else {
    end(task, 'branched', `Done. The change is on the branch ${branch}.`);
  }
}

/** Adds an approved revision to the open pull request. Declining to publish it drops it, and the pull request goes on as it was. */
async function publishFurther(
  task: Task,
  approval: Approval,
  branch: string,
  { number }: PullRequest,
): Promise<void> {
  const { state } = task;
  const { revision } = approval;
  const pushed =
    state.publish === 'none'
      ? undefined
      : await steps(state, `Push revision ${revision} to ${branch}`, TO_THE_END).pushRevision({
          approval,
          branch,
          number,
        });

  if (pushed && 'commit' in pushed) {
    Object.assign(state, { commit: pushed.commit, parents: [pushed.commit], pushed: revision });
    task.note('pushed', `Pushed ${shortHash(pushed.commit)} to ${branch}`, {
      data: { ...pushed, branch, revision, isFurther: true },
    });
  }
  if (state.status === 'done') return;

  const obstacle = pushed && 'obstacle' in pushed ? pushed.obstacle : undefined;
  if (obstacle === 'merged' || obstacle === 'closed')
    return end(
      task,
      obstacle,
      `Done. The pull request was ${obstacle} before revision ${revision} was pushed.`,
    );
  if (obstacle === 'moved') {
    const { change } = state;
    goBack(state, 'code');
    if (change) state.draft.attempts.push({ change });
    task.note(
      'note',
      `Someone has pushed to ${branch} meanwhile. The change builds on that, and has to be approved again.`,
    );
    return;
  }

  if (obstacle)
    task.note('pushed', `Revision ${revision} changes nothing on ${branch}`, {
      data: { branch, revision, isFurther: true },
    });
  if (!pushed) {
    state.live = { ...state.live, code: state.pushed ?? undefined };
    task.note('note', `Revision ${revision} was dropped.`);
  }
  Object.assign(state, { publish: 'pull-request', change: pushed ? state.change : null });
  // What was said while this revision was under way has waited.
  task.isWoken = true;
  startFollowing(task);
}

function startFollowing({ state }: Task): void {
  startWork(state, 'pull-request');
  startWaiting(state);
}
