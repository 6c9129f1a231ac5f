import { type Command, type CommandOf, type EditField, editedField, type Refusal } from './commands.ts';
import { accountOf, UNNAMED_ACTOR } from './events.ts';
import type { Progress, TaskSetup } from './state.ts';
import { type Gate, isGate, isQuestion, STAGES, type Stage } from './task.ts';

type Position = Pick<
  Progress,
  'stage' | 'status' | 'outcome' | 'revision' | 'live' | 'base' | 'branch' | 'pullRequest' | 'blocked'
> &
  Pick<TaskSetup, 'independentApproval'> & { pendingFiles?: number | null };

const STAGE_OF_FIELD: Record<EditField, Gate> = {
  issue: 'files',
  base: 'files',
  files: 'files',
  plan: 'plan',
  patch: 'code',
  candidate: 'code',
  checks: 'code',
};

export const NOT_BLOCKED = notAllowed('The task is not blocked.');

/** The stage that is generated again when a command names none. */
export function latestGate(stage: Stage): Gate {
  return isGate(stage) ? stage : 'code';
}

export function closedRefusal(outcome: Position['outcome']): Refusal {
  return { code: 'closed', reason: `The task has ended (${outcome}).` };
}

export function positionOf(progress: Progress, { independentApproval }: TaskSetup): Position {
  return { ...progress, independentApproval };
}

/** Says why a command is not valid now, or nothing if it is. The workflow, the steps and the page all ask this. */
export function findRefusal(task: Position, command: Command): Refusal | undefined {
  if (task.status === 'done') return closedRefusal(task.outcome);

  switch (command.name) {
    case 'assign':
    case 'cancel':
    case 'wake':
      return undefined;
    case 'resume':
      if (command.question !== undefined) return wrongQuestion(task, command.question);
      return task.status === 'blocked' || (command.model && !command.feedback && !command.attachments?.length)
        ? undefined
        : NOT_BLOCKED;
    case 'ask':
      // An earlier revision can be asked about too.
      return command.revision > task.revision ? wrongRevision(task, command.revision) : undefined;
    case 'approve':
      return wrongRevision(task, command.revision) ?? cannotApprove(task, command);
    case 'revise':
      return wrongRevision(task, command.revision) ?? cannotGoBack(task, command.stage);
    case 'edit':
      return wrongRevision(task, command.revision) ?? cannotEdit(task, command);
  }
}

function wrongRevision(task: Position, revision: number): Refusal | undefined {
  if (revision < task.revision) {
    return { code: 'stale', reason: `Revision ${revision} is stale: the latest is ${task.revision}.` };
  }
  if (revision > task.revision) {
    return {
      code: 'early',
      reason: `Revision ${revision} does not exist yet: the latest is ${task.revision}.`,
    };
  }
  return undefined;
}

function wrongQuestion({ blocked }: Position, question: string): Refusal | undefined {
  if (isQuestion(blocked) && blocked?.reason === question) return undefined;
  return { code: 'stale', reason: 'That question is no longer open, so the answer was not taken.' };
}

function cannotApprove(
  task: Position,
  { publish, filesRevision, actor = UNNAMED_ACTOR }: CommandOf<'approve'>,
): Refusal | undefined {
  if (isQuestion(task.blocked))
    return notAllowed('Nothing awaits approval: the agent has a question. Answer it first.');
  if (task.status !== 'review' || !isGate(task.stage)) {
    const doing = task.status === 'review' ? 'waiting' : task.status;
    return notAllowed(`Nothing awaits approval: the task is ${doing} at the ${task.stage} stage.`);
  }
  if (publish && task.stage !== 'code') return notAllowed('publish: can be chosen only at the code gate.');
  if (isOwnGate(task, actor))
    return notAllowed(`Someone other than the requester must approve the ${subjectOf(task)}.`);
  if (task.pendingFiles && filesRevision !== task.pendingFiles)
    return notAllowed(
      `The files await approval together with this plan. Read them too, and name them with "filesRevision": ${task.pendingFiles}.`,
    );
  return undefined;
}

/** What an approval would stand for now. */
export function subjectOf({ stage, pendingFiles }: Pick<Position, 'stage' | 'pendingFiles'>): string {
  return pendingFiles ? `files and ${stage}` : stage;
}

/** Whether the policy leaves this gate to someone other than this person, who is the requester. */
export function isOwnGate(
  {
    stage,
    pendingFiles,
    independentApproval,
  }: Pick<Position, 'stage' | 'pendingFiles' | 'independentApproval'>,
  actor: string,
): boolean {
  const { gates = [], actors = [] } = independentApproval ?? {};
  const isIndependent = gates.some((gate) => gate === stage || (gate === 'files' && pendingFiles));
  return isIndependent && actors.includes(accountOf(actor));
}

function cannotGoBack(task: Position, stage: Gate | undefined): Refusal | undefined {
  if (task.branch && !task.pullRequest)
    return notAllowed(`The change is already on the branch ${task.branch}.`);
  if (task.stage === 'publish' && task.status === 'working') return notAllowed('The change is being pushed.');
  if (stage && STAGES.indexOf(stage) > STAGES.indexOf(task.stage)) {
    return { code: 'early', reason: `The task has not reached the ${stage} stage: it is at ${task.stage}.` };
  }
  return undefined;
}

function cannotEdit(task: Position, edit: CommandOf<'edit'>): Refusal | undefined {
  const field = editedField(edit);
  const changesPremise = field === 'issue' || field === 'base';

  if (edit.stage && !changesPremise)
    return notAllowed('stage: goes only with an edit of the issue or the base.');
  if (task.status === 'working') {
    return notAllowed('The task is working. Wait for its next gate, or interrupt it with revise.');
  }
  if (field === 'base' && task.branch) return notAllowed('base: cannot move once the change is on a branch.');
  if (!task.base && !changesPremise) return notAllowed('The repository has not been read yet.');
  if ((field === 'candidate' || field === 'checks') && task.live.code === undefined) {
    return { code: 'early', reason: `${field}: there is no code revision yet.` };
  }
  return cannotGoBack(task, edit.stage ?? STAGE_OF_FIELD[field]);
}

function notAllowed(reason: string): Refusal {
  return { code: 'not-allowed', reason };
}

/** A check is chosen by its name, or by the name without its package, which then stands for all packages. */
export function isChosenCheck(name: string, chosen: string[] | null): boolean {
  return !chosen || chosen.some((choice) => name === choice || name.startsWith(`${choice} (`));
}
