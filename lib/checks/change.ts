import type { ChangedFile } from '../../contracts/content.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import { setupKeyOf } from '../environment/setup/inputs.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { type Compared, compareRuns, withLostTests } from './blame.ts';
import { withCauses } from './causes.ts';
import { type Checker, type Fix, withChecker } from './commands.ts';
import { narrow } from './narrow.ts';
import { findNearTests } from './near-tests.ts';
import type { CheckRun } from './result.ts';

export interface ChangeToCheck {
  tree: string;
  files: ChangedFile[];
  fix?: Fix;
  /** Names a person's request to run the checks again: all of each, on the base too. */
  rerun?: string;
}

export interface CheckedChange {
  /** The tree that was checked, which `fix` may have changed. */
  tree: Snapshot;
  runs: CheckRun[];
  /** The test checks that ran whole, with the findings that the base has too. */
  tests: CheckRun[];
  /** What the runs on the change took, whether now or when their results were stored. */
  milliseconds: number;
}

interface Sides {
  change: Checker;
  base: Checker;
}

/** Runs the environment's checks on a change, and on the base too if they do not pass or they count tests. */
export function checkChange(
  context: WorkspaceContext,
  { tree, files, fix, rerun }: ChangeToCheck,
): Promise<CheckedChange> {
  const { checks } = context.environment;
  return withChecker(context, { tree, rerun }, (change) =>
    withChecker(context, { tree: context.base.treeish, rerun }, async (base) => {
      if (fix && checks.length > 0) await change.fix(fix);
      const near = checks.length > 0 ? await findNearTests(change.tree, files) : new Map();
      const hasSameSetup = setupKeyOf(context, change.tree) === setupKeyOf(context, context.base);
      const checked: Omit<CheckedChange, 'milliseconds'> = { tree: change.tree, runs: [], tests: [] };

      for (const check of checks) {
        const compared = { check, files, near };
        const early = check.isTest ? await tryNearTests(compared, { change, base }) : undefined;
        if (early?.verdict && !rerun) {
          checked.runs.push(early.verdict);
          continue;
        }

        const run = await change.run(check);
        const isSameObstacle = run.obstacle === 'sandbox' || (run.obstacle && hasSameSetup);
        const isComparable = run.status === 'passed' ? check.isTest && run.tests : !isSameObstacle;
        const before = isComparable && (await base.run(check));
        const judged = before ? withLostTests(compared, compareRuns(compared, run, before), before) : run;
        checked.runs.push(early ? unlessNoneNearPasses(judged, early.run) : judged);
        if (check.isTest && judged.status !== 'skipped' && run.status !== 'skipped') checked.tests.push(run);
      }
      return { ...checked, milliseconds: change.milliseconds };
    }),
  );
}

/** Runs the tests near the change. They give a verdict only if the whole suite could not overturn it. */
async function tryNearTests(
  compared: Compared,
  { change, base }: Sides,
): Promise<{ run: CheckRun; verdict?: CheckRun } | undefined> {
  const narrowing = await narrow(compared.check, change.tree, [...compared.near.keys()]);
  if (!narrowing) return undefined;
  const check = narrowing.checkOf(narrowing.paths);
  const run = await change.run(check);
  const isBlocked = run.causes?.some(({ kind }) => kind !== 'workspace');
  if (!run.wasStopped && !isBlocked && !run.findings.some(({ test }) => test)) return { run };

  // The base runs the same few files, in case they fail only when they run alone.
  const old = narrowing.paths.map((path) => compared.files.find((file) => file.path === path)?.from ?? path);
  const known = old.filter((path) => base.tree.entries.has(path));
  if (known.length === 0 && (run.causes?.length || run.findings.some(({ neverRan }) => neverRan)))
    return { run };
  const before =
    known.length > 0
      ? await base.run(narrowing.checkOf(known))
      : { ...run, status: 'passed' as const, findings: [], wasStopped: false };

  const judged = compareRuns(compared, run, before);
  const isDecided =
    judged.status === 'failed'
      ? before.status !== 'skipped' && (judged.wasStopped || judged.findings.some(({ test }) => test))
      : judged.status === 'skipped' && isBlocked && !run.tests?.passed;
  const summary = `${judged.summary} Only the tests near the change were run.`;
  return {
    run,
    verdict: isDecided ? { ...judged, summary, command: check.run, isPartial: true } : undefined,
  };
}

/** The other tests say little of the change. Tests often skip themselves where a service or a package is missing. */
function unlessNoneNearPasses(whole: CheckRun, { tests, causes }: CheckRun): CheckRun {
  if (whole.status !== 'passed' || tests?.passed !== 0) return whole;
  const reason =
    tests.failed > 0
      ? !!whole.preexisting?.length && 'No test near the change passes, on the base either.'
      : tests.skipped > 0 && 'Every test near the change was skipped.';
  return reason ? { ...whole, status: 'skipped', summary: withCauses(reason, causes) } : whole;
}
