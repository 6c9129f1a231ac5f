import { accountOf } from '../../contracts/events.ts';
import { repoNameOf } from '../../contracts/parts.ts';
import { connectionNamed, findHosting, isSameName } from '../../lib/config/connections.ts';
import type { Connection } from '../../lib/config/schema.ts';
import { findForge, findTracker } from '../../lib/integrations/index.ts';
import { taskUrlOf } from '../../lib/integrations/pull-requests/approved.ts';
import type { Discussion, Person } from '../../lib/integrations/service.ts';
import type { MessageContext } from '../../lib/integrations/tickets/messages.ts';
import type { IssueHandle } from '../../lib/integrations/tracker.ts';
import type { Step } from '../common/step.ts';

/** Where a task's comments go. Claims are stored under the name. */
export interface Place<Handle extends Discussion = Discussion> {
  name: 'ticket' | 'pull-request';
  connection: Connection;
  discussion: Handle;
}

export function findIssue({ settings, task, signal }: Step): Place<IssueHandle> | undefined {
  const { ticket } = task.setup;
  const connection = ticket && connectionNamed(settings, ticket.connection);
  const discussion = connection && findTracker(settings, connection, signal)?.issue(ticket.id);
  return discussion ? { name: 'ticket', connection, discussion } : undefined;
}

export function findPullRequest({ settings, task, signal }: Step): Place | undefined {
  const { pullRequest } = task.progress;
  const connection = findHosting(settings, task.setup.repo)?.connection;
  const discussion =
    pullRequest && findForge(settings, task.setup.repo, signal)?.pullRequest(pullRequest.number);
  return discussion && connection ? { name: 'pull-request', connection, discussion } : undefined;
}

export async function messageContextOf(
  { store, settings, task }: Step,
  { name, connection }: Place,
): Promise<MessageContext> {
  const { ticket, repo } = task.setup;
  const siblings =
    ticket && name === 'ticket' ? await store.tasks.listOfTicket(ticket.connection, ticket.id) : [];
  const isOneOfSeveral = siblings.some(({ id, progress }) => id !== task.id && progress.status !== 'done');
  const isAmbiguous = isOneOfSeveral || (name === 'ticket' && task.part !== null);
  const repos = siblings.map(({ setup }) => setup.repo);
  return {
    task,
    url: taskUrlOf(settings, task.id),
    isOneOfSeveral,
    project: isAmbiguous ? (findHosting(settings, repo)?.project ?? repoNameOf(repo, repos)) : undefined,
    linksOnly: connection.linksOnly,
  };
}

/** Those whom a gate or a block mentions. On a pull request, that includes the people whose review it answers. */
export async function findReviewers(step: Step, { name: place, connection }: Place): Promise<Person[]> {
  const { store, task } = step;
  const { reviewers, ticket } = task.setup;
  const suffix = ` (${connection.name})`;
  const accountHere = async (name: string): Promise<Person[]> => {
    const alias = [accountOf(name), ...(await store.users.namesOf(name))].find((one) => one.endsWith(suffix));
    const id = alias?.slice(0, -suffix.length);
    return id ? [{ id, name: name.endsWith(suffix) ? id : name }] : [];
  };

  // A bare name is taken for an account in the tracker. On any other service it could be a stranger's.
  const isTracker = connection.name === ticket?.connection;
  const people: Person[] = [];
  for (const name of reviewers) {
    const [known] = await accountHere(name);
    if (known || isTracker) people.push(known ?? { id: name, name });
  }
  if (reviewers.length === 0 && isTracker)
    people.push(...((await findIssue(step)?.discussion.read())?.assignees ?? []));

  if (place === 'pull-request') {
    const events = await store.timeline.list(task.id, { types: ['revised', 'pushed'] });
    const round = events.slice(events.findLastIndex(({ type }) => type === 'pushed') + 1);
    for (const { actor, verified } of round) if (verified) people.push(...(await accountHere(actor)));
    if (people.length === 0) people.push(...(await accountHere(task.requester)));
  }
  return people.filter(({ id }, index) => people.findIndex((other) => isSameName(other.id, id)) === index);
}
