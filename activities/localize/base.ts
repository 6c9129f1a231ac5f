import type { Base } from '../../contracts/content.ts';
import { readRepoConfig } from '../../lib/environment/environment.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { BlockingError, InputError } from '../../lib/system/errors.ts';
import { addEvent, mirrorOf, type Step } from '../shared/step.ts';

export async function prepareRepository(step: Step, { baseRef }: { baseRef: string | null }): Promise<Base> {
  const { repo } = step.task.setup;
  await addEvent(step, 'step', `Reading ${repo}`);

  const mirror = mirrorOf(step);
  const base = await mirror.resolveBase(baseRef);
  try {
    await readRepoConfig(step.settings, repo, await Snapshot.of(mirror, base.commit));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    await addEvent(step, 'note', `The repository's checks will be skipped. ${error.message}`);
  }
  return base;
}

/** Returns null if the remote is down, so that an outage does not delay a gate. */
export async function measureBase(step: Step, { base }: { base: Base }): Promise<number | null> {
  try {
    return await mirrorOf(step).commitsBehind(base);
  } catch (error) {
    if (error instanceof BlockingError) return null;
    throw error;
  }
}
