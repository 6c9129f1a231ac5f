import type { Issue } from '../../contracts/content.ts';
import type { NewGroup } from '../../contracts/groups.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { PartRequest, Ticket } from '../../contracts/state.ts';
import { GATES } from '../../contracts/task.ts';
import { groupIdOf } from '../../contracts/temporal.ts';
import { storeGiven } from '../attachments/store.ts';
import { destinationsOf } from '../config/connections.ts';
import { repoIdentity } from '../config/repositories.ts';
import { requiredGates } from '../config/schema.ts';
import type { Settings } from '../config/settings.ts';
import { highestBudget } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import type { TaskRecord } from '../store/tasks.ts';
import { InputError } from '../system/errors.ts';
import { sha256 } from '../system/hash.ts';
import { composeForStart } from '../tasks/compose-issue.ts';
import { addTask, identityOf, type Origin, requesterOf, requireValid } from '../tasks/create.ts';
import { issueOfPart } from '../tasks/parts.ts';
import { requireAbleReviewers } from '../tasks/reviewers.ts';
import { findIssue } from '../tasks/start.ts';
import { issueOf } from '../tasks/view.ts';
import { type GroupState, inheritedBaseOf, type PartState } from './state.ts';

export interface ResolvedGroup extends Pick<NewGroup, 'budget' | 'priority'> {
  repos: PartRequest[];
  issue: Issue;
  ticket?: Ticket;
}

/** Reads an issue that is given as a link or a key from its tracker, and finds its repositories. */
export async function resolveGroup(
  store: Store,
  settings: Settings,
  request: NewGroup,
): Promise<ResolvedGroup> {
  const { issue: given, repos: listed, budget, priority, ...options } = request;
  await requireAbleReviewers(store, { reviewers: options.reviewers ?? [], independentApproval: null });
  const named = listed?.map((entry) => (typeof entry === 'string' ? { repo: entry } : entry));
  if (typeof given !== 'string') {
    if (!named) throw new InputError('repos: is required');
    const issue = { ...given, attachments: await storeGiven(store.blobs, given.attachments) };
    return { issue, budget, priority, repos: named.map((entry) => ({ ...options, ...entry })) };
  }

  const { connection, tracker, issue } = await findIssue(settings, given, named?.[0]?.repo);
  const mapped = destinationsOf(connection, issue.project, issue.components);
  const repos = (named ?? mapped.map(({ repo }) => ({ repo }))).map((entry) => ({
    ...mapped.find(({ repo }) => repoIdentity(repo) === repoIdentity(entry.repo)),
    ...options,
    ...entry,
  }));
  if (repos.length < 2)
    throw new InputError(
      `repos: is required, since hula.yml maps ${issue.key} to fewer than two repositories`,
    );
  const reading = { connection, tracker, issue, comments: await tracker.issue(issue.id).listComments() };
  const composed = await composeForStart(
    { store, settings },
    reading,
    repos.map(({ repo }) => repo),
  );
  return { ...composed, budget, priority: priority ?? issue.priority, repos };
}

/** Makes the group and the task that plans it, or gives the group that is open for these repositories and this issue. */
export async function addGroup(
  store: Store,
  settings: Settings,
  { repos, ...request }: ResolvedGroup,
  origin: Origin,
): Promise<{ id: string; lead: TaskRecord; isNew: boolean }> {
  const identities = repos.map(({ repo }) => repoIdentity(repo));
  const twice = repos.find((_, index) => identities.indexOf(identities[index] ?? '') < index);
  const [first] = repos;
  if (twice) throw new InputError(`repos: ${twice.repo} is named twice`);
  if (!first || repos.length < 2 || repos.length > LIMITS.groupRepos)
    throw new InputError(`repos: a group has 2 to ${LIMITS.groupRepos} repositories`);
  for (const entry of repos) requireValid(settings, { ...request, ...entry });

  const openKey = sha256(JSON.stringify([identities.toSorted(), identityOf(request.issue)]));
  const open = await store.groups.findOpen(openKey);
  if (open) return { id: open.id, lead: await store.tasks.get(open.taskId), isNew: false };

  const { task, isNew } = await addTask(
    store,
    settings,
    { ...request, ...first, strategy: 'agent', modelReview: false },
    { ...origin, group: { repos, openKey } },
  );
  const id = groupIdOf(task.id);
  await store.groups.insert({ id, taskId: task.id, repos }, openKey);
  return { id, lead: task, isNew };
}

/** Fixes a group's plan. A task that proposed a split gets its group here, and its parts get its settings. */
export async function approveParts(store: Store, task: TaskRecord, revision: number): Promise<void> {
  const { setup, progress } = task;
  const own: PartRequest = {
    repo: setup.repo,
    base: setup.baseRef ?? undefined,
    strategy: setup.strategy,
    review: setup.review,
    filesWithPlan: !!setup.filesWithPlan,
    reviewers: setup.reviewers,
    modelReview: !!setup.reviewSteps,
    timers: setup.timers,
    model: progress.model ?? undefined,
    publish: progress.publish,
  };
  const group = { id: groupIdOf(task.id), taskId: task.id, repos: setup.repos ?? [own] };
  const { steps } = await store.revisions.require(task.id, 'plan', { plan: revision });
  await store.groups.insert(group, null);
  await store.groups.approve(group, revision, steps.length > 0 ? 1 : null);
}

/** A part obeys today's policy, with the group's requester as its own. */
export async function addPart(
  store: Store,
  settings: Settings,
  groupState: GroupState,
  part: PartState,
): Promise<TaskRecord> {
  const { group, lead, tasks } = groupState;
  const request = group.repos.find(({ repo }) => repo === part.repo) ?? { repo: part.repo };
  const required = requiredGates(settings.config);
  const { task } = await addTask(
    store,
    settings,
    {
      ...request,
      base: inheritedBaseOf(groupState, part) ?? request.base,
      review:
        request.review && GATES.filter((gate) => request.review?.includes(gate) || required.includes(gate)),
      issue: await issueOfPart(store, group, await issueOf(store, lead, lead.progress.live), part),
      ticket: lead.setup.ticket ?? undefined,
      priority: tasks.at(-1)?.progress.priority,
      reviewers: lead.progress.reviewers ?? request.reviewers,
      budget: tasks.map(({ progress }) => progress.budget).reduce(highestBudget),
    },
    { ...requesterOf(lead), group: { repos: group.repos, id: group.id, part: part.number } },
  );
  return task;
}
