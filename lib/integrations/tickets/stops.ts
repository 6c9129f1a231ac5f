// Closing an issue, or taking off the label that started a task, ends the tasks that have no pull request yet.

import { FROM_COMMENT } from '../../../contracts/events.ts';
import type { Dispatch } from '../../../contracts/steps.ts';
import { isSameName } from '../../config/connections.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import { payloadOf } from '../../tasks/dispatch.ts';
import { actorOf } from '../comment-commands.ts';
import { findForge } from '../index.ts';
import { isAuthorized, isBotOrIgnored } from '../service.ts';
import type { StopEvent } from '../tracker.ts';
import type { ConnectionStep, IssueContext } from './read-ticket.ts';

/** The prefix of a ticket's `cause`, where a label started the task. */
export const FROM_LABEL = 'label:';
/** A merge closes its issue at once, and HULA's own transition in Jira follows soon after. */
const CLOSES_WITHIN_MS = 5 * 60_000;

/** When a version that acts on these first watched the connection. */
export async function stopsCountSince({ store, connection }: ConnectionStep): Promise<number> {
  return Number(await store.claims.setIfAbsent('stops-since', connection.name, String(Date.now())));
}

export async function detectStops(context: IssueContext, tasks: TaskRecord[]): Promise<Dispatch[]> {
  const { store, connection, tracker, issue, comments } = context;
  const since = await stopsCountSince(context);
  const isLabelled = issue.labels.some((label) => isSameName(label, connection.label));
  const isOfLabel = ({ setup }: TaskRecord): boolean => !!setup.ticket?.cause?.startsWith(FROM_LABEL);
  const affected = tasks.filter(
    (task) =>
      task.progress.status !== 'done' &&
      !task.progress.pullRequest &&
      (!issue.isOpen || (!isLabelled && isOfLabel(task))),
  );
  if (affected.length === 0) return [];

  const events = await tracker.issue(issue.id).listStopEvents(connection.label);
  const dispatches: Dispatch[] = [];
  for (const task of affected) {
    const cause = comments.find(({ id }) => FROM_COMMENT + id === task.setup.ticket?.cause);
    // A group's later parts were asked for when its first task was.
    const own = tasks.filter(({ id, group }) => id === task.id || (group && group === task.group));
    const from = Math.max(since, cause?.at ?? Date.parse((own[0] ?? task).createdAt));
    const others = tasks.filter((other) => !own.includes(other));
    for (const event of events) {
      if (event.at < from || (event.kind === 'unlabelled' && !isOfLabel(task))) continue;
      const id = `stop:${event.id}`;
      if ((await store.claims.find(task.id, id)) !== undefined) continue;

      const actor = actorOf(connection, event.by);
      const deed = `${actor} ${event.kind === 'closed' ? 'closed the issue' : `took the label ${connection.label} off the issue`}`;
      const objection = await findObjection(context, event, others);
      if (objection) {
        const text = `${deed}, but ${objection}, so the task goes on.`;
        await store.timeline.append(task.id, { key: id, type: 'note', text, data: { isWarning: true } });
        await store.claims.setIfAbsent(task.id, id);
        continue;
      }
      const command = { name: 'cancel', id, actor, reason: `${deed}.` } as const;
      await store.commands.record(task.id, command);
      dispatches.push({ taskId: task.id, signal: command.name, payload: payloadOf(command) });
      break;
    }
  }
  return dispatches;
}

async function findObjection(
  context: IssueContext,
  event: StopEvent,
  others: TaskRecord[],
): Promise<string | undefined> {
  const { connection, tracker, issue } = context;
  if (event.kind === 'closed')
    for (const task of others)
      if (await isClosedBy(context, task, event)) return `that came of the merge of ${task.id}`;
  if (isBotOrIgnored(connection, event.by)) return 'is a bot, or is ignored';
  return (await isAuthorized(connection, tracker.issue(issue.id), event.by))
    ? undefined
    : 'is not on the allow-list and has no write access';
}

/** One repository's merge says nothing of the work that is left in the others. */
async function isClosedBy(
  { store, settings, signal }: IssueContext,
  { id, setup, progress: { pullRequest, branch, outcome } }: TaskRecord,
  { at, isFromCode }: StopEvent,
): Promise<boolean> {
  if (outcome === 'merged') {
    const end = (await store.timeline.list(id, { types: ['done'] })).at(-1);
    return !!end && Date.parse(end.at) > at - CLOSES_WITHIN_MS;
  }
  if (!pullRequest) return !!branch && !!isFromCode;
  // The task may not have noticed its merge yet.
  const pull = findForge(settings, setup.repo, signal)?.pullRequest(pullRequest.number);
  return outcome !== 'closed' && (await pull?.read())?.state === 'merged';
}
