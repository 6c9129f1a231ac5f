import { editedField } from '../../contracts/commands.ts';
import { shorten } from '../../contracts/wording.ts';
import type { RecordedCommand } from '../store/commands.ts';
import type { Store } from '../store/store.ts';
import type { TaskRecord } from '../store/tasks.ts';
import { issueOf } from './view.ts';

const DESCRIPTION_IN_HISTORY = 1_000;
const LARGEST_EDIT_IN_HISTORY = 4_000;

/** The workflow takes its setup from the task's row. Its input is for people who read the history. */
export async function startInputOf(store: Store, task: TaskRecord): Promise<object> {
  const issue = await issueOf(store, task, {});
  return {
    repo: task.setup.repo,
    issue: { ...issue, description: shorten(issue.description, DESCRIPTION_IN_HISTORY) },
    requester: task.requester,
  };
}

/** A large edit stays in the database, where the workflow's activity finds it by the command's id. */
export function payloadOf(command: RecordedCommand): object {
  const { name: _name, ...payload } = command;
  if (command.name !== 'edit' || JSON.stringify(payload).length <= LARGEST_EDIT_IN_HISTORY) return payload;
  const field = editedField(command);
  return { ...payload, [field]: undefined, stored: field };
}
