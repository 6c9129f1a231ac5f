import { ActivityFailure, condition, isCancellation, sleep } from '@temporalio/workflow';
import type { Sender } from '../../contracts/events.ts';
import { toMilliseconds } from '../../contracts/fields.ts';
import type { TaskState } from '../../contracts/state.ts';
import type { Proposal, SavedRevision } from '../../contracts/steps.ts';
import { isGate } from '../../contracts/task.ts';
import { elapsed } from '../../contracts/wording.ts';
import { records, unlessInterrupted } from '../activities.ts';
import { measureBase } from './base.ts';
import { lookAtPullRequest } from './follow.ts';
import type { Task } from './task.ts';
import { approve, end, startWaiting } from './transitions.ts';

export function saveRevision(state: TaskState, proposal: Proposal, sender?: Sender): Promise<SavedRevision> {
  const input = { live: state.live, after: state.revision, proposal, sender };
  return unlessInterrupted(records(`Save the ${proposal.kind} as a revision`).saveRevision(input));
}

/** Puts a saved revision in force. If it is a stage's result, its gate opens. */
export function adopt(task: Task, proposal: Proposal, { number, summary, preview }: SavedRevision): void {
  const { state } = task;
  const { kind } = proposal;
  state.revision = number;
  state.live = { ...state.live, [kind]: number };
  state.preview = preview;
  task.note('revision', `Revision ${number}: ${summary}`, { data: { revision: number, kind } });

  state.hasHadFiles ||= kind === 'files';
  if (proposal.kind === 'code') state.change = proposal.attempts[proposal.chosen]?.change ?? null;
  if (!isGate(kind)) return;
  state.draft = { amends: null, attempts: [] };

  if (state.setup.review.includes(kind) || breaksPullRequest(proposal)) {
    startWaiting(state);
    task.note('review-requested', `Waiting for review of the ${kind}`, {
      data: { stage: kind, revision: number },
    });
  } else {
    approve(task, kind, null);
  }
}

/** Conflict markers would hide a conflict from the forge, so no policy approves them. */
function breaksPullRequest(proposal: Proposal): boolean {
  if (proposal.kind !== 'code' || !proposal.parents) return false;
  return (proposal.attempts[proposal.chosen]?.verdict?.syntaxErrors ?? 0) > 0;
}

/** Makes a stage's result a revision, and opens its gate. */
export async function submitForReview(task: Task, proposal: Proposal): Promise<void> {
  const { state } = task;
  if (state.setup.review.some((gate) => gate === proposal.kind)) await measureBase(task);
  adopt(task, proposal, await saveRevision(state, proposal, state.draft.sender));
}

/** Waits until a command interrupts it or a timer fires. A timer reminds or expires; it never approves. */
export async function waitForPerson(task: Task): Promise<void> {
  const { state } = task;
  if (task.isWoken) {
    task.isWoken = false;
    await measureBase(task);
    // A forge that fails must not take the gate away.
    await lookAtPullRequest(task, false).catch((error) =>
      error instanceof ActivityFailure && !isCancellation(error) ? false : Promise.reject(error),
    );
    if (state.status === 'done' || task.isWoken) return;
  }

  const { remindAfter, expireAfter, pollEvery } = state.setup.timers;
  const since = state.waitingSince ?? Date.now();
  const interval = remindAfter ? toMilliseconds(remindAfter) : Number.POSITIVE_INFINITY;
  const remindAt = since + interval * (state.reminders + 1);
  const expireAt = expireAfter ? since + toMilliseconds(expireAfter) : Number.POSITIVE_INFINITY;
  const subject = state.blocked
    ? 'someone to resume it'
    : `review of the ${state.stage} (revision ${state.revision})`;

  const pollAt = state.pullRequest ? Date.now() + toMilliseconds(pollEvery) : Number.POSITIVE_INFINITY;
  const wakeAt = Math.min(remindAt, expireAt, pollAt);
  if (wakeAt === Number.POSITIVE_INFINITY) await task.sleep(condition(() => false));
  await task.sleep(sleep(Math.max(1, wakeAt - Date.now()), { summary: `Waiting for ${subject}` }));
  task.isWoken = true;
  if (wakeAt === pollAt) return;

  const waited = Date.now() - since;
  if (expireAt <= remindAt) {
    end(task, 'expired', `Expired after waiting ${elapsed(waited)} for ${subject}`);
    return;
  }
  // Reminders that fell due while no worker ran become one.
  state.reminders = Math.max(state.reminders + 1, Math.floor(waited / interval));
  task.note('reminder', `Still waiting for ${subject}, after ${elapsed(waited)}`, {
    data: { stage: state.stage, revision: state.revision, reviewers: state.setup.reviewers },
  });
}
