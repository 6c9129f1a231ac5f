import type { ServiceName } from '../config/repo-schema.ts';
import { Checkout } from '../git/checkout.ts';
import { Snapshot } from '../git/snapshot.ts';
import { scratchCommit } from '../git/trees.ts';
import { sandboxIn, type WorkspaceContext } from './context.ts';
import type { Command } from './detect/project.ts';
import { provideTools, type Tools } from './runtimes/tools.ts';
import { withSession } from './sandbox/run.ts';
import { type Egress, hasOwnRoot, type Sandbox } from './sandbox/sandbox.ts';
import { withScratchFolder } from './sandbox/scratch.ts';
import type { CommandResult, RunOptions, Session } from './sandbox/session.ts';
import { hasTriedNetwork, watchForMissingServices } from './services/missing.ts';
import { SERVERS } from './services/servers.ts';
import { serviceHosts, serviceVariables, startServices } from './services/start.ts';
import { obtainSetup } from './setup/cache.ts';
import { restoreSetup } from './setup/layers.ts';
import { SetupFailed } from './setup/run.ts';

export interface WorkspaceRunOptions extends Partial<RunOptions> {
  egress?: Egress;
  /** Starts the repository's services first, on empty data. */
  withServices?: boolean;
  /** Commands that run first. The result of one that fails is returned instead. */
  before?: string[];
  /** Stops a command that keeps trying to reach a service that does not run. */
  stopsOnMissingService?: boolean;
}

export interface WorkspaceResult extends CommandResult {
  /** Looked for only with `stopsOnMissingService`. */
  missingServices: ServiceName[];
  /** Likewise, and only if the command fails. */
  hasTriedNetwork?: boolean;
}

/** A checkout in a sandbox, with the repository's runtimes and dependencies installed. */
export class Workspace {
  sandbox: Sandbox;
  readonly checkout: Checkout;
  /** The runtimes, packages and services that could not be provided, each with the remedy. */
  readonly problems: string[] = [];
  /** The projects whose set-up failed. */
  failures = new Map<string, SetupFailed>();
  private tools: Tools | undefined;

  constructor(
    public context: WorkspaceContext,
    folder: string,
  ) {
    this.sandbox = sandboxIn(context, folder);
    this.checkout = new Checkout(context.mirror, folder, context.base);
  }

  /** Checks out a tree into an empty folder and runs the set-up. Returns the failure if no project could be set up. */
  async prepare(tree: string, { mayOverlay = true } = {}): Promise<SetupFailed | undefined> {
    const failure = await this.install(tree, mayOverlay).then(
      () => undefined,
      (error) => (error instanceof SetupFailed ? error : Promise.reject(error)),
    );
    await this.checkout.show(tree);
    if (failure || this.context.environment.setup.length === 0) await this.checkout.ignoreSetupOutput();

    const { setup, checks } = this.context.environment;
    const isAllLost = [...setup, ...checks].every(
      ({ project }) => project === undefined || this.failures.has(project),
    );
    return this.withProblems(failure ?? (isAllLost ? [...this.failures.values()][0] : undefined));
  }

  /** The failure of the set-up that a command needs, if it failed. */
  failureOf({ project }: Command): SetupFailed | undefined {
    return this.withProblems(project === undefined ? undefined : this.failures.get(project));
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

  /** Runs a command in a sandbox of its own, which ends with it. */
  run(command: string, options: WorkspaceRunOptions = {}): Promise<WorkspaceResult> {
    const { egress, withServices, before = [], stopsOnMissingService } = options;
    const timeout = options.timeout ?? this.context.settings.config.checks.timeout;
    return withSession(this.sandbox, egress, async (session) => {
      if (withServices) await this.startServices(session);
      const listMissing = stopsOnMissingService
        ? await watchForMissingServices(this.sandbox, session)
        : undefined;
      const stopWhen = async (output: string): Promise<string | undefined> => {
        const [missing] = (await listMissing?.()) ?? [];
        return missing
          ? `because it keeps trying to reach ${SERVERS[missing].title}, which does not run`
          : options.stopWhen?.(output);
      };
      const run = async (text: string): Promise<WorkspaceResult> => ({
        ...(await session.run(text, {
          ...options,
          timeout,
          stopWhen: listMissing ? stopWhen : options.stopWhen,
        })),
        missingServices: (await listMissing?.()) ?? [],
      });

      for (const preparation of before) {
        const result = await run(preparation);
        if (result.exitCode !== 0) return { ...result, output: `$ ${preparation}\n${result.output}` };
      }
      const result = await run(command);
      const isSuspect = stopsOnMissingService && result.exitCode && hasOwnRoot(this.sandbox);
      return isSuspect ? { ...result, hasTriedNetwork: await hasTriedNetwork(session) } : result;
    });
  }

  async startServices(session: Session): Promise<void> {
    const { environment, mirror } = this.context;
    const problems = this.tools
      ? await startServices(session, environment.services, this.tools, mirror.signal)
      : [];
    this.problems.push(...problems.filter((problem) => !this.problems.includes(problem)));
  }

  private async install(tree: string, mayOverlay: boolean): Promise<void> {
    const { context } = this;
    const { services, setup: commands } = context.environment;
    const tools = await provideTools(context);
    this.tools = tools;
    this.problems.push(...tools.problems);
    this.sandbox = {
      ...this.sandbox,
      mounts: tools.mounts,
      path: tools.path,
      hosts: serviceHosts(services, tools),
      toolVariables: { ...tools.env, ...serviceVariables(services, tools) },
    };
    if (commands.length === 0) return;

    const setup = await obtainSetup(context, this.sandbox, await Snapshot.of(context.mirror, tree));
    this.failures = setup.failures;
    this.sandbox = { ...this.sandbox, layers: await restoreSetup(setup, this.sandbox, mayOverlay) };
  }

  /** What is missing is the likely cause. */
  private withProblems(failure: SetupFailed | undefined): SetupFailed | undefined {
    return (
      failure && new SetupFailed([failure.message, ...(this.tools?.problems ?? [])].join(' '), failure.output)
    );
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
