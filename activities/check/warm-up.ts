import { setInterval } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { LiveRevisions } from '../../contracts/content.ts';
import { isChosenCheck } from '../../contracts/rules.ts';
import type { CheckStepInput, StepInput } from '../../contracts/steps.ts';
import { buildOnce } from '../../lib/environment/build-once.ts';
import type { WorkspaceContext } from '../../lib/environment/context.ts';
import type { CheckSpec } from '../../lib/environment/detect/project.ts';
import type { Environment } from '../../lib/environment/environment.ts';
import { whyCommandsCannotRun } from '../../lib/environment/sandbox/probe.ts';
import { setupKeyOf } from '../../lib/environment/setup/inputs.ts';
import { withWorkspace } from '../../lib/environment/workspace.ts';
import { isFixable } from '../../lib/recipes/diagnose.ts';
import { runOnBase } from '../../lib/recipes/trial.ts';
import { messageOf } from '../../lib/system/errors.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { Requeue } from '../../lib/system/work-clock.ts';
import { plannedPaths } from '../common/planned-paths.ts';
import { addEvent, openWorkspaceContext, type Step } from '../common/step.ts';
import { markSkipped } from '../setup/attempts.ts';

const WATCH_EVERY_MS = 2_000;

/** A failed set-up and a check that cannot run are not cached, and every task would otherwise try them again. */
const recentlyRun = new LRUCache<string, true>({ max: 1_000, ttl: 60 * 60_000 });

/** A linter that needs nothing installed is taken to be quicker than the step that would run it early. */
export function needsWarmUp({ setup, runtimes, packages, services, checks }: Environment): boolean {
  const installs = [setup, runtimes, packages, services].some((part) => Object.keys(part).length > 0);
  return installs || checks.some(({ isTest }) => isTest);
}

/** Fills this worker's caches with the set-up and the base's checks that the code stage will need. */
export async function warmUp(step: Step, input: CheckStepInput): Promise<void> {
  const wanted = new AbortController();
  const background = { ...step, signal: AbortSignal.any([step.signal, wanted.signal]) };
  const note = (text: string): Promise<void> => addEvent(step, 'note', `In the background: ${text}`);
  try {
    const context = await openFor(background, input);
    if (!needsWarmUp(context.environment)) return;
    if (await whyCommandsCannotRun(step.settings, context.mirror.repo)) return;

    const stop = (): void => wanted.abort();
    // A watch that fails only lets the work run to its end.
    untilSetupDiffers(background, input, context).then(stop, () => {});
    const checks = context.environment.checks.filter(({ name }) => isChosenCheck(name, input.chosen));
    await runOnce(step, { ...context, isBackground: true, onProgress: note }, checks);
  } catch (error) {
    if (error instanceof Requeue || step.signal.aborted) throw error;
    // The code stage meets the same error, and deals with it.
    if (!wanted.signal.aborted) await note(`Stopped. ${messageOf(error)}`);
  } finally {
    wanted.abort();
  }
}

async function openFor(step: Step, input: StepInput): Promise<WorkspaceContext> {
  return openWorkspaceContext(step, input, await plannedPaths(step, input));
}

/** Returns when new files or a new plan call for another set-up. Most revisions do not, and must not restart it. */
async function untilSetupDiffers(step: Step, input: StepInput, context: WorkspaceContext): Promise<void> {
  let seen: LiveRevisions = input.live;
  for await (const _ of setInterval(WATCH_EVERY_MS, undefined, { signal: step.signal })) {
    const { live } = (await step.store.tasks.get(step.task.id)).progress;
    if (!live.files || isDeepStrictEqual(live, seen)) continue;
    seen = live;
    const next = await openFor(step, { ...input, live });
    if (setupKeyOf(next, next.base) !== setupKeyOf(context, context.base)) return;
  }
}

function runOnce(step: Step, context: WorkspaceContext, checks: CheckSpec[]): Promise<void> {
  const { settings, mirror, base } = context;
  const lock = `warm-up-${sha256(`${base.treeish} ${setupKeyOf(context, base)}`).slice(0, 24)}`;
  const key = JSON.stringify([settings.home, lock, checks]);
  const shared = { lock, subject: "another task's warm-up", isBuilt: () => recentlyRun.has(key) };
  return buildOnce(context, shared, async () => {
    // The checks' results may be cached while the set-up no longer is.
    const failure = await withWorkspace(context, base.treeish, async (_, failure) => failure);
    if (failure) await context.onProgress?.(failure.message);
    const runs = failure ? [] : await runOnBase(context, checks);
    mirror.signal?.throwIfAborted();
    if (failure || runs.some(isFixable)) await markSkipped(step, context);
    recentlyRun.set(key, true);
  });
}
