import { buildOnce } from '../environment/build-once.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import { whyCommandsCannotRun } from '../environment/sandbox/probe.ts';
import { withScratchFolder } from '../environment/sandbox/scratch.ts';
import { SERVERS } from '../environment/services/servers.ts';
import type { SetupFailed } from '../environment/setup/run.ts';
import { Workspace, type WorkspaceResult } from '../environment/workspace.ts';
import { Snapshot } from '../git/snapshot.ts';
import { evaluate, notSetUp } from './evaluate.ts';
import { watchForRefusals } from './refusals.ts';
import { type CheckRun, skipped } from './result.ts';
import { ResultsCache } from './results-cache.ts';

/** A check whose output the later ones may need. */
const BUILDS = /\b(build|prepare|compile|generate|codegen|configure)\b/i;

export type Fix = (workspace: Workspace) => Promise<string>;

/** Runs checks on a throw-away checkout of one tree, which is made only if some result is not known yet. */
export class Checker {
  private readonly workspace: Workspace;
  private opened: Promise<SetupFailed | undefined> | undefined;
  private readonly started = new Set<string>();

  constructor(
    private readonly context: WorkspaceContext,
    public tree: Snapshot,
    folder: string,
    private readonly rerun?: string,
  ) {
    this.workspace = new Workspace(context, folder);
  }

  /** Lets `fix` make another tree of this one, if commands can run. */
  async fix(fix: Fix): Promise<void> {
    const { settings, mirror } = this.context;
    if ((await whyCommandsCannotRun(settings, mirror.repo)) || (await this.open())) return;
    const fixed = await fix(this.workspace);
    if (fixed === this.tree.treeish) return;
    await this.workspace.showCommitted(fixed);
    this.tree = await Snapshot.of(mirror, fixed);
  }

  async run(check: CheckSpec): Promise<CheckRun> {
    const { context } = this;
    const problem = await whyCommandsCannotRun(context.settings, context.mirror.repo);
    if (problem) return { ...skipped(check.name, problem), obstacle: 'sandbox' };

    const cache = new ResultsCache(context, this.tree, this.rerun);
    let result: CheckRun | undefined;
    const runAndKeep = async (): Promise<void> => {
      result = await this.execute(check);
      await cache.keep(check, result, this.problems.length > 0);
    };
    const isBuilt = (): boolean => {
      result ??= cache.find(check);
      return result !== undefined;
    };

    if (this.tree.treeish === context.base.treeish) {
      const subject = `${check.name}, which is running on the base`;
      await buildOnce(
        context,
        { lock: `check-${cache.keyOf(check).slice(0, 24)}`, subject, isBuilt },
        runAndKeep,
      );
    } else if (!isBuilt()) {
      await runAndKeep();
    }
    return result as CheckRun;
  }

  private get problems(): string[] {
    return [...this.workspace.problems, ...this.workspace.checkout.problems];
  }

  private open(): Promise<SetupFailed | undefined> {
    const { workspace, context } = this;
    this.opened ??= (async () => {
      const tree = await context.mirror.text(['rev-parse', `${this.tree.treeish}^{tree}`]);
      const failure = await workspace.prepare(tree);
      if (!failure) await workspace.commit(tree);
      return failure;
    })();
    return this.opened;
  }

  private async execute(check: CheckSpec): Promise<CheckRun> {
    const { context, workspace } = this;
    const failure = (await this.open()) ?? workspace.failureOf(check);
    if (failure) return notSetUp({ context, check, problems: this.problems }, failure);
    if (this.tree.treeish === context.base.treeish)
      await context.onProgress?.(`Checking the base: ${check.name}`);

    const { checks } = context.environment;
    const position = checks.findIndex(({ name }) => name === check.name);
    for (const earlier of checks.slice(0, Math.max(0, position))) {
      const isNeeded = !earlier.isTest && BUILDS.test(`${earlier.name} ${earlier.run}`);
      if (isNeeded && !this.started.has(earlier.name) && !workspace.failureOf(earlier))
        await this.start(earlier);
    }
    const result = await this.start(check);
    return evaluate({ context, check, problems: this.problems }, result, this.tree);
  }

  private async start(check: CheckSpec): Promise<WorkspaceResult> {
    this.started.add(check.name);
    const refusals = watchForRefusals(
      (name) =>
        !this.context.environment.services[name] ||
        this.problems.some((problem) => problem.startsWith(SERVERS[name].title)),
    );
    const result = await this.workspace.run(check.run, {
      ...check,
      // A check of the repository's own may need the services, whatever it is called.
      withServices: check.isTest || check.project === undefined,
      stopsOnMissingService: check.isTest,
      stopWhen: check.isTest ? refusals.stopWhen : undefined,
    });
    return { ...result, missingServices: [...new Set([...result.missingServices, ...refusals.missing])] };
  }
}

/** `rerun` names a person's request to run the checks again, which no earlier result answers. */
export function withChecker<T>(
  context: WorkspaceContext,
  { tree, rerun }: { tree: string; rerun?: string },
  work: (checker: Checker) => Promise<T>,
): Promise<T> {
  return withScratchFolder(context.settings.home, async (folder) => {
    const snapshot = tree === context.base.treeish ? context.base : await Snapshot.of(context.mirror, tree);
    return work(new Checker(context, snapshot, folder, rerun));
  });
}

/** Runs checks on a tree, and compares them with nothing. */
export function runCommandChecks(
  context: WorkspaceContext,
  tree: string,
  checks: CheckSpec[],
): Promise<{ runs: CheckRun[] }> {
  return withChecker(context, { tree }, async (checker) => {
    const runs: CheckRun[] = [];
    for (const check of checks) runs.push(await checker.run(check));
    return { runs };
  });
}
