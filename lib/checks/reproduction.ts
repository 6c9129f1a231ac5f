import type { ChangedFile } from '../../contracts/content.ts';
import { Snapshot } from '../git/snapshot.ts';
import { type FileChange, writeTree } from '../git/trees.ts';
import { kindOf } from '../search/kinds.ts';
import type { Worksite } from '../workspace/worksite.ts';
import { checkBase } from './baseline.ts';
import { findNew } from './blame.ts';
import { runCommandChecks } from './commands.ts';
import type { CheckSpec } from './detect/project.ts';
import { type CheckRun, isFailedTest } from './result.ts';

/** A test that failed without the change and passed with it. */
export interface Proof {
  command: string;
  tests: string[];
  before: CheckRun;
  after: CheckRun;
}

export function isTestFile(path: string): boolean {
  return kindOf(path) === 'test' || /(^|\/)conftest\.py$/.test(path);
}

/** The base with only the tests of a change, or nothing if the change has none. */
export async function baseWithTests(
  { mirror, base }: Worksite,
  tree: string,
  files: ChangedFile[],
): Promise<string | undefined> {
  const { entries } = await Snapshot.of(mirror, tree);
  // Deleted ones go too, or removing a failing test would look like mending it.
  const tests = files.filter(({ path }) => isTestFile(path));
  const changes = new Map<string, FileChange>(tests.map(({ path }) => [path, entries.get(path) ?? null]));
  for (const { from } of tests) if (from) changes.set(from, null);
  return tests.length > 0 ? writeTree(mirror, base.treeish, changes) : undefined;
}

function compare(command: string, before: CheckRun, after: CheckRun): Proof | undefined {
  if (before.status !== 'failed' || before.wasStopped || after.status === 'skipped' || after.wasStopped)
    return undefined;

  const mended = findNew(before.findings, after.findings).filter(({ test }) => test !== null);
  const tests = mended.flatMap(({ test }) => test ?? []);
  // In a run that still fails, a test may be missing from the failures only because it did not get to run.
  const hasRun =
    after.status === 'passed' || (after.findings.length > 0 && after.findings.every(isFailedTest));
  return hasRun &&
    (tests.length > 0 || (after.status === 'passed' && !before.findings.some(({ test }) => test)))
    ? { command, tests, before, after }
    : undefined;
}

/** Runs one command without the change and with it. */
export async function proveByCommand(
  site: Worksite,
  command: string,
  trees: [before: string, after: string],
): Promise<Proof | undefined> {
  const check = { name: 'reproduction', run: command, folder: '.' };
  const [before] = (await runCommandChecks(site, trees[0], [check])).runs;
  if (before?.status !== 'failed') return undefined;
  const [after] = (await runCommandChecks(site, trees[1], [check])).runs;
  return after?.status === 'passed' ? compare(command, before, after) : undefined;
}

/** Runs the repository's tests without the change, and looks for one that the change mends. */
export async function proveByChecks(
  site: Worksite,
  results: [CheckSpec, CheckRun][],
  before: string | undefined,
): Promise<Proof | undefined> {
  const checks = results.map(([check]) => check);
  const runs = before ? (await runCommandChecks(site, before, checks)).runs : await checkBase(site, checks);
  return results.map(([{ run }, after], index) => compare(run, runs[index] as CheckRun, after)).find(Boolean);
}
