import { CancellationScope } from '@temporalio/workflow';
import { type CommandOf, editedField } from '../../contracts/commands.ts';
import type { Sender } from '../../contracts/events.ts';
import { latestGate } from '../../contracts/rules.ts';
import type { CheckedEdit } from '../../contracts/steps.ts';
import { stepInput, steps, unlessInterrupted } from '../activities.ts';
import { adopt, saveRevision } from './gates.ts';
import { refuse, rememberOutcome, senderOf } from './outcomes.ts';
import { blockedBy, type Task } from './task.ts';
import { goBack } from './transitions.ts';

type Edit = CommandOf<'edit'>;

/** Makes a person's own version a new revision. One that does not fit the repository changes nothing. */
export async function applyEdit(task: Task, edit: Edit): Promise<void> {
  const { state } = task;
  const sender = senderOf('edit', edit);
  const checked = await unlessInterrupted(check(task, edit));

  if (checked.kind === 'refused') {
    task.pendingEdit = undefined;
    refuse(task, sender, { code: 'invalid', reason: checked.reason });
    return;
  }
  if (checked.kind === 'code') {
    accept(task, edit, sender);
    goBack(state, 'code');
    state.draft = { amends: null, attempts: [{ change: checked.change }], sender };
    if (checked.checks !== undefined) state.checks = checked.checks;
    return;
  }

  const proposal = { kind: checked.kind, content: checked.content };
  const saved = await saveRevision(state, proposal, sender);
  accept(task, edit, sender);

  if (checked.kind === 'issue') {
    state.title = checked.title;
    goBack(state, edit.stage ?? 'files');
  } else if (checked.kind === 'base') {
    state.base = checked.base;
    state.baseBehind = null;
    goBack(state, edit.stage ?? latestGate(state.stage));
    if (state.stage === 'code' && checked.change)
      state.draft = { amends: null, attempts: [{ change: checked.change }], sender };
  } else {
    goBack(state, checked.kind);
  }
  adopt(task, proposal, saved);
}

async function check({ state }: Task, edit: Edit): Promise<CheckedEdit> {
  const summary = `Check the edited ${editedField(edit)}`;
  try {
    return await steps(state, summary).checkEdit({ ...stepInput(state), edit });
  } catch (error) {
    if (CancellationScope.current().consideredCancelled) throw error;
    return { kind: 'refused', reason: blockedBy(error).reason };
  }
}

const EDIT_DESCRIPTIONS = {
  issue: 'Amended the issue',
  base: 'Moved the base',
  files: 'Edited the file list',
  plan: 'Edited the plan',
  patch: 'Handed in a patch',
  candidate: 'Chose another attempt',
  checks: 'Chose the checks to run',
};

function accept(task: Task, edit: Edit, sender: Sender): void {
  const field = editedField(edit);
  task.pendingEdit = undefined;
  rememberOutcome(task.state, sender, 'taken');
  task.note('edited', EDIT_DESCRIPTIONS[field], { sender, data: { field, revision: edit.revision } });
}
