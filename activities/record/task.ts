import { z } from 'zod';
import { type Attachment, attachmentSchema, withDistinctNames } from '../../contracts/attachments.ts';
import { type NewEvent, UNNAMED_ACTOR } from '../../contracts/events.ts';
import { name, taskId } from '../../contracts/fields.ts';
import type { Opening, Progress } from '../../contracts/state.ts';
import { newTaskSchema } from '../../contracts/task.ts';
import { validate } from '../../contracts/validation.ts';
import { keepUploads } from '../../lib/attachments/store.ts';
import { removeAgentWorkspaces } from '../../lib/environment/agent/shell.ts';
import { approveParts } from '../../lib/groups/create.ts';
import { taskUrlOf } from '../../lib/integrations/pull-requests/approved.ts';
import type { Store } from '../../lib/store/store.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { BlockingError, InputError, TransientError } from '../../lib/system/errors.ts';
import { listAttachments } from '../../lib/tasks/attachments.ts';
import { createTask } from '../../lib/tasks/start.ts';
import type { RecordContext } from '../wrap.ts';

const startSchema = z.object({
  workflowId: taskId,
  input: newTaskSchema.extend({ requester: name.default(UNNAMED_ACTOR) }),
});

/** A task that has its row opens even while the settings are broken. Its first step then blocks, and says why. */
export async function openTask(context: RecordContext, input: unknown, firstRunId: string): Promise<Opening> {
  const { store, id, temporalAddress, hasSearchAttributes } = context;
  const { setup, progress, place, group } =
    (await store.tasks.find(id)) ?? (await createFromInput(context, input));
  if (!(await store.tasks.claim(id, firstRunId)))
    throw new InputError(`The id ${id} has been used. Ids are never reused.`);

  const isQueued = place !== null && place !== 'held' && !(await takePlace(context));
  if (isQueued) {
    const text = 'Queued until a task in progress makes room';
    await store.timeline.append(id, { key: 'queued', type: 'step', text, data: { isQueued } });
  }

  const pageUrl = taskUrlOf(context.latestSettings(), id);
  const installation = { pageUrl, temporalAddress, hasSearchAttributes };
  return { format: 2, setup, progress, installation, isQueued, group: group ?? undefined };
}

/** False while the task has to stay in the queue. */
export async function takePlace({ store, latestSettings, id }: RecordContext): Promise<boolean> {
  await store.queue.admit(latestSettings().config.limits.tasksInProgress);
  return store.queue.take(id);
}

export async function recordProgress(
  { store, id, runId, latestSettings }: RecordContext,
  version: number,
  progress: Progress,
  events: NewEvent[],
): Promise<void> {
  const keyed: NewEvent[] = [];
  for (const event of events) {
    if (event.data?.startsParts)
      await approveParts(store, await store.tasks.get(id), Number(event.data.revision));
    const given = attachmentSchema.array().safeParse(event.data?.attachments).data;
    const data = given
      ? { ...event.data, attachments: await keepAttachments(store, id, progress, given) }
      : event.data;
    keyed.push({ ...event, data, key: `${runId}:${event.key}` });
  }
  await store.tasks.project(id, version, progress, keyed);
  // An agent that was cancelled or blocked may have left processes running.
  if (progress.status !== 'working') await removeAgentWorkspaces(latestSettings().home, id);
}

/** A file gets its name once, since feedback and prompts refer to it. */
async function keepAttachments(
  store: Store,
  id: string,
  { live }: Progress,
  given: Attachment[],
): Promise<Attachment[]> {
  if (given.length === 0) return given;
  const earlier = await listAttachments(store, await store.tasks.get(id), live);
  return withDistinctNames(await keepUploads(store.blobs, given), earlier);
}

export async function findNewerProgress(
  { store, id }: RecordContext,
  version: number,
  revision = Number.POSITIVE_INFINITY,
): Promise<Progress | null> {
  const { version: stored, progress } = await store.tasks.get(id);
  if (stored <= version) return null;

  // A second lost try may have overwritten the gate that the first one showed. The timeline still has it.
  const last = (await store.timeline.list(id, { types: ['review-requested'] })).at(-1);
  const gate = last?.data as Pick<Progress, 'stage' | 'revision'> | undefined;
  return progress.status === 'working' && gate && gate.revision > revision
    ? { ...progress, status: 'review', stage: gate.stage, revision: gate.revision }
    : progress;
}

/** A workflow that was started directly has no row yet. With no row it cannot block, so it fails with the cause. */
async function createFromInput(
  { store, readSettings, id, attempt }: RecordContext,
  input: unknown,
): Promise<TaskRecord> {
  const start = validate(startSchema, { workflowId: id, input: input ?? undefined });
  if (!start.ok) throw new InputError(start.message);

  const settings = readSettings();
  const { requester, ...request } = start.value.input;
  const { task } = await createTask(store, settings, request, { id, requester, isVerified: false }).catch(
    (error) => {
      const isWorthRetrying = error instanceof TransientError && attempt < settings.config.tries;
      throw error instanceof BlockingError && !isWorthRetrying ? new InputError(error.message) : error;
    },
  );
  if (task.id !== id)
    throw new InputError(`The task ${task.id} is already open for this repository and issue.`);
  return task;
}
