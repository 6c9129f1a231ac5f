import type { Issue, LiveRevisions } from '../../contracts/content.ts';
import { currentWork, EVENT_TYPES, type EventType } from '../../contracts/events.ts';
import { DEFAULT_PRIORITY } from '../../contracts/priority.ts';
import type { Stage, Task, TaskSummary } from '../../contracts/task.ts';
import { connectionNamed, findHosting } from '../config/connections.ts';
import type { Settings } from '../config/settings.ts';
import { temporalUrlOf } from '../config/temporal.ts';
import type { Store } from '../store/store.ts';
import type { TaskRecord } from '../store/tasks.ts';
import { narrowToPart, reposOf } from './parts.ts';
import { findUnableReviewers } from './reviewers.ts';

const CALLS: EventType[] = ['model-call', 'tool-call'];
const LATEST_EVENTS = 30;

const WORK: Record<Stage, string> = {
  files: 'Finding files',
  plan: 'Planning',
  code: 'Writing code',
  publish: 'Publishing',
  'pull-request': 'Checking the pull request',
};

/** The issue as amended, or else as it was pinned at the start. */
export async function issueOf(store: Store, task: TaskRecord, live: LiveRevisions): Promise<Issue> {
  return (await store.revisions.live(task.id, 'issue', live)) ?? store.blobs.getJson(task.issueBlob);
}

/** The text and files in the tracker, if that was edited after the task's own last was. */
export async function changedIssueOf(store: Store, task: TaskRecord): Promise<Issue | undefined> {
  const events = task.setup.ticket
    ? await store.timeline.list(task.id, { types: ['issue-changed', 'edited'] })
    : [];
  const last = events.findLast(({ type, data }) => type === 'issue-changed' || data.field === 'issue');
  const whole =
    last?.type === 'issue-changed' ? await store.blobs.getJson<Issue>(String(last.data.issue)) : undefined;
  const changed = whole && (await narrowToPart(store, task, whole));
  const contentOf = ({ title, description, attachments = [] }: Issue): string =>
    JSON.stringify([title, description, attachments.map(({ name, blob }) => [name, blob])]);
  const current = await issueOf(store, task, task.progress.live);
  return changed && contentOf(changed) !== contentOf(current) ? changed : undefined;
}

async function issueKeyOf(store: Store, task: TaskRecord): Promise<string | null> {
  const { setup, progress } = task;
  // A list need not read each issue.
  if (setup.issueKey !== undefined && progress.live.issue === undefined) return setup.issueKey;
  return (await issueOf(store, task, progress.live)).key ?? null;
}

async function activityOf(store: Store, { id, place, progress }: TaskRecord): Promise<string | null> {
  if (progress.status !== 'working') return null;
  if (place === 'queued') return 'Queued';
  if (await store.modelLine.has(id)) return 'Waiting for its turn with the model';

  // An agent's calls come by the hundred, and only the last of them matters.
  const calls = await store.timeline.listLatest(id, CALLS, 1);
  const others = await store.timeline.listLatest(
    id,
    EVENT_TYPES.filter((type) => !CALLS.includes(type)),
    LATEST_EVENTS,
  );
  const { recent, doing } = currentWork([...others, ...calls].sort((a, b) => a.id - b.id));
  // An agent that is resumed goes on with no new step.
  return recent.some(({ text }) => text === doing) ? doing : WORK[progress.stage];
}

export async function summaryOf(store: Store, settings: Settings, task: TaskRecord): Promise<TaskSummary> {
  const { id, requester, setup, createdAt, updatedAt } = task;
  const { live, base, baseBehind, waitingSince, split, ...progress } = task.progress;
  const isOpen = progress.status !== 'done';
  const plan = progress.stage === 'plan' ? await store.revisions.live(id, 'plan', live) : undefined;
  return {
    id,
    ...progress,
    issueKey: await issueKeyOf(store, task),
    priority: progress.priority ?? DEFAULT_PRIORITY,
    activity: await activityOf(store, task),
    queuePosition: task.place === 'queued' ? await store.queue.positionOf(id) : null,
    pendingFiles: (isOpen && progress.pendingFiles) || null,
    hasAnswer: !!plan?.answer,
    group: task.group,
    part: task.part,
    startsParts: !!plan && !!split,
    repo: setup.repo,
    base: base && { ...base, behind: baseBehind },
    strategy: setup.strategy,
    review: setup.review,
    ticket: setup.ticket && {
      connection: setup.ticket.connection,
      key: setup.ticket.key,
      url: setup.ticket.url,
      linksOnly: connectionNamed(settings, setup.ticket.connection)?.linksOnly || undefined,
    },
    requester,
    reviewers: setup.reviewers,
    unableReviewers: isOpen ? await findUnableReviewers(store, settings, setup) : [],
    independentApproval: setup.independentApproval,
    usage: await store.ledger.usageOf(id),
    temporalUrl: temporalUrlOf(settings, id),
    waitingSince: waitingSince === null ? null : new Date(waitingSince).toISOString(),
    createdAt,
    updatedAt,
  };
}

export async function viewOf(store: Store, settings: Settings, task: TaskRecord): Promise<Task> {
  const { live } = task.progress;
  const code = (await store.revisions.live(task.id, 'code', live)) ?? null;
  return {
    ...(await summaryOf(store, settings, task)),
    forge: findHosting(settings, task.setup.repo)?.connection.type ?? null,
    repos: reposOf(task.setup),
    issue: await issueOf(store, task, live),
    changedIssue: (await changedIssueOf(store, task)) ?? null,
    files: (await store.revisions.live(task.id, 'files', live)) ?? [],
    plan: (await store.revisions.live(task.id, 'plan', live)) ?? null,
    code,
    checks: code?.checks ?? [],
  };
}
