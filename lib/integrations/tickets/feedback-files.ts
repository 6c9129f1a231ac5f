import type { Attachment } from '../../../contracts/attachments.ts';
import type { Connection } from '../../config/schema.ts';
import type { Store } from '../../store/store.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import { listAttachments } from '../../tasks/attachments.ts';
import type { TextFiles } from '../attachments/files.ts';
import { scanComment, takeFiles } from '../attachments/texts.ts';
import { readCommand, withPreamble } from '../comment-commands.ts';
import { withMediaLabels } from '../jira/media.ts';
import type { Comment } from '../service.ts';

const PRIVATE = 'it is in a private comment, and a plan that used it would be posted for all to read';

interface FeedbackContext {
  store: Store;
  task: TaskRecord;
  connection: Connection;
  signal: AbortSignal;
}

/**
 * Fetches the files of a comment. `feedback` is the part of it that is for the model. It gets their names and,
 * unless the comment is private, what was written above its command.
 */
export async function takeFeedbackFiles(
  { store, task, connection, signal }: FeedbackContext,
  { comment, files, feedback }: { comment: Comment; files: TextFiles; feedback: string },
  withheld?: string,
): Promise<{ feedback: string; attachments?: Attachment[] }> {
  const whole = comment.isPrivate ? feedback : withPreamble(readCommand(comment.text), feedback);
  const scanned = scanComment(connection, whole, comment.text, files);
  if (scanned.files.length === 0) return { feedback: withMediaLabels(whole) };

  const { attachments, rewrite } = await takeFiles(
    [scanned],
    { blobs: store.blobs, signal, withheld: comment.isPrivate ? PRIVATE : withheld },
    await listAttachments(store, task, task.progress.live),
  );
  return { feedback: rewrite(scanned), attachments };
}
