import { ApplicationFailure } from '@temporalio/activity';
import { z } from 'zod';
import { type NewEvent, UNNAMED_ACTOR } from '../../contracts/events.ts';
import { name, taskId } from '../../contracts/fields.ts';
import type { Installation, Progress, TaskSetup } from '../../contracts/state.ts';
import type { SavedRevision } from '../../contracts/steps.ts';
import { newTaskSchema } from '../../contracts/task.ts';
import { validate } from '../../contracts/validation.ts';
import type { Settings } from '../../lib/config/settings.ts';
import { taskUrlOf } from '../../lib/integrations/pull-requests/approved.ts';
import type { Store } from '../../lib/store/store.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { BlockingError, InputError, TransientError } from '../../lib/system/errors.ts';
import { createTask } from '../../lib/tasks/start.ts';
import { type RevisionInput, saveRevision } from '../review/revisions.ts';
import { currentRun, type Dependencies } from '../wrap.ts';

const startSchema = z.object({
  workflowId: taskId,
  input: newTaskSchema.extend({ requester: name.default(UNNAMED_ACTOR) }),
});

/** Short writes to the database. They run as local activities, which keeps the history short. */
export interface RecordActivities {
  openTask(
    input: unknown,
    firstRunId: string,
  ): Promise<{ setup: TaskSetup; progress: Progress; site: Installation }>;
  saveRevision(input: RevisionInput): Promise<SavedRevision>;
  recordProgress(version: number, progress: Progress, events: NewEvent[]): Promise<void>;
}

export function recordActivities(dependencies: Dependencies): RecordActivities {
  const { store, readSettings, temporalAddress, hasSearchAttributes } = dependencies;
  return {
    async openTask(input, firstRunId) {
      const { taskId: id } = currentRun();
      const settings = readSettings();
      const { setup, progress } =
        (await store.tasks.find(id)) ?? (await createFromInput(store, settings, id, input));
      if (!(await store.tasks.claim(id, firstRunId)))
        throw notStarted(`The id ${id} has been used. Ids are never reused.`);

      const site = { pageUrl: taskUrlOf(settings, id), temporalAddress, hasSearchAttributes };
      return { setup, progress, site };
    },

    saveRevision(input) {
      const { taskId: id, runId } = currentRun();
      return saveRevision(store, id, runId, input);
    },

    recordProgress(version, progress, events) {
      const { taskId: id, runId } = currentRun();
      return store.tasks.project(
        id,
        version,
        progress,
        events.map((event) => ({ ...event, key: `${runId}:${event.key}` })),
      );
    },
  };
}

/** A workflow that was started directly has no row yet. */
async function createFromInput(
  store: Store,
  settings: Settings,
  id: string,
  input: unknown,
): Promise<TaskRecord> {
  const start = validate(startSchema, { workflowId: id, input: input ?? undefined });
  if (!start.ok) throw notStarted(start.message);

  const { requester, ...request } = start.value.input;
  const { task } = await createTask(store, settings, request, { id, requester, isVerified: false }).catch(
    (error) => {
      throw error instanceof InputError ||
        (error instanceof BlockingError && !(error instanceof TransientError))
        ? notStarted(error.message)
        : error;
    },
  );
  if (task.id !== id) throw notStarted(`The task ${task.id} is already open for this repository and issue.`);
  return task;
}

function notStarted(reason: string): ApplicationFailure {
  return ApplicationFailure.nonRetryable(reason, 'NotStarted');
}
