import { condition, sleep } from '@temporalio/workflow';
import type { Sender } from '../../contracts/events.ts';
import { toMilliseconds } from '../../contracts/fields.ts';
import { subjectOf } from '../../contracts/rules.ts';
import type { TaskState } from '../../contracts/state.ts';
import type { Proposal, SavedRevision } from '../../contracts/steps.ts';
import { isGate, isQuestion } from '../../contracts/task.ts';
import { elapsed } from '../../contracts/wording.ts';
import { records, unlessInterrupted } from '../activities.ts';
import { orElse } from '../failures.ts';
import { measureBase } from './base.ts';
import { pollPullRequest } from './follow.ts';
import type { Task } from './task.ts';
import { adopt, approve, end, postponeFiles, remind, setWoken, startWaiting } from './transitions.ts';

export function saveRevision(
  state: TaskState,
  proposal: Proposal,
  sender: Sender | null,
): Promise<SavedRevision> {
  const input = { live: state.live, after: state.revision, proposal, sender: sender ?? undefined };
  return unlessInterrupted(records(`Save the ${proposal.kind} as a revision`).saveRevision(input));
}

/** Puts a saved revision in force. If it is a stage's result, its gate opens. */
export function openGate(task: Task, proposal: Proposal, saved: SavedRevision): void {
  const { state } = task;
  const { kind } = proposal;
  adopt(task, proposal, saved);
  if (!isGate(kind)) return;

  if (saved.isAnswer && state.setup.evaluation) {
    end(task, 'cancelled', 'Cancelled: the plan is an answer, and nobody reviews a trial of an evaluation.');
  } else if (kind === 'files' && state.setup.filesWithPlan) {
    postponeFiles(task);
  } else if (
    state.setup.review.includes(kind) ||
    saved.isAnswer ||
    (saved.split === 'all' && !state.setup.plansParts) ||
    (state.pullRequest && hasSyntaxErrors(proposal))
  ) {
    startWaiting(task);
    if (state.pendingFiles)
      task.note('review-requested', 'Waiting for review of the files', {
        data: { stage: 'files', revision: state.pendingFiles },
      });
    task.note('review-requested', `Waiting for review of the ${saved.isAnswer ? 'answer' : kind}`, {
      data: { stage: kind, revision: saved.number, filesRevision: state.pendingFiles },
    });
  } else {
    approve(task, kind);
  }
}

/** Conflict markers would hide a conflict from the forge, so no policy approves them. */
function hasSyntaxErrors(proposal: Proposal): boolean {
  return proposal.kind === 'code' && !!proposal.attempts[proposal.chosen]?.verdict?.syntaxErrors;
}

/** Makes a stage's result a revision, and opens its gate. */
export async function submitForReview(task: Task, proposal: Proposal): Promise<void> {
  const { state } = task;
  const isPostponed = proposal.kind === 'files' && state.setup.filesWithPlan;
  if (!isPostponed && state.setup.review.some((gate) => gate === proposal.kind)) await measureBase(task);
  openGate(task, proposal, await saveRevision(state, proposal, state.draft.sender));
}

/** Waits until a command interrupts it or a timer fires. A timer reminds or expires; it never approves. */
export async function waitForPerson(task: Task): Promise<void> {
  const { state } = task;
  if (state.isWoken) {
    setWoken(task, false);
    await measureBase(task);
    // A forge that fails must not take the gate away.
    await orElse(pollPullRequest(task, false), false);
    if (state.status === 'done' || state.isWoken) return;
  }

  const { remindAfter, expireAfter, pollEvery } = state.setup.timers;
  const since = state.waitingSince ?? Date.now();
  const interval = remindAfter ? toMilliseconds(remindAfter) : Number.POSITIVE_INFINITY;
  const remindAt = since + interval * (state.reminders + 1);
  const expireAt = expireAfter ? since + toMilliseconds(expireAfter) : Number.POSITIVE_INFINITY;
  const subject = state.blocked
    ? isQuestion(state.blocked)
      ? 'an answer to its question'
      : 'someone to resume it'
    : `review of the ${subjectOf(state)} (revision ${state.revision})`;

  const pollAt = state.pullRequest ? Date.now() + toMilliseconds(pollEvery) : Number.POSITIVE_INFINITY;
  const wakeAt = Math.min(remindAt, expireAt, pollAt);
  if (wakeAt === Number.POSITIVE_INFINITY) await task.sleep(condition(() => false));
  await task.sleep(sleep(Math.max(1, wakeAt - Date.now()), { summary: `Waiting for ${subject}` }));
  setWoken(task, true);
  if (wakeAt === pollAt) return;

  const waited = Date.now() - since;
  if (expireAt <= remindAt) {
    end(task, 'expired', `Expired after waiting ${elapsed(waited)} for ${subject}`);
    return;
  }
  // Reminders that fell due while no worker ran become one.
  const reminders = Math.max(state.reminders + 1, Math.floor(waited / interval));
  remind(task, reminders, `Still waiting for ${subject}, after ${elapsed(waited)}`);
}
