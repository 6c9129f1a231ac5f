import type { Remarks } from '../../contracts/commands.ts';
import { POLICY_ACTOR, type Sender } from '../../contracts/events.ts';
import type { TaskState } from '../../contracts/state.ts';
import { type Blocked, GATES, type Gate, type Outcome, type Stage } from '../../contracts/task.ts';
import { count, shorten } from '../../contracts/wording.ts';
import type { Task } from './task.ts';

const STAGE_AFTER: Record<Gate, Stage> = { files: 'plan', plan: 'code', code: 'publish' };

export function startWork(state: TaskState, stage: Stage): void {
  Object.assign(state, {
    stage,
    status: 'working',
    blocked: null,
    waitingSince: null,
  } satisfies Partial<TaskState>);
}

export function startWaiting(state: TaskState, blocked: Blocked | null = null): void {
  const status = blocked ? 'blocked' : 'review';
  Object.assign(state, {
    status,
    blocked,
    waitingSince: Date.now(),
    reminders: 0,
  } satisfies Partial<TaskState>);
}

/** Supersedes this stage's revision and all later ones. They stay in the database. */
export function goBack(state: TaskState, stage: Gate): void {
  const undone = new Set<string>(GATES.slice(GATES.indexOf(stage)));
  state.live = Object.fromEntries(Object.entries(state.live).filter(([kind]) => !undone.has(kind)));
  state.draft = { amends: null, attempts: [] };
  state.change = null;
  state.approval = null;
  startWork(state, stage);
}

export function withRemarks(text: string, { feedback, comments }: Remarks): string {
  const words = [shorten(feedback, 300), comments.length > 0 && count(comments.length, 'comment')];
  return [text, words.filter(Boolean).join('; ')].filter(Boolean).join(': ');
}

/** A null sender is the operator's policy, for a gate that the task was started without. */
export function approve(task: Task, stage: Gate, sender: Sender | null, remarks?: Remarks): void {
  const { feedback = '', comments = [] } = remarks ?? {};
  const { state } = task;
  const { revision } = state;
  const text = sender
    ? withRemarks(`Approved the ${stage}, revision ${revision}`, { feedback, comments })
    : `Revision ${revision} (${stage}) approved by policy`;
  task.note('approved', text, {
    sender: sender ?? POLICY_ACTOR,
    data: { stage, revision, feedback, comments },
  });

  if (stage === 'code') state.approval = { revision, at: Date.now() };
  startWork(state, STAGE_AFTER[stage]);
}

export function block(task: Task, blocked: Blocked): void {
  startWaiting(task.state, blocked);
  task.note('blocked', `Blocked: ${blocked.reason}`, { data: { ...blocked, stage: task.state.stage } });
  if (task.state.setup.evaluation)
    end(task, 'cancelled', 'Cancelled: nobody resumes a trial of an evaluation.');
}

export function end(task: Task, outcome: Outcome, text: string, sender?: Sender): void {
  Object.assign(task.state, {
    status: 'done',
    outcome,
    blocked: null,
    waitingSince: null,
  } satisfies Partial<TaskState>);
  task.note('done', text, { sender, data: { outcome } });
}
