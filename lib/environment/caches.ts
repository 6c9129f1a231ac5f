import { randomUUID } from 'node:crypto';
import { readdir, rename, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { toMilliseconds } from '../../contracts/fields.ts';
import type { Settings } from '../config/settings.ts';
import { checkoutsFolder, removeFolder } from './sandbox/scratch.ts';

/** Longer than any step may run. */
const CHECKOUTS_KEPT = '1d';
const CACHES = ['setups', 'baselines', 'mirrors', 'indexes'];

/** Removes what killed workers left behind, and the caches that nobody has used for long. */
export async function pruneCaches({ home, config }: Settings): Promise<void> {
  const kept = [['checkouts', CHECKOUTS_KEPT], ...CACHES.map((kind) => [kind, config.retention.caches])];
  for (const [kind = '', age = ''] of kept) {
    for (const name of await readdir(join(home, kind)).catch(() => [])) {
      const path = join(home, kind, name);
      // An index's journals and locks are in use for as long as it is.
      const status = await stat(path.replace(/\.db[-.][\w.]+$/, '.db')).catch(() =>
        stat(path).catch(() => undefined),
      );
      if (!status || Date.now() - status.mtimeMs < toMilliseconds(age)) continue;

      // Moved first, so that a crash leaves no half of it to be taken for the whole.
      const doomed = join(await checkoutsFolder(home), `pruned-${randomUUID()}`);
      await rename(path, doomed).then(
        () => removeFolder(doomed),
        () => {},
      );
    }
  }
}
