import { posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import { Snapshot } from '../../git/snapshot.ts';
import { listChanges, writeTree } from '../../git/trees.ts';
import { isWithin } from '../../system/paths.ts';
import type { WorkspaceContext } from '../context.ts';
import type { Command } from '../detect/project.ts';
import { withScratchFolder } from '../sandbox/scratch.ts';
import { Workspace } from '../workspace.ts';
import { isManifestOrLockfile, setupKeyOf } from './inputs.ts';
import { runWithNetwork, SetupFailed } from './run.ts';

/** The set-up keys of trees whose lockfiles are known to be up to date. */
const upToDate = new LRUCache<string, true>({ max: 1_000 });

export interface Locked {
  tree: string;
  failure?: SetupFailed;
  /** What the given command printed. */
  output?: string;
}

/**
 * Has each project whose manifest a tree changes update its lockfile with its own tool, after `command` if
 * one is given. Nothing else that they write is kept.
 */
export async function updateLockfiles(
  context: WorkspaceContext,
  tree: string,
  command?: string,
): Promise<Locked> {
  const { settings, mirror, base } = context;
  const snapshot = await Snapshot.of(mirror, tree);
  if (!command && (lockersFor(context, snapshot).length === 0 || upToDate.has(setupKeyOf(context, snapshot))))
    return { tree };

  await context.onProgress?.('Updating the lockfile');
  return withScratchFolder(settings.home, async (folder) => {
    const workspace = new Workspace(context, folder);
    const capture = async (): Promise<Snapshot> =>
      Snapshot.of(mirror, (await workspace.checkout.capture()).tree);
    let output = '';
    const keep = (printed: string): void => {
      output = printed;
    };
    const run = (commands: Command[], onOutput?: typeof keep): Promise<SetupFailed | undefined> =>
      runWithNetwork(workspace.sandbox, commands, snapshot, { onOutput }).then(
        (failures) => [...failures.values()][0],
        (error) => (error instanceof SetupFailed ? error : Promise.reject(error)),
      );
    // Installers rename folders, which an overlay does not allow. The change may be what fixes a failed set-up.
    await workspace.prepare(base.treeish, { mayOverlay: false });
    await workspace.checkout.show(tree);
    const failure =
      (command ? await run([{ run: command, folder: '.' }], keep) : undefined) ??
      (await run(lockersFor(context, await capture())));
    if (failure) return { tree, failure };

    const written = await capture();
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
    return { tree: locked, output };
  });
}

function lockersFor({ base, environment }: WorkspaceContext, tree: Snapshot): Command[] {
  const edited = [...tree.entries.values()].filter(
    ({ path, oid }) => isManifestOrLockfile(path) && oid !== base.entries.get(path)?.oid,
  );
  return environment.lockers.filter(({ folder }) => edited.some(({ path }) => isWithin(path, folder)));
}
