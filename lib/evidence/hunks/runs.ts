import { knownOfBase } from '../../checks/baseline.ts';
import type { Checker } from '../../checks/commands.ts';
import { stoppingEarly } from '../../checks/narrow.ts';
import type { CheckRun } from '../../checks/result.ts';
import type { WorkspaceContext } from '../../environment/context.ts';
import type { CheckSpec } from '../../environment/detect/project.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { treeOf } from '../../git/trees.ts';

/** Undoing a hunk can make a loop endless, and that must leave time for the others. */
const PATIENCE = { timesExpected: 3, shareOfAllowance: 1 / 3 };

/** Runs checks on one tree after another, in one workspace, for as long as they fit in the time allowed. */
export class TimedRuns {
  private readonly startedAt = performance.now();
  /** What each command took when it last ran to its end here. */
  private readonly took = new Map<string, number>();

  constructor(
    private readonly context: WorkspaceContext,
    private readonly checker: Checker,
    private readonly allowance: number,
  ) {}

  get left(): number {
    return this.allowance - (performance.now() - this.startedAt);
  }

  /** Undefined if the result is not known, and a run is not expected to fit `times` over. */
  async run(
    tree: Snapshot,
    check: CheckSpec,
    estimate: number,
    { times = 1, mayStopEarly = false } = {},
  ): Promise<CheckRun | undefined> {
    const { context, checker } = this;
    checker.moveTo(tree);
    const isBase = tree.treeish === (await treeOf(context.mirror, context.base.treeish));
    const quick = mayStopEarly ? stoppingEarly(check) : check;
    const known =
      checker.find(quick) ??
      checker.find(check) ??
      (isBase && !checker.rerun ? knownOfBase(context, check) : undefined);
    if (known) return known;

    const key = `${check.folder}\0${check.run}`;
    const expected = this.took.get(key) ?? estimate;
    if (expected * times > this.left) return undefined;
    const run = await checker.run(
      quick,
      Math.max(expected * PATIENCE.timesExpected, this.allowance * PATIENCE.shareOfAllowance),
    );
    // A run that fails may have ended early, and says little of how long the next will take.
    if (run.milliseconds && run.status === 'passed') this.took.set(key, run.milliseconds);
    return run;
  }
}
