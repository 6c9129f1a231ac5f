import {
  actorLabel,
  FROM_COMMENT,
  FROM_PULL_REQUEST,
  type TaskEvent,
  warningsAt,
} from '../../contracts/events.ts';
import { maskOfTask } from '../../lib/evidence/secrets-of-task.ts';
import { ensureComment } from '../../lib/integrations/markers.ts';
import { loadApproved } from '../../lib/integrations/pull-requests/approved.ts';
import {
  answerMessage,
  eventMessage,
  gateMessage,
  markerFor,
  roundMessage,
} from '../../lib/integrations/tickets/messages.ts';
import { listDecisions } from '../../lib/tasks/threads.ts';
import type { Step } from '../common/step.ts';
import { findPullRequest, findReviewers, messageContextOf, type Place } from './places.ts';

const NEED_A_PERSON: TaskEvent['type'][] = ['review-requested', 'blocked', 'issue-changed'];

/** Posts the comment of an event, if it has one and this is its place. */
export async function comment(step: Step, place: Place, event: TaskEvent): Promise<void> {
  const markdown = belongsIn(step, place, event) && (await messageOf(step, place, event));
  if (!markdown) return;

  const mentions = NEED_A_PERSON.includes(event.type) ? await findReviewers(step, place) : [];
  const mask = await maskOfTask(step.store, step.task.id);
  await ensureComment(place.discussion, {
    markdown: mask(markdown),
    mentions,
    marker: markerFor(step.task, event),
  });
}

function belongsIn(step: Step, { name, connection }: Place, { type, data, commandId }: TaskEvent): boolean {
  const isIssue = name === 'ticket';
  if (type === 'refused' || type === 'explained') {
    const id = String(type === 'refused' ? commandId : data.askedBy);
    return id.startsWith(FROM_COMMENT) && id.startsWith(FROM_PULL_REQUEST) !== isIssue;
  }
  // A mention on the forge does not reach the people of another service, so their issue gets a gate as well.
  if (type === 'review-requested' || type === 'blocked')
    return !isIssue || findPullRequest(step)?.connection.name !== connection.name;
  if (type === 'done')
    return isIssue ? data.outcome === 'answered' : ['cancelled', 'expired'].includes(String(data.outcome));
  return type === 'pushed' ? !isIssue : isIssue;
}

async function messageOf(step: Step, place: Place, event: TaskEvent): Promise<string | undefined> {
  const { store, task } = step;
  const { type, data } = event;
  const context = await messageContextOf(step, place);

  if (type === 'review-requested') {
    const revision = await store.revisions.find(task.id, Number(data.revision), {});
    const files = data.filesRevision
      ? await store.revisions.find(task.id, Number(data.filesRevision), {})
      : undefined;
    const warnings = warningsAt(await store.timeline.list(task.id), Number(data.revision));
    return revision && gateMessage(context, revision, warnings, files);
  }
  if (type === 'done' && data.outcome === 'answered') {
    const approval = (await store.timeline.list(task.id, { types: ['approved'] })).at(-1);
    const { answer } = await store.revisions.require(task.id, 'plan', {
      plan: Number(approval?.data.revision),
    });
    return approval && answer && answerMessage(context, answer, actorLabel(approval));
  }
  if (type === 'pushed' && data.isFurther) {
    const comments = (await listDecisions(store, task.id)).flatMap((decision) => decision.data.comments);
    return roundMessage(
      await loadApproved(step, Number(data.revision)),
      data.commit as string | undefined,
      new Map(comments.map(({ id = '', text }) => [id, text])),
    );
  }
  return eventMessage(context, event);
}
