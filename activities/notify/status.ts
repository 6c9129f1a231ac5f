import type { TaskEvent } from '../../contracts/events.ts';
import { maskOfTask } from '../../lib/evidence/secrets-of-task.ts';
import { ensureComment, markerOf, upsertComment } from '../../lib/integrations/markers.ts';
import type { Comment } from '../../lib/integrations/service.ts';
import { markerFor } from '../../lib/integrations/tickets/messages.ts';
import { pastMessage, type StatusContext, statusMessage } from '../../lib/integrations/tickets/status.ts';
import { BlockingError, TransientError } from '../../lib/system/errors.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { addEvent, type Step } from '../common/step.ts';
import { messageContextOf, type Place } from './places.ts';

/** The status has the marker of the task's first event, so an earlier version's "has started" becomes it. */
const CREATED = { id: 1 };
const POSTED_STATUS = 'posted-status';
const STATUS_EVENTS: TaskEvent['type'][] = [
  'review-requested',
  'blocked',
  'approved',
  'revised',
  'edited',
  'resumed',
  'done',
];

async function statusContextOf(step: Step, place: Place): Promise<StatusContext> {
  const { store, task } = step;
  return {
    ...(await messageContextOf(step, place)),
    events: await store.timeline.list(task.id, { types: STATUS_EVENTS }),
    mask: await maskOfTask(store, task.id),
  };
}

/** Notes an edit that the service refuses, and lets an outage be tried again. */
async function noteRefusal(step: Step, error: unknown): Promise<void> {
  if (!(error instanceof BlockingError) || error instanceof TransientError) throw error;
  await addEvent(
    { ...step, key: 'edit-comment' },
    'note',
    `A comment could not be kept up to date. ${error.message}`,
  );
}

export async function updateStatus(step: Step, place: Place): Promise<void> {
  const { store, task } = step;
  const { live, pullRequest, outcome } = task.progress;
  const context = await statusContextOf(step, place);
  const plan = await store.revisions.live(task.id, 'plan', live);
  const markdown = context.mask(statusMessage(context, plan?.summary));
  if ((await store.claims.setIfAbsent(task.id, POSTED_STATUS)) === sha256(markdown)) return;

  const message = { markdown, mentions: [], marker: markerFor(task, CREATED) };
  // After a kill between the edit and its record, the old text must not be taken to stand.
  await store.claims.replace(task.id, POSTED_STATUS, '');
  await upsertComment(place.discussion, message).catch(async (error) => {
    if (!(error instanceof BlockingError) || error instanceof TransientError) throw error;
    // An account may be allowed to comment and not to edit. The pull request and the end are still told.
    const milestone = outcome ?? (pullRequest && 'pull-request');
    const marker = milestone ? markerFor(task, { id: milestone }) : message.marker;
    await ensureComment(place.discussion, { ...message, marker });
    await noteRefusal(step, error);
  });
  await store.claims.replace(task.id, POSTED_STATUS, sha256(markdown));
}

/**
 * Cuts the comments of gates and blocks that the task has left down to a line. Each keeps its marker and its
 * place, and never comes to show another revision, so a command still binds to what stood before it.
 */
export async function foldPastComments(step: Step, place: Place): Promise<void> {
  const { store, task } = step;
  const { name, discussion } = place;
  const context = await statusContextOf(step, place);
  let comments: Comment[] | undefined;

  for (const event of context.events.filter(
    ({ type }) => type === 'review-requested' || type === 'blocked',
  )) {
    const key = `${name}-folded:${event.id}`;
    const markdown = pastMessage(context, event);
    if (!markdown || (await store.claims.find(task.id, key)) !== undefined) continue;

    const marker = markerFor(task, event);
    comments ??= await discussion.listComments();
    const posted = comments.find((comment) => markerOf(comment) === marker);
    if (posted && (await discussion.isSelf(posted.author)))
      await discussion
        .updateComment(posted.id, { markdown: context.mask(markdown), mentions: [], marker })
        .catch((error) => noteRefusal(step, error));
    await store.claims.setIfAbsent(task.id, key);
  }
}
