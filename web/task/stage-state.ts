import type { Command } from '../../contracts/commands.ts';
import type { RevisionHead } from '../../contracts/content.ts';
import { findRefusal } from '../../contracts/rules.ts';
import type { Gate, Task } from '../../contracts/task.ts';
import type { LiveTask } from '../data/live-task.ts';
import { canWrite, currentUser } from '../data/queries.ts';

/** A stage as the page shows it: one of its revisions, or none yet, and what may be done there. */
export interface StageState extends LiveTask {
  stage: Gate;
  head: RevisionHead | undefined;
  canApprove: boolean;
  canRevise: boolean;
  canEdit: boolean;
  /** Whether an edit would be accepted now, even one that was started on an older revision. */
  canSave: boolean;
}

/** Applies the same rules as the workflow. */
export function allows({ task, revisions }: LiveTask, command: Command): boolean {
  const active = revisions.filter(({ superseded }) => !superseded);
  const live = Object.fromEntries(active.map(({ kind, number }) => [kind, number]));
  return canWrite() && findRefusal({ ...task, live }, { ...command, actor: currentUser() }) === undefined;
}

/** Such a plan only asks. Approving it would block the task. */
export function hasEmptyPlan({ stage, plan, hasAnswer, startsParts }: Task): boolean {
  return stage === 'plan' && plan?.steps.length === 0 && !hasAnswer && !startsParts;
}

/** The revision of the files, where the plan that is shown waits with them. */
export function pendingFilesOf({ task, stage, head }: StageState): number | undefined {
  return (stage === 'plan' && head && !head.superseded && task.pendingFiles) || undefined;
}

export function stageStateOf(live: LiveTask, stage: Gate, head: RevisionHead | undefined): StageState {
  const { revision } = live.task;
  const noFeedback = { feedback: '', comments: [] };
  const isCurrent = !head?.superseded;
  const canSave = allows(live, { name: 'edit', revision, stored: stage === 'code' ? 'patch' : stage });
  return {
    ...live,
    stage,
    head,
    canApprove:
      head !== undefined &&
      !hasEmptyPlan(live.task) &&
      allows(live, {
        name: 'approve',
        revision: head.number,
        filesRevision: live.task.pendingFiles ?? undefined,
        ...noFeedback,
      }),
    canRevise: isCurrent && allows(live, { name: 'revise', revision, stage, ...noFeedback }),
    canEdit: isCurrent && canSave,
    canSave,
  };
}
