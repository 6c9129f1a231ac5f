import { LIMITS } from '../../../contracts/limits.ts';
import { findRefusal, positionOf } from '../../../contracts/rules.ts';
import { count } from '../../../contracts/wording.ts';
import type { Connection } from '../../config/schema.ts';
import type { RecordedCommand } from '../../store/commands.ts';
import type { Store } from '../../store/store.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import type { TextFiles } from '../attachments/files.ts';
import { isRefusal } from '../http.ts';
import { ensureComment } from '../markers.ts';
import type { Comment, Discussion, Message } from '../service.ts';
import { type CommentCommand, IgnoredComment, toCommand } from './decide.ts';
import { takeFeedbackFiles } from './feedback-files.ts';

/** Services may set a new comment's update time slightly after its creation time. */
const EDIT_TOLERANCE_MS = 2_000;

export const NOT_AUTHORIZED =
  'HULA accepts commands only from people who are on its allow-list or have write access, so nothing was done.';

interface CommandContext {
  store: Store;
  connection: Connection;
  signal: AbortSignal;
  /** The tasks that the command may be for. */
  tasks: TaskRecord[];
  /** Gives the feedback with what else is to reach the model. */
  addTo?(feedback: string, task: TaskRecord, command: RecordedCommand): Promise<string>;
}

/** Others can edit a comment, and after an edit its position no longer shows which gate it refers to. */
export function requireUnedited({ at, editedAt = 0 }: Comment): void {
  if (editedAt > at + EDIT_TOLERANCE_MS)
    throw new IgnoredComment('An edited comment is not accepted as a command. Write a new one.');
}

/** A retry gets the command that was recorded first, and fetches none of its files again. */
export async function recordCommand(
  context: CommandContext,
  request: Omit<CommentCommand, 'hasFiles'>,
  comment: Comment,
  files: TextFiles,
): Promise<{ task: TaskRecord; command: RecordedCommand }> {
  const { store, tasks, addTo } = context;
  const { task, command } = await toCommand(store, tasks, {
    ...request,
    preamble: comment.isPrivate ? undefined : request.preamble,
    hasFiles: files.attached.length > 0,
  });
  const earlier = await store.commands.find(task.id, command.id);
  if (earlier) return { task, command: earlier };

  if (command.name === 'approve' || command.name === 'revise' || command.name === 'resume') {
    // The workflow has the last word. If it takes the command after all, the files are named as unread.
    const withheld =
      findRefusal(positionOf(task.progress, task.setup), command) &&
      'the task was not ready for its comment when that was read';
    const { attachments, ...own } = await takeFeedbackFiles(
      { ...context, task },
      { comment, files, feedback: command.feedback ?? '' },
      withheld,
    );
    if (own.feedback.length > LIMITS.feedback)
      throw new IgnoredComment(`That is too long: feedback can have ${count(LIMITS.feedback, 'character')}.`);
    const feedback = (await addTo?.(own.feedback, task, command)) ?? own.feedback;
    Object.assign(command, feedback && { feedback }, attachments && { attachments });
  }
  await store.commands.record(task.id, command);
  return { task, command: (await store.commands.find(task.id, command.id)) ?? command };
}

/** A reply that the service refuses must not block later commands, so it becomes a note. */
export async function reply(
  store: Store,
  task: TaskRecord | undefined,
  discussion: Discussion,
  message: Message,
): Promise<void> {
  try {
    await ensureComment(discussion, message);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const text = `A comment could not be answered. ${error.message}`;
    if (task)
      await store.timeline.append(task.id, { key: `unanswered:${message.marker}`, type: 'note', text });
  }
}
