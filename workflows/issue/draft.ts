// Every change to the work within a stage. What is kept here lets a turn start again after a block or an interruption.
import type { AgentSession, Ancestry, Attempt, ChangeRef, Draft } from '../../contracts/state.ts';
import { ancestryOf } from './state.ts';
import type { Task } from './task.ts';
import { setChange, startRound } from './transitions.ts';

function set({ state }: Task, changes: Partial<Draft>): void {
  Object.assign(state.draft, changes);
}

/** Takes note of a newer version of the code. */
export function keepWork(task: Task, blob: string | null): void {
  if (blob) setChange(task, { ...ancestryOf(task.state), blob });
}

/** Work that arrives after a reviewer has interrupted it with feedback is amended, not thrown away. */
export function keepInterruptedWork(task: Task, ancestry: Ancestry, blob: string | null): void {
  if (!blob || !task.state.draft.isAmendment) return;
  setChange(task, { ...ancestry, blob });
  set(task, { amends: blob });
}

/** Replaces the work with the same on top of the pull request's branch. */
export function markCaughtUp(task: Task, change: ChangeRef): void {
  const hasAttempt = task.state.draft.attempts.length > 0;
  startRound(task, change);
  set(task, {
    isCaughtUp: true,
    ...(hasAttempt ? { attempts: [{ change: change.blob }] } : { amends: change.blob }),
  });
}

export function addAttempts(task: Task, ...attempts: Attempt[]): void {
  task.state.draft.attempts.push(...attempts);
  keepWork(task, attempts.at(-1)?.change ?? null);
}

export function updateAttempt(task: Task, attempt: Readonly<Attempt>, changes: Partial<Attempt>): void {
  Object.assign(attempt, changes);
  keepWork(task, changes.change ?? null);
}

export function keepSession(task: Task, session: AgentSession): void {
  set(task, { agent: { session, hasFallenBack: false } });
}

export function keepSetupSession(task: Task, setupSession: AgentSession): void {
  set(task, { setupSession });
}

export function keepReviewSession(task: Task, reviewSession: AgentSession | undefined): void {
  set(task, { reviewSession });
}

export function markSentBack(task: Task, sentBack: Draft['sentBack']): void {
  set(task, { sentBack });
}

export function fallBack(task: Task, reason: string): void {
  set(task, { agent: { session: null, hasFallenBack: true } });
  task.note('note', `The hula strategy takes over: ${reason}`);
}

/** Another model may be able to use tools, unless edit blocks have already made an attempt. */
export function retryTools(task: Task): void {
  const { agent, attempts } = task.state.draft;
  if (attempts.length === 0) set(task, { agent: { ...agent, hasFallenBack: false } });
}

export function keepResult(task: Task, name: string, blob: string | null): void {
  set(task, { results: { ...task.state.draft.results, [name]: blob } });
}

export function keepCorrection(task: Task, name: string, blob: string | null): void {
  set(task, { corrections: { ...task.state.draft.corrections, [name]: blob } });
}
