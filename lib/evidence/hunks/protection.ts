import type { ChangedFile } from '../../../contracts/content.ts';
import type { Protection } from '../../../contracts/evidence.ts';
import { elapsed } from '../../../contracts/wording.ts';
import { withChecker } from '../../checks/commands.ts';
import type { CheckRun } from '../../checks/result.ts';
import type { WorkspaceContext } from '../../environment/context.ts';
import type { CheckSpec } from '../../environment/detect/project.ts';
import { setupInputsOf } from '../../environment/setup/inputs.ts';
import { Snapshot } from '../../git/snapshot.ts';
import { writeTree } from '../../git/trees.ts';
import type { Hunk } from './find.ts';
import { hasPassedATest, isSoundControl, judge, type Mark, undecided, untried } from './judge.ts';
import { TimedRuns } from './runs.ts';
import { type Suite, suitesFor } from './suites.ts';

export interface Trial {
  tree: Snapshot;
  files: ChangedFile[];
  hunks: Hunk[];
  /** Of the test checks on the whole change. */
  results: CheckRun[];
  /** In milliseconds. */
  allowance: number;
  /** Names a person's request to run the checks again, which no earlier result answers. */
  rerun?: string;
  /** The test checks that a change to this file can affect. */
  checksFor(path: string): Promise<CheckSpec[]>;
  /** Filled as the work goes on, so that what is known outlives a failure or the end of the time. */
  marks: Map<Hunk, Mark>;
}

export function outOfTime(allowance: number): string {
  return `Its tests did not fit in the time allowed, ${elapsed(allowance)}.`;
}

/** Undoes each hunk in turn, and runs the tests near it. With the time that is left, all tests get to object. */
export function markHunks(context: WorkspaceContext, trial: Trial): Promise<void> {
  const { tree, hunks, marks, rerun } = trial;
  return withChecker(context, { tree: tree.treeish, rerun }, async (checker) => {
    const marker = new Marker(context, trial, new TimedRuns(context, checker, trial.allowance));
    const inputs = [context.base, tree].flatMap((side) =>
      setupInputsOf(context, side).map(({ path }) => path),
    );
    for (const hunk of hunks)
      if (context.environment.setup.length > 0 && inputs.includes(hunk.file.path))
        marks.set(hunk, untried('Undoing it would take another set-up.'));

    for (const hunk of hunks) if (!marks.has(hunk)) marks.set(hunk, await marker.mark(hunk));
    for (const hunk of hunks)
      if (marks.get(hunk)?.status === 'untested' && (await marker.isCaughtByWholeSuite(hunk)))
        marks.set(hunk, { status: 'tested' });
  });
}

class Marker {
  private readonly suites = new Map<string, Suite[]>();
  /** The results of the near tests on the whole change. */
  private readonly controls = new Map<CheckSpec, CheckRun | undefined>();

  constructor(
    private readonly context: WorkspaceContext,
    private readonly trial: Trial,
    private readonly runs: TimedRuns,
  ) {}

  /** One failed test protects a hunk. It is untested only if each suite that it can affect says so. */
  async mark(hunk: Hunk): Promise<Mark> {
    const tree = await this.without(hunk);
    const marks: Mark[] = [];
    for (const suite of await this.suitesOf(hunk)) {
      const mark = await this.ask(suite, tree);
      if (mark.status === 'tested') return mark;
      marks.push(mark);
    }
    const doubt = marks.find((mark) => 'reason' in mark);
    if (!doubt) return marks[0] ?? untried('No test check covers this file.');
    return marks.every(({ status }) => status === 'untried') ? doubt : undecided(doubt.reason);
  }

  async isCaughtByWholeSuite(hunk: Hunk): Promise<boolean> {
    for (const suite of await this.suitesOf(hunk)) {
      const mark = suite.near && (await this.ask({ ...suite, near: undefined }, await this.without(hunk)));
      if (mark?.status === 'tested') return true;
    }
    return false;
  }

  private async ask({ whole, result, near }: Suite, tree: Snapshot): Promise<Mark> {
    if (!result) return untried(`The check ${whole.name} did not run to a result.`);
    const { allowance } = this.trial;
    const wholeTime = result.milliseconds ?? 0;
    if (near && !this.controls.has(near.check))
      this.controls.set(
        near.check,
        await this.runs.run(this.trial.tree, near.check, wholeTime * near.share, { times: 2 }),
      );

    // The near tests may run nothing, or fail when they run alone.
    const nearResult = near && this.controls.get(near.check);
    const isNarrowed = nearResult && isSoundControl(nearResult) && hasPassedATest(nearResult);
    const [check, control] = isNarrowed ? [near.check, nearResult] : [whole, result];
    if (!isSoundControl(control))
      return untried(
        `The check ${whole.name} fails with the change, in a way that would hide a new failure.`,
      );

    const run = await this.runs.run(tree, check, control.milliseconds ?? 0, {
      mayStopEarly: control.status === 'passed',
    });
    return run ? judge(run, control) : untried(outOfTime(allowance));
  }

  private async without({ file, undone }: Hunk): Promise<Snapshot> {
    const { mirror } = this.context;
    return Snapshot.of(
      mirror,
      await writeTree(mirror, this.trial.tree.treeish, new Map([[file.path, undone()]])),
    );
  }

  private async suitesOf({ file }: Hunk): Promise<Suite[]> {
    const { tree, files, results, checksFor } = this.trial;
    const suites =
      this.suites.get(file.path) ?? (await suitesFor(tree, file, files, await checksFor(file.path), results));
    this.suites.set(file.path, suites);
    return suites;
  }
}

/** In the order of the diff. A hunk with no mark was not tried, for this reason. */
export function toProtection(hunks: Hunk[], reason: string, marks = new Map<Hunk, Mark>()): Protection {
  const protection: Protection = { untested: [], tested: [], undecided: [], untried: [] };
  const inOrder = hunks.toSorted(
    ({ place: a }, { place: b }) => Number(a.path > b.path) - Number(a.path < b.path) || a.line - b.line,
  );
  for (const hunk of inOrder) {
    const mark = marks.get(hunk) ?? untried(reason);
    if ('reason' in mark) protection[mark.status].push({ ...hunk.place, reason: mark.reason });
    else protection[mark.status].push(hunk.place);
  }
  return protection;
}
