import type { EventType, NewEvent } from '../../contracts/events.ts';
import type { StepInput } from '../../contracts/steps.ts';
import { redact } from '../../lib/config/secrets.ts';
import type { Settings } from '../../lib/config/settings.ts';
import { type WorkspaceContext, withOwnSetup } from '../../lib/environment/context.ts';
import { findEnvironment } from '../../lib/environment/environment.ts';
import { Mirror } from '../../lib/git/mirror.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import type { Store } from '../../lib/store/store.ts';
import type { TaskRecord } from '../../lib/store/tasks.ts';
import { sha256 } from '../../lib/system/hash.ts';
import type { WorkClock } from '../../lib/system/work-clock.ts';

/** One try at one piece of a task's work. */
export interface Step {
  store: Store;
  settings: Settings;
  task: TaskRecord;
  /** The same for every try at this piece of work, and for no other piece. */
  key: string;
  signal: AbortSignal;
  clock?: WorkClock;
}

export function mirrorOf({ task, settings, signal }: Step): Mirror {
  return new Mirror(task.setup.repo, settings, signal);
}

export async function openBase(
  step: Step,
  { baseCommit }: StepInput,
): Promise<{ mirror: Mirror; base: Snapshot }> {
  const mirror = mirrorOf(step);
  await mirror.ensureCommit(baseCommit);
  return { mirror, base: await Snapshot.of(mirror, baseCommit) };
}

/** Puts a line on the timeline. Another try at the same step does not repeat it. */
export function addEvent(
  { store, settings, task, key }: Step,
  type: EventType,
  text: string,
  data?: NewEvent['data'],
): Promise<void> {
  return store.timeline.append(task.id, {
    key: `${key}:${sha256(text).slice(0, 12)}`,
    type,
    text: redact(text, settings),
    data,
  });
}

/** What it takes to run commands on the task's repository, for a change to these paths. */
export async function openWorkspaceContext(
  step: Step,
  input: StepInput,
  paths?: string[],
): Promise<WorkspaceContext> {
  const { settings, task } = step;
  const { mirror, base } = await openBase(step, input);
  const recipe = await step.store.recipes.approvedFor(mirror.repo);
  const environment = await findEnvironment(settings, mirror.repo, base, paths, recipe);
  const context: WorkspaceContext = {
    settings,
    mirror,
    base,
    environment,
    owner: task.id,
    clock: step.clock,
    onProgress: (text) => addEvent(step, 'step', text, { isPreparation: true }),
  };
  return task.setup.evaluation ? withOwnSetup(context) : context;
}
