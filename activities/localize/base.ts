import type { Base } from '../../contracts/content.ts';
import { shortHash } from '../../contracts/wording.ts';
import { findEnvironment, readRepoConfig } from '../../lib/environment/environment.ts';
import { contains } from '../../lib/git/reachable.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { BlockingError, InputError } from '../../lib/system/errors.ts';
import { needsWarmUp } from '../check/warm-up.ts';
import { addEvent, mirrorOf, type Step } from '../common/step.ts';

export async function prepareRepository(
  step: Step,
  { baseRef }: { baseRef: string | null },
): Promise<Base & { needsWarmUp?: boolean }> {
  const { repo, review } = step.task.setup;
  await addEvent(step, 'step', `Reading ${repo}`);

  const mirror = mirrorOf(step);
  const base = await mirror.resolveBase(baseRef);
  if (step.task.setup.plansParts) return base;
  try {
    const files = await Snapshot.of(mirror, base.commit);
    if (review.some((gate) => gate !== 'code')) {
      const recipe = await step.store.recipes.approvedFor(repo);
      const environment = await findEnvironment(step.settings, repo, files, undefined, recipe);
      return { ...base, needsWarmUp: needsWarmUp(environment) };
    }
    await readRepoConfig(step.settings, repo, files);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    await addEvent(step, 'note', `The repository's checks will be skipped. ${error.message}`);
  }
  return base;
}

/** Returns null if the remote is down, so that an outage does not delay a gate. */
export async function measureBase(step: Step, { base }: { base: Base }): Promise<number | null> {
  try {
    const mirror = mirrorOf(step);
    const head = base.branch && (await mirror.remote.headOf(base.branch));
    if (!head) return null;
    if (head === base.commit) return 0;

    await mirror.ensureCommit(base.commit);
    if (await contains(mirror, head, base.commit)) return await mirror.countCommits(base.commit, head);
    const advice = step.task.progress.branch
      ? ''
      : ' Nothing is pushed on top of it: choose another base with `edit`.';
    await addEvent(
      { ...step, key: `base:${step.task.progress.revision}` },
      'note',
      `The base ${shortHash(base.commit)} is no longer on ${base.branch}.${advice}`,
      { isWarning: true },
    );
    return null;
  } catch (error) {
    if (error instanceof BlockingError) return null;
    throw error;
  }
}
