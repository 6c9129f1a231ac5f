import { NOTIFIED_EVENTS, type TaskEvent } from '../../contracts/events.ts';
import { describeBlock } from '../../contracts/wording.ts';
import type { IssueHandle } from '../../lib/integrations/tracker.ts';
import { BlockingError, TransientError } from '../../lib/system/errors.ts';
import { addEvent, type Step } from '../common/step.ts';
import { comment } from './comments.ts';
import { findIssue, findPullRequest, type Place } from './places.ts';
import { foldPastComments, updateStatus } from './status.ts';
import { notify } from './webhook.ts';

/** Sends one place all that it lacks. */
type Channel = () => Promise<void>;

/**
 * Brings each channel up to date. One that fails holds up neither the task nor the others.
 * Gives false if one is to be tried again later.
 */
export async function sendNotifications(step: Step): Promise<boolean> {
  const events = (await step.store.timeline.list(step.task.id, { types: NOTIFIED_EVENTS })).filter(
    (event, index, all) => isCurrent(step, event, all.slice(index + 1)),
  );
  const errors: BlockingError[] = [];

  for (const send of channelsOf(step, events)) {
    try {
      await send();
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
      `A notification could not be sent. ${describeBlock(blocked)}`,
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

function channelsOf(step: Step, events: TaskEvent[]): Channel[] {
  const { store, settings, task } = step;
  /** Delivers, in order, the events that the channel of this name has not had. */
  const inOrder =
    (name: string, deliver: (event: TaskEvent) => Promise<void>): Channel =>
    async () => {
      for (const event of events) {
        const key = `${name}:${event.id}`;
        if ((await store.claims.find(task.id, key)) !== undefined) continue;
        await deliver(event).catch((error) => giveUpIfRejected({ ...step, key }, error));
        await store.claims.setIfAbsent(task.id, key);
      }
    };

  const { ticket } = task.setup;
  const [issue, pull] = [findIssue(step), findPullRequest(step)];
  const channels: Channel[] = [];
  if (issue)
    channels.push(
      () => updateStatus(step, issue).catch((error) => giveUpIfRejected({ ...step, key: 'status' }, error)),
      inOrder(issue.name, (event) => comment(step, issue, event)),
      inOrder('ticket-link', (event) => linkPullRequest(step, issue.discussion, event)),
      inOrder('ticket-status', (event) => moveIssue(step, issue, event)),
    );
  else if (ticket) channels.push(() => Promise.reject(lostTracker(ticket.connection)));

  channels.push(inOrder('pull-request', async (event) => pull && comment(step, pull, event)));
  for (const { urlEnv, on } of settings.config.notifications)
    channels.push(
      inOrder(`webhook:${urlEnv}`, async (event) =>
        on.some((kind) => kind === event.type) ? notify(step, urlEnv, event) : undefined,
      ),
    );
  for (const place of [issue, pull]) if (place) channels.push(() => foldPastComments(step, place));
  return channels;
}

function lostTracker(connection: string): BlockingError {
  return new BlockingError(
    'no-tracker',
    `The issue came from the tracker ${connection}, which is no longer among the connections.`,
    'Put it back in hula.yml, under that name.',
  );
}

async function linkPullRequest({ task }: Step, issue: IssueHandle, { type }: TaskEvent): Promise<void> {
  const { pullRequest, title } = task.progress;
  if (type === 'pull-request-opened' && pullRequest)
    await issue.linkPullRequest?.(pullRequest, `Pull request ${pullRequest.number}: ${title}`.slice(0, 250));
}

async function moveIssue(
  step: Step,
  { connection: { transitions }, discussion: issue }: Place<IssueHandle>,
  { type, data }: TaskEvent,
): Promise<void> {
  const moments: Partial<Record<TaskEvent['type'], string>> = {
    created: transitions.started,
    'pull-request-opened': transitions.pullRequest,
    // A group moves its issue itself, after its last merge.
    done: data.outcome === 'merged' && !step.task.group ? transitions.merged : undefined,
  };
  const name = moments[type];
  if (name && (await issue.transition?.(name)) === false)
    await addEvent(step, 'note', `The issue's workflow offers no transition "${name}" now.`);
}
