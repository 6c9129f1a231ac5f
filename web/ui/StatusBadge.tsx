import type { ReactNode } from 'react';
import { isQuestion, type Outcome, type TaskSummary } from '../../contracts/task.ts';
import { withVisibleControls } from './text.ts';

const OUTCOMES: Record<Outcome, [tone: string, label: string]> = {
  answered: ['success', 'Answered'],
  split: ['success', 'Split into parts'],
  merged: ['success', 'Merged'],
  branched: ['success', 'On a branch'],
  closed: ['', 'Closed'],
  unpublished: ['', 'Not published'],
  cancelled: ['', 'Cancelled'],
  expired: ['', 'Expired'],
};

function describe({
  status,
  stage,
  outcome,
  blocked,
  hasAnswer,
  activity,
  queuePosition,
  pendingFiles,
}: TaskSummary): [tone: string, label: string] {
  if (outcome) return OUTCOMES[outcome];
  if (isQuestion(blocked)) return ['warning', 'Answer a question'];
  if (status === 'blocked') return ['danger', 'Blocked'];
  if (queuePosition) return ['', `Queued, number ${queuePosition}`];
  if (status === 'working') return ['busy', activity ?? 'Working'];
  return stage === 'pull-request'
    ? ['info', 'Pull request open']
    : ['warning', `Review the ${pendingFiles ? 'files and ' : ''}${hasAnswer ? 'answer' : stage}`];
}

export function StatusBadge({ task }: { task: TaskSummary }): ReactNode {
  const [tone, label] = describe(task);
  return (
    <span className={`badge status ${tone}`} title={task.activity ?? undefined}>
      <span className="one-line">{withVisibleControls(label)}</span>
    </span>
  );
}
