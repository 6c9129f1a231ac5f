import { CancellationScope, sleep } from '@temporalio/workflow';
import { toMilliseconds } from '../../contracts/fields.ts';
import type { PullRequestCommand, PullRequestLook } from '../../contracts/steps.ts';
import { steps, unlessInterrupted } from '../activities.ts';
import { markCaughtUp } from './draft.ts';
import { receive } from './signals.ts';
import type { Task } from './task.ts';
import { end, goBack, setWoken, startWaiting } from './transitions.ts';

/** Ends the task if its pull request has ended. True if there is feedback to act on. */
export async function pollPullRequest(task: Task, wantsNews: boolean): Promise<boolean> {
  const { state } = task;
  const { pullRequest, branch, revision } = state;
  if (!pullRequest || !branch) return false;

  const { number } = pullRequest;
  const found = await unlessInterrupted<PullRequestLook>(
    steps(`Look at pull request ${number}`).checkPullRequest({ number, branch, revision, wantsNews }),
  );
  if (typeof found === 'object') {
    await takeCommands(task, found.commands);
    return found.hasNews;
  }
  if (found === 'merged' || found === 'closed') end(task, found, `Done. The pull request was ${found}.`);
  return found === 'news';
}

/** They are taken or refused like signals. One that interrupts the turn ends it here. */
function takeCommands(task: Task, commands: PullRequestCommand[]): Promise<void> {
  for (const { name, payload } of commands)
    void CancellationScope.nonCancellable(() => receive(task, name, payload));
  return unlessInterrupted(Promise.resolve());
}

/** Polls the pull request now and then, or when woken. Comments, failing CI and conflicts send the task back to its code. */
export async function followPullRequest(task: Task): Promise<void> {
  const { state } = task;
  if (state.status === 'review' && !state.isWoken) {
    const summary = `Waiting for pull request ${state.pullRequest?.number} to be reviewed and merged`;
    await task.sleep(sleep(toMilliseconds(state.setup.timers.pollEvery), { summary }));
  }
  setWoken(task, false);

  if (await pollPullRequest(task, true)) {
    goBack(task, 'code');
    task.recorder.touch();
  } else if (state.status === 'working') {
    startWaiting(task);
    task.recorder.touch();
  }
}

/** Every revision after the first starts from the branch as it is now. */
export async function catchUp(task: Task): Promise<void> {
  const { base, branch, change, pullRequest } = task.state;
  if (!base || !branch || !pullRequest) throw new Error('There is no pull request.');

  const work = change && { change: change.blob, parents: change.parents };
  const { change: blob, ...ancestry } = await unlessInterrupted(
    steps(`Catch up with ${branch}`).catchUp({ number: pullRequest.number, branch, base, work }),
  );
  markCaughtUp(task, { ...ancestry, blob });
}
