import { CancellationScope, condition, continueAsNew } from '@temporalio/workflow';
import type { TaskState } from '../../contracts/state.ts';
import { historyIsLong } from '../history.ts';
import { pinBase } from './base.ts';
import { applyEdit } from './edits.ts';
import { catchUp, followPullRequest } from './follow.ts';
import { submitForReview, waitForPerson } from './gates.ts';
import { hasNewsForGroup, tellGroup } from './group.ts';
import { explainInBackground } from './inquiries.ts';
import { proposeLessons } from './lessons.ts';
import { publish } from './publish.ts';
import { waitForPlace } from './queue.ts';
import { listenForCommands, receive } from './signals.ts';
import { strategyOf } from './strategies/index.ts';
import { openTask, type Task } from './task.ts';
import { block } from './transitions.ts';
import type { StoredState } from './upgrade.ts';
import { warmUpInBackground } from './warm-up.ts';

type Result = Pick<TaskState, 'outcome' | 'branch' | 'pullRequest'>;

/** One issue's life: files, plan and code, each behind a gate, and then a branch and a pull request. */
export function issueWorkflow(input: unknown, carried?: StoredState): Promise<Result> {
  const { cancelRequested } = CancellationScope.current();

  // Cancelling from Temporal is one more way to send `cancel`, so that the task still ends on record.
  return CancellationScope.nonCancellable(async () => {
    const task = await openTask(input, carried);
    listenForCommands(task);
    cancelRequested.catch(() =>
      receive(task, 'cancel', { actor: 'temporal', reason: 'The workflow was cancelled.' }),
    );
    return Promise.race([
      runTask(task),
      task.recorder.run(),
      task.notifier.run(),
      warmUpInBackground(task),
      explainInBackground(task),
    ]);
  });
}

async function runTask(task: Task): Promise<Result> {
  const { state } = task;
  for (;;) {
    // Steps read feedback from the timeline, so the record comes first.
    await task.recorder.settle();
    if (hasNewsForGroup(state)) {
      await tellGroup(task);
      continue;
    }
    if (state.status !== 'done' && historyIsLong() && !task.hasOpenCommands) await startNewRun(task);
    if (state.status === 'done') {
      // A `cancel` may have come during the hand-over to a new run.
      if (hasNewsForGroup(state)) continue;
      if (task.heldCommands > 0) await condition(() => task.heldCommands === 0);
      await task.settle();
      await proposeLessons(task);
      await task.notifier.finish();
      await task.settle();
      return { outcome: state.outcome, branch: state.branch, pullRequest: state.pullRequest };
    }

    // A command changes the state and interrupts the turn. The next turn starts from wherever that left it.
    const blocked = await task.turn(() => takeTurn(task));
    if (blocked) block(task, blocked);
  }
}

/** Returns only if a command that arrives meanwhile has to be dealt with in this run. */
async function startNewRun(task: Task): Promise<void> {
  const handOver = async (): Promise<void> => {
    await task.settle();
    if (task.state.status !== 'done' && !task.hasOpenCommands)
      await continueAsNew<typeof issueWorkflow>(null, task.state);
  };
  return !task.notifier.isSettled && task.hasChange('pause-notifier')
    ? task.notifier.whilePaused(handOver)
    : handOver();
}

async function takeTurn(task: Task): Promise<void> {
  const { stage, status, base, pullRequest, draft } = task.state;
  const strategy = strategyOf(task.state);

  if (task.pendingEdit) return applyEdit(task, task.pendingEdit);
  if (stage === 'pull-request' && status !== 'blocked') return followPullRequest(task);
  if (status !== 'working') return waitForPerson(task);
  if (task.state.isQueued) return waitForPlace(task);
  if (!base) return pinBase(task);
  if (stage === 'code' && pullRequest && !draft.isCaughtUp) return catchUp(task);

  switch (stage) {
    case 'files':
      return submitForReview(task, await strategy.localize(task));
    case 'plan':
      return submitForReview(task, await strategy.plan(task));
    case 'code':
      return submitForReview(task, await strategy.code(task));
    default:
      return publish(task);
  }
}
