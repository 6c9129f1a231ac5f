import { sleep } from '@temporalio/workflow';
import { toMilliseconds } from '../../contracts/fields.ts';
import { shortHash } from '../../contracts/wording.ts';
import { steps, unlessInterrupted } from '../activities.ts';
import type { Task } from './task.ts';
import { end, goBack, startWaiting } from './transitions.ts';

/** Ends the task if its pull request has ended. True if there is feedback to act on. */
export async function lookAtPullRequest(task: Task, wantsNews: boolean): Promise<boolean> {
  const { state } = task;
  const { pullRequest, branch, revision } = state;
  if (!pullRequest || !branch) return false;

  const { number } = pullRequest;
  const found = await unlessInterrupted(
    steps(state, `Look at pull request ${number}`).checkPullRequest({ number, branch, revision, wantsNews }),
  );
  if (found === 'merged' || found === 'closed') end(task, found, `Done. The pull request was ${found}.`);
  return found === 'news';
}

/** Looks at the pull request now and then, or when woken. Comments, failing CI and conflicts send the task back to its code. */
export async function followPullRequest(task: Task): Promise<void> {
  const { state } = task;
  if (state.status === 'review' && !task.isWoken) {
    const summary = `Waiting for pull request ${state.pullRequest?.number} to be reviewed and merged`;
    await task.sleep(sleep(toMilliseconds(state.setup.timers.pollEvery), { summary }));
  }
  task.isWoken = false;

  if (await lookAtPullRequest(task, true)) {
    goBack(state, 'code');
    task.recorder.touch();
  } else if (state.status === 'working') {
    startWaiting(state);
    task.recorder.touch();
  }
}

/** Every revision after the first starts from the branch as it is now. */
export async function catchUp(task: Task): Promise<void> {
  const { state } = task;
  const { draft, base, branch, commit, pullRequest } = state;
  if (!base || !branch || !commit || !pullRequest) throw new Error('There is no pull request.');

  const [attempt] = draft.attempts;
  const change = attempt?.change ?? draft.amends;
  const work = change ? { change, parents: state.parents ?? [commit] } : null;
  const caughtUp = await unlessInterrupted(
    steps(state, `Catch up with ${branch}`).catchUp({ number: pullRequest.number, branch, base, work }),
  );

  if (caughtUp.base.commit !== base.commit) {
    task.note('base-pinned', `Working from ${caughtUp.base.branch} at ${shortHash(caughtUp.base.commit)}`, {
      data: { ...caughtUp.base },
    });
  }
  Object.assign(state, { base: caughtUp.base, baseBehind: null, parents: caughtUp.parents });
  Object.assign(
    draft,
    { isCaughtUp: true },
    attempt ? { attempts: [{ change: caughtUp.change }] } : { amends: caughtUp.change },
  );
}
