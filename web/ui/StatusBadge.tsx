import type { ReactNode } from 'react';
import { isQuestion, type Outcome, type Stage, type TaskSummary } from '../../contracts/task.ts';

const WORK: Record<Stage, string> = {
  files: 'Finding files',
  plan: 'Planning',
  code: 'Writing code',
  publish: 'Publishing',
  'pull-request': 'Checking the pull request',
};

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
}: TaskSummary): [tone: string, label: string] {
  if (outcome) return OUTCOMES[outcome];
  if (isQuestion(blocked)) return ['warning', 'Answer a question'];
  if (status === 'blocked') return ['danger', 'Blocked'];
  if (status === 'working') return ['busy', WORK[stage]];
  return stage === 'pull-request'
    ? ['info', 'Pull request open']
    : ['warning', `Review the ${hasAnswer ? 'answer' : stage}`];
}

export function StatusBadge({ task }: { task: TaskSummary }): ReactNode {
  const [tone, label] = describe(task);
  return <span className={`badge status ${tone}`}>{label}</span>;
}
