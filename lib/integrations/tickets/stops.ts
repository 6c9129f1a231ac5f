// Closing an issue, or taking off the label that started a task, ends the tasks that have no pull request yet,
// and drops the parts of their groups that are not running.

import { FROM_COMMENT } from '../../../contracts/events.ts';
import { whyPartIsFixed } from '../../../contracts/groups.ts';
import type { Dispatch } from '../../../contracts/steps.ts';
import { isSameName } from '../../config/connections.ts';
import type { GroupState, PartState } from '../../groups/state.ts';
import type { Store } from '../../store/store.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import { payloadOf } from '../../tasks/dispatch.ts';
import { actorOf } from '../comment-commands.ts';
import { findForge } from '../index.ts';
import { isAuthorized, isBotOrIgnored } from '../service.ts';
import type { StopEvent } from '../tracker.ts';
import { dispatchToGroup, listOpenGroups } from './groups.ts';
import type { ConnectionStep, IssueContext } from './read-ticket.ts';

/** The prefix of a ticket's `cause`, where a label started the task. */
export const FROM_LABEL = 'label:';
/** A merge closes its issue at once, and HULA's own transition in Jira follows soon after. */
const CLOSES_WITHIN_MS = 5 * 60_000;

/** When a version that acts on these first watched the connection. */
export async function stopsCountSince({ store, connection }: ConnectionStep): Promise<number> {
  return Number(await store.claims.setIfAbsent('stops-since', connection.name, String(Date.now())));
}

const isOfLabel = ({ setup }: TaskRecord): boolean => !!setup.ticket?.cause?.startsWith(FROM_LABEL);

interface Stop {
  id: string;
  actor: string;
  deed: string;
  /** Why it does not count. */
  objection: string | undefined;
}

export async function detectStops(context: IssueContext, tasks: TaskRecord[]): Promise<Dispatch[]> {
  const { store, connection, tracker, issue } = context;
  const since = await stopsCountSince(context);
  const isLabelled = issue.labels.some((label) => isSameName(label, connection.label));
  const asked = tasks.filter((task) => !issue.isOpen || (!isLabelled && isOfLabel(task)));
  const affected = asked.filter(({ progress }) => progress.status !== 'done' && !progress.pullRequest);
  const groups = await listOpenGroups(store, asked);
  if (affected.length + groups.flatMap(idleParts).length === 0) return [];

  const events = (await tracker.issue(issue.id).listStopEvents(connection.label)).filter(
    ({ at }) => at >= since,
  );
  const dispatches: Dispatch[] = [];
  for (const group of groups) {
    const stop = (await listStops(context, events, group.lead, tasks)).find(({ objection }) => !objection);
    if (stop) dispatches.push(...(await dropIdleParts(store, group, stop)));
  }
  for (const task of affected)
    dispatches.push(...(await cancel(store, task, await listStops(context, events, task, tasks))));
  return dispatches;
}

/** What has happened to the issue since the task was asked for. */
async function listStops(
  context: IssueContext,
  events: StopEvent[],
  task: TaskRecord,
  tasks: TaskRecord[],
): Promise<Stop[]> {
  const { connection, comments } = context;
  const cause = comments.find(({ id }) => FROM_COMMENT + id === task.setup.ticket?.cause);
  // A group's later parts were asked for when its first task was.
  const own = tasks.filter(({ id, group }) => id === task.id || (group && group === task.group));
  const from = cause?.at ?? Date.parse((own[0] ?? task).createdAt);
  const others = tasks.filter((other) => !own.includes(other));

  const stops: Stop[] = [];
  for (const event of events) {
    if (event.at < from || (event.kind === 'unlabelled' && !isOfLabel(task))) continue;
    const actor = actorOf(connection, event.by);
    const deed = `${actor} ${event.kind === 'closed' ? 'closed the issue' : `took the label ${connection.label} off the issue`}`;
    stops.push({
      id: `stop:${event.id}`,
      actor,
      deed,
      objection: await findObjection(context, event, others),
    });
  }
  return stops;
}

async function cancel(store: Store, task: TaskRecord, stops: Stop[]): Promise<Dispatch[]> {
  for (const { id, actor, deed, objection } of stops) {
    if ((await store.claims.find(task.id, id)) !== undefined) continue;
    if (!objection) {
      const command = { name: 'cancel', id, actor, reason: `${deed}.` } as const;
      await store.commands.record(task.id, command);
      return [{ taskId: task.id, signal: command.name, payload: payloadOf(command) }];
    }
    const text = `${deed}, but ${objection}, so the task goes on.`;
    await store.timeline.append(task.id, { key: id, type: 'note', text, data: { isWarning: true } });
    await store.claims.setIfAbsent(task.id, id);
  }
  return [];
}

function idleParts({ parts }: GroupState): PartState[] {
  return parts.filter((part) => !whyPartIsFixed(part, 'drop'));
}

/** The last part goes first, since dropping one lets those after it start. */
async function dropIdleParts(store: Store, groupState: GroupState, stop: Stop): Promise<Dispatch[]> {
  const { id: groupId, decisions } = groupState.group;
  const dispatches: Dispatch[] = [];
  for (const { number, tasks } of idleParts(groupState).toReversed()) {
    const id = `${stop.id}:${number}:${tasks.length}`;
    if (!decisions.history.some(({ commandId }) => commandId === id))
      dispatches.push(
        await dispatchToGroup(store, groupId, 'drop', {
          id,
          actor: stop.actor,
          part: number,
          reason: `${stop.deed}.`,
        }),
      );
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
