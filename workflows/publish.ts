import { ActivityCancellationType, sleep } from '@temporalio/workflow';
import { toMilliseconds } from '../contracts/fields.ts';
import { shortHash } from '../contracts/wording.ts';
import { steps, unlessInterrupted } from './activities.ts';
import type { Task } from './task.ts';
import { end, startWaiting, startWork } from './transitions.ts';

/** A write that lands while the task is being cancelled still has to be recorded. */
const TO_THE_END = { cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED };

export async function publish(task: Task): Promise<void> {
  const { state } = task;
  const { approval, live, base, branch } = state;
  if (!approval || !base) throw new Error('Nothing has been approved.');

  if (state.publish === 'none') {
    end(task, 'unpublished', 'Done. The change was approved and not published.');
    return;
  }

  if (!branch) {
    const summary = `Push revision ${approval.revision} to a new branch`;
    const pushed = await steps(state, summary, TO_THE_END).pushBranch({ live, approval });
    Object.assign(state, pushed);
    task.note('pushed', `Pushed ${shortHash(pushed.commit)} to ${pushed.branch}`, { data: { ...pushed } });
    return;
  }

  if (state.publish === 'pull-request') {
    const summary = 'Open a pull request, if a forge is connected';
    state.pullRequest = await steps(state, summary, TO_THE_END).openPullRequest({
      live,
      approval,
      branch,
      base,
    });
  }
  if (state.pullRequest) {
    task.note('pull-request-opened', `Opened ${state.pullRequest.url}`, { data: { ...state.pullRequest } });
  }
  if (state.status === 'done') return;

  if (state.pullRequest) {
    startWork(state, 'pull-request');
    startWaiting(state);
  } else {
    end(task, 'branched', `Done. The change is on the branch ${branch}.`);
  }
}

/** Looks at the pull request now and then, or when woken, until it is merged or closed. */
export async function followPullRequest(task: Task): Promise<void> {
  const { state } = task;
  const number = state.pullRequest?.number ?? 0;
  if (state.status === 'review' && !task.isWoken) {
    const summary = `Waiting for pull request ${number} to be merged`;
    await unlessInterrupted(sleep(toMilliseconds(state.setup.timers.pollEvery), { summary }));
  }
  task.isWoken = false;

  const found = await unlessInterrupted(
    steps(state, `Look at pull request ${number}`).checkPullRequest({ number }),
  );
  if (found !== 'open') {
    end(task, found, `Done. The pull request was ${found}.`);
  } else if (state.status === 'working') {
    startWaiting(state);
    task.recorder.touch();
  }
}
