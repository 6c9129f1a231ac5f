import type { Defaults } from '../../contracts/api.ts';
import type { NewTask } from '../../contracts/task.ts';
import { shorten } from '../../contracts/wording.ts';
import { storeGiven } from '../attachments/store.ts';
import {
  type Destination,
  destinationsOf,
  findHosting,
  firstDefaults,
  isForge,
  listConnections,
} from '../config/connections.ts';
import { repoIdentity } from '../config/repositories.ts';
import type { Connection } from '../config/schema.ts';
import type { Settings } from '../config/settings.ts';
import { NotFound } from '../integrations/http.ts';
import { findTracker } from '../integrations/index.ts';
import type { Tracker, TrackerIssue } from '../integrations/tracker.ts';
import type { Store } from '../store/store.ts';
import { InputError } from '../system/errors.ts';
import { composeForStart } from './compose-issue.ts';
import { addTask, independentApprovalFor, type Origin, type ResolvedTask, withDefaults } from './create.ts';
import { requireAbleReviewers } from './reviewers.ts';

/** Adds a task whose issue may still have to be read from a tracker. */
export async function createTask(
  store: Store,
  settings: Settings,
  request: NewTask,
  origin: Origin,
): ReturnType<typeof addTask> {
  const resolved = await resolveTask(store, settings, request);
  await requireAbleReviewers(store, {
    reviewers: request.reviewers ?? [],
    ticket: resolved.ticket,
    independentApproval: await independentApprovalFor(store, settings, origin.requester),
  });
  return addTask(store, settings, resolved, origin);
}

/** Reads an issue that is given as a link or a key from its tracker, and finds its repository. */
export async function resolveTask(store: Store, settings: Settings, request: NewTask): Promise<ResolvedTask> {
  const { issue: given, repo } = request;
  if (typeof given !== 'string') {
    if (!repo) throw new InputError('repo: is required');
    return {
      ...request,
      repo,
      issue: { ...given, attachments: await storeGiven(store.blobs, given.attachments) },
    };
  }

  const { connection, tracker, issue } = await findIssue(settings, given, repo);
  const destination = chooseDestination(connection, issue, repo);
  const comments = await tracker.issue(issue.id).listComments();
  return {
    ...request,
    ...firstDefaults(request, destination),
    repo: destination.repo,
    base: request.base ?? destination.base,
    priority: request.priority ?? issue.priority,
    ...(await composeForStart({ store, settings }, { connection, tracker, issue, comments }, [
      destination.repo,
    ])),
  };
}

/** What a task would get for the choices that its request leaves out. */
export async function findDefaults(
  settings: Settings,
  { repo, issue }: { repo?: string; issue?: string },
): Promise<Defaults> {
  if (issue === undefined) return withDefaults(settings, repo);
  const found = await findIssue(settings, issue, repo);
  const destination = chooseDestination(found.connection, found.issue, repo);
  return withDefaults(settings, destination.repo, destination);
}

function chooseDestination(
  connection: Connection,
  issue: TrackerIssue,
  repo: string | undefined,
): Destination {
  const mapped = destinationsOf(connection, issue.project, issue.components);
  const destinations = repo
    ? mapped.filter((entry) => repoIdentity(entry.repo) === repoIdentity(repo))
    : mapped;
  const address =
    repo ??
    destinations[0]?.repo ??
    (isForge(connection) ? `${connection.url}/${issue.project}.git` : undefined);
  if (!address) throw new InputError(`repo: is required, since hula.yml maps no repository to ${issue.key}`);
  if (!repo && destinations.length > 1) {
    throw new InputError(
      `repo: is required, since ${issue.key} is mapped to several: ${destinations.map((entry) => entry.repo).join(', ')}`,
    );
  }
  return { base: undefined, ...destinations[0], repo: address };
}

export async function findIssue(
  settings: Settings,
  given: string,
  repo: string | undefined,
): Promise<{ connection: Connection; tracker: Tracker; issue: TrackerIssue }> {
  const hosting = repo === undefined ? undefined : findHosting(settings, repo);
  const bare = given.replace(/^[<(["'`]+|[>)\]"'`.,;]+$/g, '');
  const pasted = hosting && /^#?\d+$/.test(bare) ? `${hosting.project}#${bare.replace('#', '')}` : bare;

  // A bare key could be on several trackers. The repository's own forge, and then one that lists the project, come first.
  const likelihood = ({ name, projects }: Connection): number =>
    2 * Number(name === hosting?.connection.name) +
    Number(
      projects.some(({ project }) => new RegExp(`^${project.replace(/\W/g, '\\$&')}[-#]`, 'i').test(pasted)),
    );
  let miss: NotFound | undefined;
  for (const connection of listConnections(settings).toSorted((a, b) => likelihood(b) - likelihood(a))) {
    const tracker = findTracker(settings, connection);
    const id = tracker?.locate(pasted);
    if (!tracker || !id) continue;
    try {
      return { connection, tracker, issue: await tracker.issue(id).read() };
    } catch (error) {
      if (!(error instanceof NotFound)) throw error;
      miss ??= error;
    }
  }

  const quoted = `"${shorten(given, 200)}"`;
  if (miss)
    throw new InputError(
      `issue: ${quoted} does not exist, or the connection may not see it. ${miss.message}`,
      'issue-not-found',
    );
  throw new InputError(
    `issue: ${quoted} is no link or key of a connected tracker; or give it as { title, description }`,
    'no-tracker',
  );
}
