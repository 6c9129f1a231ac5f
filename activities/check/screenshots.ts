import type { Screenshot } from '../../contracts/evidence.ts';
import type { StepInput } from '../../contracts/steps.ts';
import { redact } from '../../lib/config/secrets.ts';
import { whyCommandsCannotRun } from '../../lib/environment/sandbox/probe.ts';
import { type Page, takeScreenshot } from '../../lib/evidence/screenshots.ts';
import { treeOf } from '../../lib/git/trees.ts';
import { loadChange, pathsOf } from '../../lib/tasks/changes.ts';
import { addEvent, mirrorOf, openWorkspaceContext, type Step } from '../common/step.ts';

/** Takes the pages that the coder named, on the base and on the change. Returns the blob of the results. */
export async function takeScreenshots(step: Step, input: StepInput & { change: string }): Promise<string> {
  const { store, settings, task } = step;
  await addEvent(step, 'step', 'Taking screenshots, before and after');
  const change = await loadChange(store, mirrorOf(step), input.change);
  const context = await openWorkspaceContext(step, input, pathsOf(change));
  const obstacle = await whyCommandsCannotRun(settings, task.setup.repo);
  const baseTree = await treeOf(context.mirror, input.baseCommit);

  const take = async (tree: string, page: Page): Promise<{ blob: string | null; problem?: string }> => {
    const taken = obstacle || (await takeScreenshot(context, tree, page));
    return typeof taken === 'string'
      ? { blob: null, problem: redact(taken, settings) }
      : { blob: await store.blobs.put(taken) };
  };
  const screenshots: Screenshot[] = [];
  for (const page of change.pages ?? []) {
    const after = await take(change.tree, page);
    const before = after.blob ? await take(baseTree, page) : after;
    screenshots.push({ ...page, before: before.blob, after: after.blob, problem: before.problem });
  }
  return store.blobs.putJson(screenshots);
}
