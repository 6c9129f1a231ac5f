import type { Command } from '../../contracts/commands.ts';
import type { RevisionHead } from '../../contracts/content.ts';
import { findRefusal } from '../../contracts/rules.ts';
import type { Gate } from '../../contracts/task.ts';
import type { LiveTask } from '../data/live-task.ts';
import { mayWrite } from '../data/queries.ts';

/** A stage as the page shows it: one of its revisions, or none yet, and what may be done there. */
export interface Standing extends LiveTask {
  stage: Gate;
  head: RevisionHead | undefined;
  canApprove: boolean;
  canRevise: boolean;
  canEdit: boolean;
  /** Whether an edit would be taken now, even one that was begun on an older revision. */
  canSave: boolean;
}

/** Asks the same rules that the workflow judges by. */
export function allows({ task, revisions }: LiveTask, command: Command): boolean {
  const inForce = revisions.filter(({ superseded }) => !superseded);
  const live = Object.fromEntries(inForce.map(({ kind, number }) => [kind, number]));
  return mayWrite() && findRefusal({ ...task, live }, command) === undefined;
}

export function standingAt(live: LiveTask, stage: Gate, head: RevisionHead | undefined): Standing {
  const { revision } = live.task;
  const noRemarks = { feedback: '', comments: [] };
  const isCurrent = !head?.superseded;
  const canSave = allows(live, { name: 'edit', revision, stored: stage === 'code' ? 'patch' : stage });
  return {
    ...live,
    stage,
    head,
    canApprove: head !== undefined && allows(live, { name: 'approve', revision: head.number, ...noRemarks }),
    canRevise: isCurrent && allows(live, { name: 'revise', revision, stage, ...noRemarks }),
    canEdit: isCurrent && canSave,
    canSave,
  };
}
