// `cause` names the label or the comment that asks for the start. By it, a retry knows the tasks that it has made.

import { FROM_COMMENT } from '../../../contracts/events.ts';
import type { Dispatch } from '../../../contracts/steps.ts';
import { destinationsOf } from '../../config/connections.ts';
import { repoIdentity } from '../../config/repositories.ts';
import { addGroup } from '../../groups/create.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import { composeForStart } from '../../tasks/compose-issue.ts';
import { addTask } from '../../tasks/create.ts';
import { startInputOf } from '../../tasks/dispatch.ts';
import { IgnoredComment } from './decide.ts';
import { groupIsOpen, listOpenGroups } from './groups.ts';
import { lastSeenPriority } from './priority.ts';
import type { IssueContext } from './read-ticket.ts';

export async function startTasks(
  context: IssueContext,
  cause: string,
  requester: string,
): Promise<Dispatch[]> {
  const { store, settings, connection, issue } = context;
  const mapped = destinationsOf(connection, issue.project, issue.components);
  if (mapped.length === 0)
    throw new IgnoredComment(
      "No task was started: hula.yml maps no repository to this issue's project and components.",
    );

  const groups = await listOpenGroups(store, await store.tasks.listOfTicket(connection.name, issue.id));
  const taken = groups.flatMap(({ group }) => group.repos.map(({ repo }) => repoIdentity(repo)));
  const destinations = mapped.filter(({ repo }) => !taken.includes(repoIdentity(repo)));
  if (groups[0] && destinations.length === 0) {
    if (cause.startsWith(FROM_COMMENT)) throw groupIsOpen(context, groups[0].group.id);
    return [];
  }

  const composed = await composeForStart(
    context,
    context,
    destinations.map(({ repo }) => repo),
  );
  const ticket = { ...composed.ticket, cause };
  const tasks: TaskRecord[] = [];
  for (const destination of destinations) {
    const wanted = { ...destination, priority: issue.priority, issue: composed.issue, ticket };
    const { task } = await addTask(store, settings, wanted, { requester, isVerified: true });
    tasks.push(task);
  }

  const started = tasks.filter(({ setup }) => setup.ticket?.cause === cause);
  if (started.length === 0 && cause.startsWith(FROM_COMMENT))
    throw new IgnoredComment(`The task \`${tasks[0]?.id}\` is already open for this issue.`);
  for (const task of started) await lastSeenPriority(context, task);
  return Promise.all(
    started.map(async (task) => ({ taskId: task.id, start: await startInputOf(store, task) })),
  );
}

export async function startGroup(
  context: IssueContext,
  cause: string,
  requester: string,
): Promise<Dispatch[]> {
  const { store, settings, connection, issue } = context;
  const repos = destinationsOf(connection, issue.project, issue.components);
  if (repos.length < 2)
    throw new IgnoredComment(
      "No group was started: hula.yml maps fewer than two repositories to this issue's project and components. `/hula` starts a task.",
    );

  const composed = await composeForStart(
    context,
    context,
    repos.map(({ repo }) => repo),
  );
  const ticket = { ...composed.ticket, cause };
  const wanted = { repos, priority: issue.priority, issue: composed.issue, ticket };
  const { id, lead } = await addGroup(store, settings, wanted, { requester, isVerified: true });
  if (lead.setup.ticket?.cause !== cause) throw groupIsOpen(context, id);
  await lastSeenPriority(context, lead);
  return [{ taskId: id, start: {}, summary: issue.title, isGroup: true }];
}
