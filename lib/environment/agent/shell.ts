import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { Snapshot } from '../../git/snapshot.ts';
import type { WorkspaceContext } from '../context.ts';
import { setupKeyOf } from '../setup/inputs.ts';
import { AgentWorkspace, type ShellResult } from './workspace.ts';

export interface ShellCommand {
  tree: string;
  command: string;
  timeout: string;
  /** From the agent's last command. With none, or another than this worker's, the sandbox is opened anew. */
  sandboxId?: string;
}

/** The workspaces between two commands, by home and task. One that is in use is taken out, and so is never evicted. */
const idle = new LRUCache<string, AgentWorkspace>({
  max: 32,
  ttl: 15 * 60_000,
  ttlAutopurge: true,
  dispose(workspace, _, reason) {
    // What is left is pruned later.
    if (reason !== 'delete') workspace.remove().catch(() => {});
  },
});

function take(key: string): AgentWorkspace | undefined {
  const workspace = idle.get(key);
  idle.delete(key);
  return workspace;
}

/** Runs a command in a task's open sandbox. It is a cache: any worker makes it again from the tree. */
export async function runInAgentWorkspace(
  context: WorkspaceContext,
  { tree, command, timeout, sandboxId }: ShellCommand,
): Promise<ShellResult> {
  const key = `${context.settings.home}\0${context.owner}`;
  let workspace = take(key);
  try {
    // An edit to a manifest alone installs nothing, so the agent's processes and stashes outlive it.
    if (workspace?.sandboxId !== sandboxId) await workspace?.close();
    const isCurrent =
      workspace?.base === context.base.treeish &&
      // A recipe may have been approved since the last command.
      ((workspace.sandboxId === sandboxId && isDeepStrictEqual(workspace.environment, context.environment)) ||
        workspace.setupKey === setupKeyOf(context, await Snapshot.of(context.mirror, tree)));
    if (!workspace || !isCurrent) {
      const earlier = workspace;
      workspace = await AgentWorkspace.create(
        context,
        tree,
        earlier?.base === context.base.treeish ? earlier : undefined,
      );
      await earlier?.remove();
    }
    const result = await workspace.run(context, tree, command, timeout);
    idle.set(key, workspace);
    return result;
  } catch (error) {
    await workspace?.remove();
    throw error;
  }
}

/** Removes a task's workspace, or with no task, all of them. */
export async function removeAgentWorkspaces(home: string, owner?: string): Promise<void> {
  const keys = owner ? [`${home}\0${owner}`] : [...idle.keys()].filter((key) => key.startsWith(`${home}\0`));
  await Promise.all(keys.map((key) => take(key)?.remove()));
}
