import { posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import { Snapshot } from '../../git/snapshot.ts';
import { listChanges, writeTree } from '../../git/trees.ts';
import { isWithin } from '../../system/paths.ts';
import type { WorkspaceContext } from '../context.ts';
import { withScratchFolder } from '../sandbox/scratch.ts';
import { Workspace } from '../workspace.ts';
import { isManifestOrLockfile, setupKeyOf } from './inputs.ts';
import { runWithNetwork, SetupFailed } from './run.ts';

/** The set-up keys of trees whose lockfiles are known to be up to date. */
const upToDate = new LRUCache<string, true>({ max: 1_000 });

export interface Locked {
  tree: string;
  failure?: SetupFailed;
}

/** Has each project whose manifest a tree changes update its lockfile with its own tool. Nothing else that the tool writes is kept. */
export async function updateLockfiles(context: WorkspaceContext, tree: string): Promise<Locked> {
  const { settings, mirror, base, environment } = context;
  const snapshot = await Snapshot.of(mirror, tree);
  const edited = [...snapshot.entries.values()].filter(
    ({ path, oid }) => isManifestOrLockfile(path) && oid !== base.entries.get(path)?.oid,
  );
  const lockers = environment.lockers.filter(({ folder }) =>
    edited.some(({ path }) => isWithin(path, folder)),
  );
  if (lockers.length === 0 || upToDate.has(setupKeyOf(context, snapshot))) return { tree };

  await context.onProgress?.('Updating the lockfile');
  return withScratchFolder(settings.home, async (folder) => {
    const workspace = new Workspace(context, folder);
    // Installers rename folders, which an overlay does not allow.
    const unprepared = await workspace.prepare(base.treeish, { mayOverlay: false });
    if (unprepared) return { tree, failure: unprepared };
    await workspace.checkout.show(tree);
    const [failure] = await runWithNetwork(workspace.sandbox, lockers, snapshot).then(
      (failures) => [...failures.values()],
      (error) => (error instanceof SetupFailed ? [error] : Promise.reject(error)),
    );
    if (failure) return { tree, failure };

    const written = await Snapshot.of(mirror, (await workspace.checkout.capture()).tree);
    // A repository that keeps no lockfile is not given one, but Go cannot build without its sums.
    const kept = (await listChanges(mirror, tree, written.treeish)).filter(
      ({ path, action }) =>
        (action === 'modify' && isManifestOrLockfile(path)) || posix.basename(path) === 'go.sum',
    );
    const locked = await writeTree(
      mirror,
      tree,
      new Map(kept.map(({ path }) => [path, written.entries.get(path) ?? null])),
    );
    upToDate.set(setupKeyOf(context, await Snapshot.of(mirror, locked)), true);
    return { tree: locked };
  });
}
