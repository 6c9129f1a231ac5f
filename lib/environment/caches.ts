import { randomUUID } from 'node:crypto';
import { readdir, rename, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { toMilliseconds } from '../../contracts/fields.ts';
import type { Settings } from '../config/settings.ts';
import { checkoutsFolder, removeFolder } from './sandbox/scratch.ts';

/** Longer than any step may run. */
const CHECKOUTS_KEPT = '1d';
const CACHES = ['setups', 'runtimes', 'baselines', 'mirrors', 'indexes'];

/** Removes checkouts left by killed workers, and caches that have not been used recently. */
export async function pruneCaches({ home, config }: Settings): Promise<void> {
  const kept = [['checkouts', CHECKOUTS_KEPT], ...CACHES.map((kind) => [kind, config.retention.caches])];
  for (const [kind = '', age = ''] of kept) {
    for (const name of await readdir(join(home, kind)).catch(() => [])) {
      const path = join(home, kind, name);
      // An index's journal and lock files expire with the index itself.
      const status = await stat(path.replace(/\.db[-.][\w.]+$/, '.db')).catch(() =>
        stat(path).catch(() => undefined),
      );
      if (!status || Date.now() - status.mtimeMs < toMilliseconds(age)) continue;

      // Rename first, so that a crash cannot leave a half-deleted cache that looks complete.
      const trash = join(await checkoutsFolder(home), `pruned-${randomUUID()}`);
      await rename(path, trash).then(
        () => removeFolder(trash),
        () => {},
      );
    }
  }
}
