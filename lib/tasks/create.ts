import type { Defaults } from '../../contracts/api.ts';
import type { Issue } from '../../contracts/content.ts';
import type { NewEvent } from '../../contracts/events.ts';
import { DEFAULT_PRIORITY } from '../../contracts/priority.ts';
import type { PartRequest, Progress, TaskSetup, Ticket } from '../../contracts/state.ts';
import { STRATEGY_PARTS } from '../../contracts/strategies.ts';
import {
  type Budget,
  GATES,
  type IndependentApproval,
  type NewTask,
  type StrategyName,
  type TaskDefaults,
  type Timers,
} from '../../contracts/task.ts';
import { groupIdOf } from '../../contracts/temporal.ts';
import { oneLine } from '../../contracts/wording.ts';
import { defaultsOfRepo, firstDefaults } from '../config/connections.ts';
import { repoIdentity, requireAllowedRepo } from '../config/repositories.ts';
import { isSetUp, requiredGates } from '../config/schema.ts';
import type { Settings } from '../config/settings.ts';
import type { Store } from '../store/store.ts';
import type { TaskRecord } from '../store/tasks.ts';
import { InputError } from '../system/errors.ts';
import { sha256 } from '../system/hash.ts';
import { slugOf } from '../system/slug.ts';
import { keepAbleReviewers } from './reviewers.ts';

const DEFAULT_BUDGET: Budget = { calls: 200, tokens: 5_000_000, cost: null, minutes: 120 };
const DEFAULT_TIMERS: Timers = { remindAfter: '24h', expireAfter: null, pollEvery: '10m' };
const UNVERIFIED = ' (unverified)';

export interface Origin {
  requester: string;
  isVerified: boolean;
  /** Given where the workflow was started directly, and so has its id already. */
  id?: string;
  /** A trial of an evaluation publishes nothing, so it needs no gate, and may run beside others of its issue. */
  evaluation?: string;
  /** For a part of a group; or, with the group's `openKey`, for the task that plans it. */
  group?: { repos: PartRequest[] } & ({ id: string; part: number } | { openKey: string });
}

export interface ResolvedTask extends NewTask {
  repo: string;
  issue: Issue;
  ticket?: Ticket;
}

/** Makes the task's row, or gives the task that is open for this repository and issue. */
export async function addTask(
  store: Store,
  settings: Settings,
  given: ResolvedTask,
  origin: Origin,
): Promise<{ task: TaskRecord; isNew: boolean }> {
  const { issue, repo, ticket } = given;
  requireAllowedRepo(settings, repo);
  // An evaluation compares what it was asked to compare.
  const chosen = withDefaults(settings, origin.evaluation ? undefined : repo, given);
  const independentApproval = await independentApprovalFor(store, settings, origin.requester);
  const reviewers = await keepAbleReviewers(store, { ...chosen, independentApproval, ticket });
  const request = { ...given, ...chosen, model: chosen.model ?? undefined, reviewers };
  const setup = setupInGroup(
    { ...setupFor(request, settings, origin.evaluation ?? null), independentApproval },
    origin,
  );
  const { repos, ...inGroup } = origin.group ?? {};
  const part = origin.group && 'part' in origin.group ? origin.group : undefined;
  const { tasksInProgress } = settings.config.limits;
  const identity = origin.evaluation ? { trial: origin.id } : repos ? inGroup : identityOf(issue);
  // A group has one planning task, whichever of its repositories is named first.
  const openKey = sha256(JSON.stringify([setup.plansParts ? null : repoIdentity(request.repo), identity]));
  const stem = `${slugOf(`${issue.key?.replace(/^.*\/(?=.*#)/, '') ?? ''} ${issue.title}`)}-${openKey.slice(0, 6)}`;
  const row = {
    openKey,
    setup,
    requester: origin.isVerified ? origin.requester : origin.requester + UNVERIFIED,
    issueBlob: await store.blobs.putJson(issue),
    progress: { ...firstProgress(request, issue, settings), stage: setup.plansParts ? 'plan' : 'files' },
    part: part?.part,
    place: origin.evaluation ? null : tasksInProgress === null ? 'held' : 'queued',
  } as const;
  const events = [createdEvent(issue, origin), ...leftOutEvents(chosen.reviewers, reviewers)];

  for (let attempt = 1; ; attempt++) {
    const open = await store.tasks.findOpen(openKey);
    if (open) return { task: open, isNew: false };

    const id = origin.id ?? (attempt === 1 ? stem : `${stem}-${attempt}`);
    const searchText = [id, issue.key, issue.title, request.repo].join(' ');
    const group = setup.plansParts ? groupIdOf(id) : part?.id;
    const isNew = await store.tasks.insert({ ...row, id, group, searchText }, events);
    if (isNew && row.place === 'queued') await store.queue.admit(tasksInProgress);
    if (isNew) return { task: await store.tasks.get(id), isNew };
    if (origin.id && attempt > 1) throw new InputError(`The id ${id} is taken.`);
  }
}

export function requesterOf({ requester }: TaskRecord): Origin {
  const isVerified = !requester.endsWith(UNVERIFIED);
  return { requester: isVerified ? requester : requester.slice(0, -UNVERIFIED.length), isVerified };
}

export function identityOf({ key, title, description }: Issue): string | string[] {
  return key?.toLowerCase() ?? [oneLine(title), oneLine(description)];
}

/** Throws if the settings would refuse a task for this request. */
export function requireValid(settings: Settings, given: ResolvedTask): void {
  requireAllowedRepo(settings, given.repo);
  const { model: _, ...chosen } = withDefaults(settings, given.repo, given);
  setupFor({ ...given, ...chosen }, settings, null);
}

/** The task that plans a group has no other stage. Its parts have their own gates. */
function setupInGroup(setup: TaskSetup, { group }: Origin): TaskSetup {
  const repos = group && group.repos.length > 1 ? group.repos : undefined;
  if (!group || 'part' in group) return { ...setup, repos };
  const review = setup.review.filter((gate) => gate === 'plan');
  return { ...setup, repos, plansParts: true, review, filesWithPlan: false };
}

/** What is given wins over the repository's defaults, and those over the installation's. */
export function withDefaults(
  settings: Settings,
  repo: string | undefined,
  given: TaskDefaults = {},
): Defaults {
  const { config } = settings;
  const {
    review = [...GATES],
    filesWithPlan = config.filesWithPlan,
    strategy = config.strategy,
    model = null,
    reviewers = [],
  } = firstDefaults(given, repo === undefined ? undefined : defaultsOfRepo(settings, repo));
  return { review, filesWithPlan, strategy, model, reviewers };
}

export async function independentApprovalFor(
  store: Store,
  { config }: Settings,
  requester: string,
): Promise<IndependentApproval | null> {
  const { independentGates: gates } = config.policy;
  return gates.length > 0 ? { gates, actors: await store.users.namesOf(requester) } : null;
}

function setupFor(
  request: ResolvedTask & Omit<Defaults, 'model'>,
  { config }: Settings,
  evaluation: string | null,
): Omit<TaskSetup, 'independentApproval'> {
  const review = GATES.filter((gate) => request.review.includes(gate));
  const missing = requiredGates(config).filter((gate) => !review.includes(gate));
  if (missing.length > 0 && !evaluation) {
    throw new InputError(`review: the operator requires a person at ${missing.join(', ')}`, 'gate-required');
  }

  const { strategy } = request;
  requireStrategy(config, strategy);
  const canBeReviewed = strategy === 'agent' || strategy === 'external';
  if (request.modelReview && !canBeReviewed)
    throw new InputError('modelReview: is only for the strategies agent and external');
  const isReviewed = canBeReviewed && (request.modelReview ?? config.modelReview.enabled);

  return {
    repo: request.repo,
    baseRef: request.base ?? null,
    ticket: request.ticket ?? null,
    issueKey: request.issue.key ?? null,
    evaluation,
    hasNotifications: !evaluation && (!!request.ticket || config.notifications.length > 0),
    strategy,
    parts: STRATEGY_PARTS[strategy],
    review,
    filesWithPlan: request.filesWithPlan && review.includes('files') && review.includes('plan'),
    reviewers: request.reviewers,
    timers: { ...DEFAULT_TIMERS, ...config.timers, ...request.timers },
    tries: config.tries,
    repairAttempts: config.checks.repairAttempts,
    agentSteps: config.strategies[strategy === 'agent' ? 'agent' : 'swe-agent'].steps,
    reviewSteps: isReviewed ? config.modelReview.steps : undefined,
    candidates: config.strategies.agentless.candidates,
    files: request.files ?? null,
    failingTests: request.failingTests ?? [],
    checks: request.checks ?? null,
  };
}

export function requireStrategy(config: Settings['config'], strategy: StrategyName): void {
  if (isSetUp(config, strategy)) return;
  throw new InputError('strategy: external needs strategies.external.preset or .run in hula.yml', 'no-agent');
}

export function defaultBudget({ config }: Settings): Budget {
  return { ...DEFAULT_BUDGET, ...config.budget };
}

function firstProgress(request: NewTask, issue: Issue, settings: Settings): Progress {
  return {
    stage: 'files',
    status: 'working',
    outcome: null,
    revision: 0,
    live: {},
    title: issue.title,
    base: null,
    baseBehind: null,
    model: request.model ?? null,
    publish: request.publish ?? 'pull-request',
    budget: { ...defaultBudget(settings), ...request.budget },
    blocked: null,
    branch: null,
    commit: null,
    pullRequest: null,
    waitingSince: null,
    priority: request.priority ?? DEFAULT_PRIORITY,
  };
}

function createdEvent(issue: Issue, { requester, isVerified }: Origin): NewEvent {
  const sender = isVerified ? requester : { actor: requester, command: 'start', commandId: null };
  return { key: 'created', type: 'created', text: `Started: ${issue.title}`, sender };
}

function leftOutEvents(named: string[], kept: string[]): NewEvent[] {
  const leftOut = named.filter((name) => !kept.includes(name));
  const text = `Left out of the reviewers, since they cannot decide this task: ${leftOut.join(', ')}`;
  return leftOut.length > 0 ? [{ key: 'reviewers-left-out', type: 'note', text }] : [];
}
