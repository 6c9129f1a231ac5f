import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Captured } from '../git/checkout.ts';
import { Snapshot } from '../git/snapshot.ts';
import { sha256 } from '../system/hash.ts';
import { withLock } from '../system/lock.ts';
import { findOnPath } from '../system/programs.ts';
import type { WorkspaceContext } from './context.ts';
import type { CommandResult } from './sandbox/run.ts';
import { checkoutsFolder, removeFolder } from './sandbox/scratch.ts';
import { setupKeyOf } from './setup/cache.ts';
import { Workspace } from './workspace.ts';

export interface ShellResult extends CommandResult, Captured {
  setupFailure: string | undefined;
}

/** Removed while a command runs, so that the folder is rebuilt if the worker was killed mid-command. */
const STATE_FILE = 'seal.json';

async function withFolder<T>(
  home: string,
  owner: string,
  signal: AbortSignal | undefined,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const name = `agent-${sha256(owner).slice(0, 16)}`;
  const folder = join(await checkoutsFolder(home), name);
  return withLock(join(home, 'locks', name), () => work(folder), signal);
}

/** Runs a command on a tree, and returns the resulting tree. The checkout is cached for the next command. */
export function runInAgentWorkspace(
  context: WorkspaceContext,
  tree: string,
  command: string,
  timeout: string,
): Promise<ShellResult> {
  const { settings, mirror, base, owner } = context;
  return withFolder(settings.home, owner, mirror.signal, async (folder) => {
    const workspace = new Workspace(context, folder);
    const key = `${base.treeish} ${setupKeyOf(context, await Snapshot.of(mirror, tree))}`;
    const state = await readFile(join(folder, STATE_FILE), 'utf8')
      .then(JSON.parse)
      .catch(() => ({}));
    await rm(join(folder, STATE_FILE), { force: true });

    let setupFailure: string | undefined = state.setupFailure;
    if (state.key === key) {
      await workspace.checkout.show(tree);
    } else {
      await removeFolder(folder);
      await mkdir(folder, { mode: 0o700 });
      setupFailure = (await workspace.prepare(tree))?.message;
      await workspace.checkout.attachHistory(base.treeish);
    }

    // Models write bash. A narrow terminal keeps separator lines short, which saves tokens.
    const shell = findOnPath('bash', '/bin:/usr/bin');
    const result = await workspace.run(command, { timeout, shell, env: { COLUMNS: '80' } });
    const captured = await workspace.checkout.capture();
    // Rebuild if any file was not captured, or this worker would see files that others do not.
    if (captured.leftOut.length === 0)
      await writeFile(join(folder, STATE_FILE), JSON.stringify({ key, setupFailure }));
    return { ...result, ...captured, setupFailure };
  });
}

export function removeAgentWorkspace(home: string, owner: string): Promise<void> {
  return withFolder(home, owner, undefined, removeFolder);
}
