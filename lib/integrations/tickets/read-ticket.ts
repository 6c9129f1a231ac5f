import { FROM_COMMENT } from '../../../contracts/events.ts';
import { inlineText } from '../../../contracts/markdown.ts';
import type { Dispatch } from '../../../contracts/steps.ts';
import { isSameName } from '../../config/connections.ts';
import type { Connection } from '../../config/schema.ts';
import type { Settings } from '../../config/settings.ts';
import type { Store } from '../../store/store.ts';
import { InputError } from '../../system/errors.ts';
import { sha256 } from '../../system/hash.ts';
import { payloadOf } from '../../tasks/dispatch.ts';
import { actorOf, readCommand, type TypedCommand } from '../comment-commands.ts';
import { findTracker } from '../index.ts';
import type { IssueReading } from '../issue-text.ts';
import { markerOf } from '../markers.ts';
import { type Comment, isAuthorized, isBotOrIgnored, type Person } from '../service.ts';
import { NOT_AUTHORIZED, recordCommand, reply, requireUnedited } from './commands.ts';
import { IgnoredComment } from './decide.ts';
import { detectEdits } from './edits.ts';
import { commandGroup, listOpenGroups } from './groups.ts';
import { followPriority } from './priority.ts';
import { noteRemarks, withRemarks } from './remarks.ts';
import { startGroup, startTasks } from './start.ts';
import { detectStops, FROM_LABEL } from './stops.ts';

/** A new connection also handles requests made this long before it was configured. */
const LOOK_BACK_MS = 60 * 60_000;

/** The context of one attempt at a connection's activity. */
export interface ConnectionStep {
  store: Store;
  settings: Settings;
  connection: Connection;
  /** An idempotency key: unique to this activity, and the same for all its retries. */
  key: string;
  signal: AbortSignal;
}

export type IssueContext = ConnectionStep & IssueReading;

/** A label or a comment that asks for something. */
interface Request extends TypedCommand {
  id: string;
  by: Person;
  at: number;
  before: Comment[];
  comment?: Comment;
}

const scopeOf = ({ name }: Connection): string => `connection:${name}`;

export async function watchedSince({ store, connection }: ConnectionStep): Promise<number> {
  return Number(
    await store.claims.setIfAbsent(scopeOf(connection), 'since', String(Date.now() - LOOK_BACK_MS)),
  );
}

/** Reads an issue, replies to invalid requests, and returns the workflows to start or signal. */
export async function readTicket(step: ConnectionStep, { id }: { id: string }): Promise<Dispatch[]> {
  const { store, settings, connection, signal } = step;
  const tracker = findTracker(settings, connection, signal);
  if (!tracker) return [];
  const issue = await tracker.issue(id).read();
  const isListed = connection.projects.some(({ project }) => isSameName(project, issue.project));
  const tasks = await store.tasks.listOfTicket(connection.name, issue.id);
  if (!isListed && tasks.length === 0) return [];

  const context = { ...step, tracker, issue, comments: await tracker.issue(issue.id).listComments() };
  // Stops come first, so that an approval just before a close publishes nothing.
  const dispatches = await detectStops(context, tasks);
  if (dispatches.length > 0) return dispatches.map((stop) => ({ ...stop, readsAgain: true }));

  await noteRemarks(context, tasks);
  dispatches.push(...(await detectEdits(context)));
  const handled: string[] = [];
  for (const request of await listRequests(context)) {
    const claim = `${issue.id} ${request.id}`;
    if (((await store.claims.find(scopeOf(connection), claim)) ?? step.key) !== step.key) continue;
    dispatches.push(...(await handleRequest(context, request)));
    handled.push(claim);
    // Later requests assume that the task has ended, so they wait for the next read.
    if (dispatches.some(({ readsAgain }) => readsAgain)) break;
  }

  dispatches.push(...(await followPriority(context, tasks)));

  // Claim last, under this step's key: a retry repeats all of the work, and later steps skip it.
  for (const claim of handled) await store.claims.setIfAbsent(scopeOf(connection), claim, step.key);
  return dispatches;
}

async function listRequests(context: IssueContext): Promise<Request[]> {
  const { connection, tracker, issue, comments } = context;
  const isLabelled = issue.isOpen && issue.labels.some((label) => isSameName(label, connection.label));
  const labelEvent = isLabelled ? await tracker.issue(issue.id).findLabelEvent(connection.label) : undefined;

  const typed = comments.flatMap((comment, index): Request[] => {
    const command =
      markerOf(comment) || isBotOrIgnored(connection, comment.author) ? undefined : readCommand(comment.text);
    return command
      ? [
          {
            ...command,
            id: FROM_COMMENT + comment.id,
            by: comment.author,
            at: comment.at,
            before: comments.slice(0, index),
            comment,
          },
        ]
      : [];
  });
  const since = await watchedSince(context);
  const labelled = labelEvent
    ? [{ ...labelEvent, id: FROM_LABEL + labelEvent.id, verb: 'start', text: '', before: [] }]
    : [];
  return [...labelled, ...typed].filter(({ at }) => at >= since).sort((a, b) => a.at - b.at);
}

async function handleRequest(context: IssueContext, request: Request): Promise<Dispatch[]> {
  const { store, connection, tracker, issue } = context;
  const { comment, before } = request;
  const handle = tracker.issue(issue.id);
  const tasks = await store.tasks.listOfTicket(connection.name, issue.id);
  const answer = async (markdown: string, subject: string): Promise<Dispatch[]> => {
    const marker = sha256(`${connection.name} ${issue.id} ${subject}`).slice(0, 16);
    await reply(store, tasks.at(-1), handle, { markdown, marker, mentions: [request.by] });
    return [];
  };

  // Reply only once per unauthorized user, so that nobody can make HULA flood an issue.
  if (!(await isAuthorized(connection, handle, request.by)))
    return answer(NOT_AUTHORIZED, `stranger ${request.by.id}`);

  const actor = actorOf(connection, request.by);
  try {
    if (comment) requireUnedited(comment);
    if (request.verb === 'group') return await startGroup(context, request.id, actor);
    if (request.verb === 'start' || !comment) return await startTasks(context, request.id, actor);
    const isIdle = request.verb !== 'help' && tasks.every(({ progress }) => progress.status === 'done');
    const group = isIdle ? (await listOpenGroups(store, tasks)).at(-1) : undefined;
    if (group) return await commandGroup(context, group, { ...request, actor });
    const { task, command } = await recordCommand(
      { ...context, tasks, addTo: (...decision) => withRemarks(context, before, ...decision) },
      { ...request, actor },
      comment,
      await handle.filesOf(context, comment),
    );
    const readsAgain = command.name === 'cancel' || undefined;
    return [{ taskId: task.id, signal: command.name, payload: payloadOf(command), readsAgain }];
  } catch (error) {
    if (error instanceof IgnoredComment) return answer(error.message, request.id);
    if (error instanceof InputError)
      return answer(`No task was started. ${inlineText(error.message)}`, request.id);
    throw error;
  }
}
