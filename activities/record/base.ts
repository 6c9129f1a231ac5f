import type { Base } from '../../contracts/content.ts';
import { Remote } from '../../lib/git/remote.ts';
import type { RecordContext } from '../wrap.ts';

/** A local activity holds up its workflow's signals. */
const TIMEOUT_MS = 1_500;

/** True if the remote says at once that the base is the head of its branch. Anything else is left to `measureBase`. */
export async function isBaseCurrent(
  { store, latestSettings, id }: RecordContext,
  { commit, branch }: Base,
): Promise<boolean> {
  const { setup } = await store.tasks.get(id);
  const remote = new Remote(setup.repo, latestSettings(), AbortSignal.timeout(TIMEOUT_MS));
  return !!branch && commit === (await remote.headOf(branch).catch(() => undefined));
}
