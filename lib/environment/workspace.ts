import { Checkout } from '../git/checkout.ts';
import { Snapshot } from '../git/snapshot.ts';
import { scratchCommit } from '../git/trees.ts';
import { sandboxIn, type WorkspaceContext } from './context.ts';
import { type CommandResult, type RunOptions, runCommand } from './sandbox/run.ts';
import type { Sandbox } from './sandbox/sandbox.ts';
import { withScratchFolder } from './sandbox/scratch.ts';
import { installSetup } from './setup/cache.ts';
import { SetupFailed } from './setup/run.ts';

/** A checkout in a sandbox, with the repository's dependencies installed. */
export class Workspace {
  readonly sandbox: Sandbox;
  readonly checkout: Checkout;

  constructor(
    readonly context: WorkspaceContext,
    folder: string,
  ) {
    this.sandbox = sandboxIn(context, folder);
    this.checkout = new Checkout(context.mirror, folder);
  }

  /** Checks out a tree into an empty folder and runs the set-up. A set-up failure is returned, not thrown. */
  async prepare(tree: string): Promise<SetupFailed | undefined> {
    const { context, sandbox, checkout } = this;
    const needsSetup = context.environment.setup.length > 0;
    const failure = needsSetup
      ? await installSetup(context, sandbox, await Snapshot.of(context.mirror, tree)).then(
          () => undefined,
          (error) => (error instanceof SetupFailed ? error : Promise.reject(error)),
        )
      : undefined;

    await checkout.show(tree);
    if (failure || !needsSetup) await checkout.ignoreSetupOutput();
    return failure;
  }

  /** Checks out a tree as a commit on top of the base, as the repository's CI would see it. */
  async showCommitted(tree: string): Promise<void> {
    await this.checkout.show(tree);
    await this.commit(tree);
  }

  /** The same for a tree that is checked out already. */
  async commit(tree: string): Promise<void> {
    const { mirror, base } = this.context;
    await this.checkout.attachHistory(await scratchCommit(mirror, tree, [base.treeish]));
  }

  run(command: string, options: Partial<RunOptions> = {}): Promise<CommandResult> {
    const timeout = options.timeout ?? this.context.settings.config.checks.timeout;
    return runCommand(this.sandbox, command, { ...options, timeout });
  }
}

/** Runs `work` in a temporary workspace with `tree` checked out. */
export function withWorkspace<T>(
  context: WorkspaceContext,
  tree: string,
  work: (workspace: Workspace, failure: SetupFailed | undefined) => Promise<T>,
): Promise<T> {
  return withScratchFolder(context.settings.home, async (folder) => {
    const workspace = new Workspace(context, folder);
    return work(workspace, await workspace.prepare(tree));
  });
}
