import type { CommandOf, CommandOutcome, Refusal, ReviewFeedback } from '../../contracts/commands.ts';
import type { Base } from '../../contracts/content.ts';
import { type Decision, POLICY_ACTOR, type Resumption, type Sender } from '../../contracts/events.ts';
import { latestGate } from '../../contracts/rules.ts';
import type {
  AgentSession,
  ChangeRef,
  Conversations,
  Draft,
  OpenInquiry,
  TaskState,
} from '../../contracts/state.ts';
import type { Proposal, SavedRevision } from '../../contracts/steps.ts';
import {
  type Blocked,
  GATES,
  type Gate,
  isGate,
  isQuestion,
  type Outcome,
  type PullRequest,
  type Stage,
} from '../../contracts/task.ts';
import { groupIdOf } from '../../contracts/temporal.ts';
import { count, oneLine, shorten, shortHash } from '../../contracts/wording.ts';
import { ancestryOf, newDraft, reviewersOf } from './state.ts';
import type { Task } from './task.ts';

const STAGE_AFTER: Record<Gate, Stage> = { files: 'plan', plan: 'code', code: 'publish' };
const REMEMBERED_OUTCOMES = 50;

/** The schema of the signal has made sure that the attachments are stored ones. */
type WithAttachments<Data> = Omit<Data, 'attachments'> & Pick<ReviewFeedback, 'attachments'>;

function set({ state }: Task, changes: Partial<TaskState>): void {
  Object.assign(state, changes);
}

function startWork(task: Task, stage: Stage): void {
  set(task, { stage, status: 'working', blocked: null, waitingSince: null });
}

export function startWaiting(task: Task, blocked: Blocked | null = null): void {
  set(task, { status: blocked ? 'blocked' : 'review', blocked, waitingSince: Date.now(), reminders: 0 });
}

export function leaveQueue(task: Task): void {
  set(task, { isQueued: false });
  task.note('step', 'Leaving the queue', { data: { isQueued: false } });
}

export function setBase(task: Task, base: Base, label: string): void {
  set(task, { base });
  task.note('base-pinned', `Working from ${label} ${shortHash(base.commit)}`, { data: { ...base } });
}

export function setWarmedUp(task: Task, last: string | null): void {
  set(task, { warmUp: { last } });
}

export function setBaseBehind(task: Task, baseBehind: number | null): void {
  if (baseBehind === task.state.baseBehind) return;
  set(task, { baseBehind });
  task.recorder.touch();
}

/** The task's base follows its change. With no change, it is the base of the last push again. */
export function setChange(task: Task, change: ChangeRef | null): void {
  const { base, pushed } = task.state;
  const next = change?.base ?? pushed?.ancestry.base ?? base;
  const isMoved = next?.commit !== base?.commit;
  set(task, { change });
  if (change || (isMoved && task.hasChange('restore-base'))) set(task, { base: next });
}

/** Supersedes this stage's revision and all later ones. They stay in the database. */
export function goBack(
  task: Task,
  stage: Gate,
  change: ChangeRef | null = null,
  start: Partial<Draft> = {},
): void {
  const undone = new Set<string>(GATES.slice(GATES.indexOf(stage)));
  const live = Object.fromEntries(Object.entries(task.state.live).filter(([kind]) => !undone.has(kind)));
  set(task, { live, draft: newDraft(start), approval: null });
  if (stage === 'files') set(task, { pendingFiles: undefined, filesPreview: undefined });
  setChange(task, change);
  startWork(task, task.state.setup.plansParts ? 'plan' : stage);
}

/** Takes code that exists through the checks and the gate again. */
export function recheck(task: Task, change: ChangeRef, sender: Sender | null): void {
  goBack(task, 'code', change, { attempts: [{ change: change.blob }], sender });
}

export function chooseChecks(task: Task, checks: string[] | null): void {
  set(task, { checks });
}

export function amendIssue(task: Task, title: string, stage: Gate): void {
  set(task, { title });
  goBack(task, stage);
}

/** `blob` is the code on the new base, where it still applies. */
export function moveBase(task: Task, base: Base, stage: Gate, blob: string | null, sender: Sender): void {
  set(task, { base, baseBehind: null });
  if (stage === 'code' && blob) recheck(task, { blob, base, parents: [base.commit] }, sender);
  else goBack(task, stage);
}

/** Puts a saved revision in force. */
export function adopt(task: Task, proposal: Proposal, saved: SavedRevision): void {
  const { number, summary, preview } = saved;
  const { state } = task;
  const { kind } = proposal;
  const hasHadFiles = state.hasHadFiles || kind === 'files';
  set(task, { revision: number, live: { ...state.live, [kind]: number }, preview, hasHadFiles });
  task.note('revision', `Revision ${number}: ${summary}`, { data: { revision: number, kind } });

  const blob = proposal.kind === 'code' && proposal.attempts[proposal.chosen]?.change;
  if (blob) setChange(task, { ...ancestryOf(state), blob });
  if (kind === 'plan') set(task, { hasAnswer: saved.isAnswer, split: saved.split });
  if (isGate(kind)) set(task, { draft: newDraft() });
}

function withFeedback(text: string, { feedback, comments, attachments = [] }: ReviewFeedback): string {
  const words = [
    shorten(feedback, 300),
    comments.length > 0 && count(comments.length, 'comment'),
    attachments.length > 0 && count(attachments.length, 'attachment'),
  ];
  return [text, words.filter(Boolean).join('; ')].filter(Boolean).join(': ');
}

export function markFeedback(task: Task): void {
  set(task, { hasFeedback: true });
}

/** Goes on to the plan with files that nobody has approved. They wait at the plan's gate. */
export function postponeFiles(task: Task): void {
  const { revision, preview } = task.state;
  set(task, { pendingFiles: revision, filesPreview: preview });
  task.note('note', 'The files will be reviewed together with the plan');
  startWork(task, 'plan');
}

function approvePendingFiles(task: Task, revision: number, sender: Sender): void {
  const data = { stage: 'files', revision, feedback: '', comments: [] } satisfies Decision;
  set(task, { pendingFiles: undefined, filesPreview: undefined });
  task.note('approved', `Approved the files, revision ${revision}, together with the plan`, { sender, data });
}

/** With no command it is the operator's policy that approves, for a gate that the task was started without. */
export function approve(task: Task, stage: Gate, sender?: Sender, command?: CommandOf<'approve'>): void {
  const { revision, pendingFiles } = task.state;
  if (pendingFiles && sender) approvePendingFiles(task, pendingFiles, sender);
  const { feedback = '', comments = [], attachments, publish = task.state.publish } = command ?? {};
  // No policy turns one task into several, unless a group was asked for.
  const split = stage === 'plan' && (sender || task.state.setup.plansParts) ? task.state.split : undefined;
  const said = { stage, revision, feedback, comments, attachments } satisfies WithAttachments<Decision>;
  const data = { ...said, ...(split && { startsParts: true }) };
  const text = sender
    ? withFeedback(`Approved the ${stage}, revision ${revision}`, data)
    : `Revision ${revision} (${stage}) approved by policy`;
  task.note('approved', text, { sender: sender ?? POLICY_ACTOR, data });
  if (feedback || comments.length > 0) markFeedback(task);

  if (stage === 'code') set(task, { publish, approval: { revision, at: Date.now() } });
  if (split && !task.state.group) markGroupTold(task, groupIdOf(task.state.id), null);
  if (stage === 'plan' && task.state.hasAnswer)
    end(task, 'answered', 'Done. The issue is answered, with no change.');
  else if (split === 'all') end(task, 'split', 'Done. Each part of the plan gets a task of its own.');
  else startWork(task, STAGE_AFTER[stage]);
}

export function markGroupTold(task: Task, id: string, told: string | null): void {
  set(task, { group: { id, told } });
}

export function revise(task: Task, command: CommandOf<'revise'>, sender: Sender): void {
  const { change } = task.state;
  const { revision, feedback, comments, attachments, stage = latestGate(task.state.stage) } = command;
  // With no word on what to change, the code is written from scratch.
  if (stage === 'code' && (feedback || comments.length > 0 || attachments?.length))
    goBack(task, stage, change, { amends: change?.blob ?? null, isAmendment: true });
  else goBack(task, stage);

  const data = { stage, revision, feedback, comments, attachments } satisfies WithAttachments<Decision>;
  task.note('revised', withFeedback(`Asked for the ${stage} again`, data), { sender, data });
  if (feedback || comments.length > 0) markFeedback(task);
}

export function inquire(
  task: Task,
  { revision, text, path, line, side }: CommandOf<'ask'>,
  sender: Sender,
): void {
  const { count: earlier = 0, open = [] } = task.state.inquiries ?? {};
  const inquiry = { number: earlier + 1, revision, text, path, line, side };
  set(task, {
    inquiries: { count: inquiry.number, open: [...open, { ...inquiry, commandId: sender.commandId }] },
  });
  task.note('asked', `Asked about revision ${revision}: ${shorten(oneLine(text), 300)}`, {
    sender,
    data: inquiry,
  });
}

export function explain(
  task: Task,
  { number, commandId }: OpenInquiry,
  outcome: { answer: string } | { problem: string },
): void {
  const { inquiries = { count: number, open: [] } } = task.state;
  set(task, { inquiries: { ...inquiries, open: inquiries.open.filter((other) => other.number !== number) } });
  const text =
    'answer' in outcome
      ? `The model answers: ${shorten(oneLine(outcome.answer), 300)}`
      : `The question has no answer. ${outcome.problem}`;
  task.note('explained', text, { data: { number, askedBy: commandId, ...outcome } });
}

export function block(task: Task, blocked: Blocked): void {
  startWaiting(task, blocked);
  const text = `${isQuestion(blocked) ? 'The agent asks' : 'Blocked'}: ${blocked.reason}`;
  task.note('blocked', text, { data: { ...blocked, stage: task.state.stage } });
  if (task.state.setup.evaluation)
    end(task, 'cancelled', 'Cancelled: nobody resumes a trial of an evaluation.');
}

export function resume(task: Task, command: CommandOf<'resume'>, sender: Sender): void {
  const { state } = task;
  const { budget, model, feedback, attachments } = command;
  const hasSaid = !!(feedback || attachments?.length);
  const question = isQuestion(state.blocked) ? state.blocked?.reason : undefined;
  // A smaller window may have been the cause. A spent budget or a question says nothing about it.
  if (model || !(question || state.blocked?.code === 'budget')) limitPrompts(task, null);
  set(task, { budget: { ...state.budget, ...budget }, model: model ?? state.model });
  startWork(task, state.stage);

  const action = question ? (hasSaid ? 'Answered' : 'Left the question to the agent') : 'Resumed';
  const said: Partial<WithAttachments<Resumption>> =
    question || hasSaid
      ? { stage: latestGate(state.stage), revision: state.revision, feedback, question, attachments }
      : {};
  const text = withFeedback(model ? `${action} with ${model}` : action, {
    feedback: feedback ?? '',
    comments: [],
    attachments,
  });
  task.note('resumed', text, { sender, data: { budget, model, ...said } });
  if (feedback) markFeedback(task);
}

export function changeModel(task: Task, { budget, model }: CommandOf<'resume'>, sender: Sender): void {
  set(task, { budget: { ...task.state.budget, ...budget }, model, promptLimit: null });
  task.note('note', `Changed the model to ${model}`, { sender, data: { budget, model } });
}

export function assign(task: Task, { priority, reviewers }: CommandOf<'assign'>, sender: Sender): void {
  const { state } = task;
  const added = reviewers?.filter((name) => !reviewersOf(state).includes(name)) ?? [];
  set(task, { priority: priority ?? state.priority, reviewers: reviewers ?? state.reviewers });

  const changes = [
    priority && `the priority to ${priority}`,
    reviewers && `the reviewers to ${reviewers.join(', ') || 'anyone'}`,
  ];
  task.note('note', `Set ${changes.filter(Boolean).join(' and ')}`, {
    sender,
    data: { priority, reviewers },
  });
  // They have missed the notification of this wait.
  if (added.length > 0 && state.status !== 'working' && isGate(state.stage))
    remind(task, state.reminders, `Now waiting for ${added.join(', ')} at the ${state.stage} stage`);
}

export function keepConversation(
  task: Task,
  name: keyof Conversations,
  session: AgentSession | undefined,
): void {
  set(task, { conversations: { ...task.state.conversations, [name]: session } });
}

export function limitPrompts(task: Task, promptLimit: number | null): void {
  set(task, { promptLimit });
}

export function setWoken(task: Task, isWoken: boolean): void {
  set(task, { isWoken });
}

export function remind(task: Task, reminders: number, text: string): void {
  const { stage, revision } = task.state;
  set(task, { reminders });
  task.note('reminder', text, { data: { stage, revision, reviewers: reviewersOf(task.state) } });
}

/** From here on, work is built on this commit. */
export function markPushed(task: Task, revision: number, branch: string, commit: string): void {
  const { change } = task.state;
  const ancestry = { base: ancestryOf(task.state).base, parents: [commit] };
  set(task, { branch, commit, pushed: { revision, ancestry }, change: change && { ...change, ...ancestry } });
}

export function setPullRequest(task: Task, pullRequest: PullRequest): void {
  set(task, { pullRequest });
}

/** For a task that was reset in Temporal to before its push. */
export function rejoinPullRequest(
  task: Task,
  branch: string,
  commit: string,
  pullRequest: PullRequest,
): void {
  set(task, { branch, commit, pullRequest, hasFurtherRounds: true });
  task.note('note', `The task has ${pullRequest.url} from before it was reset, and goes on there.`);
}

export function startRound(task: Task, change: ChangeRef): void {
  const { base } = change;
  if (base.commit !== task.state.base?.commit) setBase(task, base, `${base.branch} at`);
  setChange(task, change);
  set(task, { baseBehind: null, hasFurtherRounds: true });
}

/** Leaves the pull request as its last push made it. */
export function dropRound(task: Task, revision: number): void {
  const { live, pushed } = task.state;
  set(task, { live: { ...live, code: pushed?.revision } });
  setChange(task, null);
  task.note('note', `Revision ${revision} was dropped.`);
}

export function startFollowing(task: Task): void {
  set(task, { publish: 'pull-request' });
  startWork(task, 'pull-request');
  startWaiting(task);
}

export function end(task: Task, outcome: Outcome, text: string, sender?: Sender): void {
  set(task, { status: 'done', outcome, blocked: null, waitingSince: null });
  task.note('done', text, { sender, data: { outcome } });
}

export function rememberOutcome(
  task: Task,
  sender: Sender,
  result: CommandOutcome['result'],
  refusal?: Refusal,
): void {
  const { command, commandId: id } = sender;
  const others = task.state.commandOutcomes.filter(
    (other) => !(other.result === 'pending' && other.id === id && other.command === command),
  );
  set(task, { commandOutcomes: [...others, { id, command, result, refusal }].slice(-REMEMBERED_OUTCOMES) });
}

export function refuse(task: Task, sender: Sender, refusal: Refusal): void {
  rememberOutcome(task, sender, 'refused', refusal);
  task.note('refused', `Refused ${sender.command}: ${refusal.reason}`, {
    sender,
    data: { command: sender.command, ...refusal },
  });
}
