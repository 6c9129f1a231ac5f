import { actorLabel, NOTIFIED_EVENTS, type TaskEvent, warningsAt } from '../../contracts/events.ts';
import { connectionNamed, findHosting } from '../../lib/config/connections.ts';
import type { Connection } from '../../lib/config/schema.ts';
import { maskOfTask } from '../../lib/evidence/secrets-of-task.ts';
import { FROM_COMMENT } from '../../lib/integrations/comment-commands.ts';
import { findForge, findTracker } from '../../lib/integrations/index.ts';
import { ensureComment } from '../../lib/integrations/markers.ts';
import { loadApproved, taskUrlOf } from '../../lib/integrations/pull-requests/approved.ts';
import type { Person } from '../../lib/integrations/service.ts';
import {
  answerMessage,
  eventMessage,
  gateMessage,
  type MessageContext,
  markerFor,
  roundMessage,
} from '../../lib/integrations/tickets/messages.ts';
import type { IssueHandle } from '../../lib/integrations/tracker.ts';
import { BlockingError, TransientError } from '../../lib/system/errors.ts';
import { listDecisions } from '../../lib/tasks/threads.ts';
import { addEvent, type Step } from '../common/step.ts';
import { notify } from './webhook.ts';

const NEED_A_PERSON: TaskEvent['type'][] = ['review-requested', 'blocked', 'issue-changed'];

interface Channel {
  name: string;
  deliver(event: TaskEvent): Promise<void>;
}

/**
 * Sends each channel, in order, the events that it has not had. A channel that fails holds up
 * neither the task nor the others. Gives false if one is to be tried again later.
 */
export async function sendNotifications(step: Step): Promise<boolean> {
  const { store, task } = step;
  const events = (await store.timeline.list(task.id, { types: NOTIFIED_EVENTS })).filter(
    (event, index, all) => isCurrent(step, event, all.slice(index + 1)),
  );
  const errors: BlockingError[] = [];

  for (const { name, deliver } of channelsOf(step)) {
    try {
      for (const event of events) {
        const key = `${name}:${event.id}`;
        if ((await store.claims.find(task.id, key)) !== undefined) continue;
        await deliver(event).catch((error) => giveUpIfRejected({ ...step, key }, error));
        await store.claims.setIfAbsent(task.id, key);
      }
    } catch (error) {
      if (!(error instanceof BlockingError)) throw error;
      errors.push(error);
    }
  }

  const outage = errors.find((error) => error instanceof TransientError);
  for (const { blocked } of errors.filter((error) => error !== outage)) {
    await addEvent(
      { ...step, key: 'announce' },
      'note',
      `A notification could not be sent. ${blocked.reason} ${blocked.advice}`,
    );
  }
  if (outage) throw outage;
  return errors.length === 0;
}

/** An event that a service always rejects must not hold up the later ones. Missing rights can be fixed, so those are retried. */
async function giveUpIfRejected(step: Step, error: unknown): Promise<void> {
  if (!(error instanceof BlockingError) || !error.blocked.code.endsWith('-rejected')) throw error;
  await addEvent(step, 'note', `A notification could not be sent. ${error.message}`);
}

/** Nobody is asked to look at a gate or a block that the task has left. */
function isCurrent({ task: { progress } }: Step, { type, data }: TaskEvent, later: TaskEvent[]): boolean {
  const isLast = !later.some((other) => other.type === type);
  if (type === 'review-requested')
    return (
      progress.status === 'review' && progress.stage === data.stage && progress.revision === data.revision
    );
  if (type === 'blocked') return isLast && progress.status === 'blocked';
  return type === 'reminder' ? isLast && progress.waitingSince !== null : true;
}

function channelsOf(step: Step): Channel[] {
  const { settings, task, signal } = step;
  const { ticket } = task.setup;
  const connection = ticket && connectionNamed(settings, ticket.connection);
  const issue = connection && findTracker(settings, connection, signal)?.issue(ticket.id);

  const hooks = settings.config.notifications.map(({ urlEnv, on }) => ({
    name: `webhook:${urlEnv}`,
    deliver: async (event: TaskEvent) =>
      on.some((kind) => kind === event.type) ? notify(step, urlEnv, event) : undefined,
  }));
  const onIssue = issue
    ? [
        { name: 'ticket', deliver: (event: TaskEvent) => commentOnIssue(step, connection, issue, event) },
        { name: 'ticket-link', deliver: (event: TaskEvent) => linkPullRequest(step, issue, event) },
        { name: 'ticket-status', deliver: (event: TaskEvent) => moveIssue(step, connection, issue, event) },
      ]
    : [];
  const lost = ticket && !issue ? [lostTracker(ticket.connection)] : [];
  return [
    ...onIssue,
    ...lost,
    { name: 'pull-request', deliver: (event) => commentOnPullRequest(step, event) },
    ...hooks,
  ];
}

function lostTracker(connection: string): Channel {
  const error = new BlockingError(
    'no-tracker',
    `The issue came from the tracker ${connection}, which is no longer among the connections.`,
    'Put it back in hula.yml, under that name.',
  );
  return { name: 'ticket', deliver: () => Promise.reject(error) };
}

async function messageContextOf(
  { store, settings, task }: Step,
  { linksOnly }: Connection,
): Promise<MessageContext> {
  const { ticket } = task.setup;
  const siblings = ticket ? await store.tasks.listOfTicket(ticket.connection, ticket.id) : [];
  return {
    task,
    url: taskUrlOf(settings, task.id),
    isOneOfSeveral: siblings.some(({ id, progress }) => id !== task.id && progress.status !== 'done'),
    linksOnly,
  };
}

async function gateOf(
  step: Step,
  connection: Connection,
  { data }: TaskEvent,
  takesCommands: boolean,
): Promise<string | undefined> {
  const revision = await step.store.revisions.find(step.task.id, Number(data.revision), {});
  if (!revision) return undefined;
  const warnings = warningsAt(await step.store.timeline.list(step.task.id), revision.number);
  return gateMessage(await messageContextOf(step, connection), revision, takesCommands, warnings);
}

async function answerOf(step: Step, connection: Connection): Promise<string | undefined> {
  const { store, task } = step;
  const approval = (await store.timeline.list(task.id, { types: ['approved'] })).at(-1);
  const { answer } = await store.revisions.require(task.id, 'plan', {
    plan: Number(approval?.data.revision),
  });
  return (
    approval &&
    answer &&
    answerMessage(await messageContextOf(step, connection), answer, actorLabel(approval))
  );
}

async function issueMessageOf(
  step: Step,
  connection: Connection,
  event: TaskEvent,
): Promise<string | undefined> {
  if (event.type === 'review-requested') return gateOf(step, connection, event, true);
  if (event.type === 'done' && event.data.outcome === 'answered') return answerOf(step, connection);
  return eventMessage(await messageContextOf(step, connection), event);
}

/** A reviewer who is a user is mentioned by their alias on this connection. Any other name is taken for an account there. */
async function findReviewers({ store, task }: Step, issue: IssueHandle): Promise<Person[]> {
  const { reviewers, ticket } = task.setup;
  if (reviewers.length === 0) return (await issue.read()).assignees;

  const suffix = ` (${ticket?.connection})`;
  const people: Person[] = [];
  for (const name of reviewers) {
    const alias = (await store.users.namesOf(name)).find((account) => account.endsWith(suffix));
    people.push({ id: alias?.slice(0, -suffix.length) ?? name, name });
  }
  return people;
}

async function commentOnIssue(
  step: Step,
  connection: Connection,
  issue: IssueHandle,
  event: TaskEvent,
): Promise<void> {
  const { task } = step;
  if (event.type === 'refused' && !event.commandId?.startsWith(FROM_COMMENT)) return;
  const markdown = await issueMessageOf(step, connection, event);
  if (!markdown) return;

  const mentions = NEED_A_PERSON.includes(event.type) ? await findReviewers(step, issue) : [];
  const mask = await maskOfTask(step.store, task.id);
  await ensureComment(issue, { markdown: mask(markdown), mentions, marker: markerFor(task, event) });
}

async function linkPullRequest({ task }: Step, issue: IssueHandle, { type }: TaskEvent): Promise<void> {
  const { pullRequest, title } = task.progress;
  if (type === 'pull-request-opened' && pullRequest)
    await issue.linkPullRequest?.(pullRequest, `Pull request ${pullRequest.number}: ${title}`.slice(0, 250));
}

async function moveIssue(
  step: Step,
  { transitions }: Connection,
  issue: IssueHandle,
  { type, data }: TaskEvent,
): Promise<void> {
  const moments: Partial<Record<TaskEvent['type'], string>> = {
    created: transitions.started,
    'pull-request-opened': transitions.pullRequest,
    done: data.outcome === 'merged' ? transitions.merged : undefined,
  };
  const name = moments[type];
  if (name && (await issue.transition?.(name)) === false)
    await addEvent(step, 'note', `The issue's workflow offers no transition "${name}" now.`);
}

async function commentOnPullRequest(step: Step, event: TaskEvent): Promise<void> {
  const { store, settings, task, signal } = step;
  const { type, data } = event;
  const { pullRequest } = task.progress;
  const forge = pullRequest && findForge(settings, task.setup.repo, signal);
  const connection = findHosting(settings, task.setup.repo)?.connection;
  if (!forge || !connection) return;

  let markdown: string | undefined;
  if (type === 'review-requested') markdown = await gateOf(step, connection, event, false);
  if (type === 'pushed' && data.isFurther) {
    const comments = (await listDecisions(store, task.id)).flatMap((verdict) => verdict.data.comments);
    const questions = new Map(comments.map(({ id = '', text }) => [id, text]));
    markdown = roundMessage(
      await loadApproved(step, Number(data.revision)),
      data.commit as string | undefined,
      questions,
    );
  }
  // A task with an issue has its gates there.
  if (markdown && !(type === 'review-requested' && task.setup.ticket)) {
    await ensureComment(forge.pullRequest(pullRequest.number), {
      markdown: (await maskOfTask(store, task.id))(markdown),
      mentions: [],
      marker: markerFor(task, event),
    });
  }
}
