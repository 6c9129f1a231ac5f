import { toMilliseconds } from '../../contracts/fields.ts';
import { buildOnce } from '../environment/build-once.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import { listUntracked, removeLeftovers } from '../environment/leftovers.ts';
import { whyCommandsCannotRun } from '../environment/sandbox/probe.ts';
import { outside } from '../environment/sandbox/sandbox.ts';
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

/** A duration has at most four digits. */
const LONGEST_TIMEOUT_MS = 9_999_000;

export type Fix = (workspace: Workspace) => Promise<string>;

/** Runs checks on a throw-away checkout of one tree, which is made only if some result is not known yet. */
export class Checker {
  private readonly workspace: Workspace;
  private opened: Promise<SetupFailed | undefined> | undefined;
  /** The checks that have run on the tree that is shown, and whether each ended with code 0. */
  private readonly started = new Map<string, boolean>();
  /** The tree in the workspace, once that is open. */
  private shown: Snapshot | undefined;
  /** Set by `moveTo`, and filled when the workspace opens: what the set-up left beside the tree. */
  private fromSetup: Set<string> | undefined;
  /** What its results took to get, whenever that was. */
  milliseconds = 0;

  constructor(
    private readonly context: WorkspaceContext,
    public tree: Snapshot,
    folder: string,
    readonly rerun?: string,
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
    this.shown = this.tree;
  }

  /** Goes on with a tree that has the same set-up, in the same workspace. The first call comes before any run. */
  moveTo(tree: Snapshot): void {
    this.tree = tree;
    this.fromSetup ??= new Set();
  }

  /** The result of a check on this tree, if it is known. */
  find(check: CheckSpec): CheckRun | undefined {
    return new ResultsCache(this.context, this.tree, this.rerun).find(check);
  }

  /** A run that outlasts `maxMs` is stopped, and its result is not kept. */
  async run(check: CheckSpec, maxMs?: number): Promise<CheckRun> {
    const { context } = this;
    const problem = await whyCommandsCannotRun(context.settings, context.mirror.repo);
    if (problem) return { ...skipped(check.name, problem), obstacle: 'sandbox' };

    const cache = new ResultsCache(context, this.tree, this.rerun);
    let result: CheckRun | undefined;
    const runAndKeep = async (): Promise<void> => {
      result = await this.execute(check, maxMs);
      if (!(maxMs && result.wasStopped)) await cache.keep(check, result, this.problems.length > 0);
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
    this.milliseconds += result?.milliseconds ?? 0;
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
      if (failure) return failure;
      await workspace.commit(tree);
      this.shown = this.tree;
      if (this.fromSetup) this.fromSetup = new Set(await listUntracked(this.root, this.tree));
      return undefined;
    })();
    return this.opened;
  }

  private get root(): string {
    return outside(this.workspace.sandbox, 'repo');
  }

  /** What was built from the last tree goes, since a build tool may not see that it is stale. */
  private async showCurrentTree(): Promise<void> {
    const { shown, tree, fromSetup } = this;
    if (!shown || !fromSetup || shown.treeish === tree.treeish) return;
    await removeLeftovers(this.root, shown, fromSetup);
    await this.workspace.showCommitted(tree.treeish);
    this.shown = tree;
    this.started.clear();
  }

  private async execute(check: CheckSpec, maxMs?: number): Promise<CheckRun> {
    const { context, workspace } = this;
    const failure = (await this.open()) ?? workspace.failureOf(check);
    if (failure) return notSetUp({ context, check, problems: this.problems }, failure);
    if (this.tree.treeish === context.base.treeish)
      await context.onProgress?.(`Checking the base: ${check.name}`);
    await this.showCurrentTree();

    const { checks } = context.environment;
    const position = checks.findIndex(({ name }) => name === check.name);
    let failedBuild: string | undefined;
    for (const earlier of checks.slice(0, Math.max(0, position))) {
      const isNeeded = !earlier.isTest && BUILDS.test(`${earlier.name} ${earlier.run}`);
      if (isNeeded && !this.started.has(earlier.name) && !workspace.failureOf(earlier))
        await this.start(earlier);
      if (isNeeded && this.started.get(earlier.name) === false) failedBuild ??= earlier.name;
    }
    const startedAt = performance.now();
    const limit = toMilliseconds(check.timeout ?? context.settings.config.checks.timeout);
    const isShortened = maxMs && maxMs < Math.min(limit, LONGEST_TIMEOUT_MS);
    const result = await this.start(
      isShortened ? { ...check, timeout: `${Math.ceil(maxMs / 1_000)}s` } : check,
    );
    const milliseconds = Math.round(performance.now() - startedAt);
    const run = await evaluate({ context, check, problems: this.problems }, result, this.tree);
    return { ...run, milliseconds, ...(failedBuild && { failedBuild }) };
  }

  private async start(check: CheckSpec): Promise<WorkspaceResult> {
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
    this.started.set(check.name, result.exitCode === 0);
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
