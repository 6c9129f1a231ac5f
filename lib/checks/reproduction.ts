import { posix } from 'node:path';
import { type Change, type ChangedFile, FAILURE_KINDS } from '../../contracts/content.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import { isFailedTest } from '../environment/output/findings.ts';
import { Snapshot } from '../git/snapshot.ts';
import { type FileChange, writeTree } from '../git/trees.ts';
import { shellWord } from '../system/shell.ts';
import { checkBase } from './baseline.ts';
import { countLostTests } from './blame.ts';
import { runCommandChecks } from './commands.ts';
import { classifyFailure, type Failure } from './failure-kind.ts';
import { isTestFile } from './near-tests.ts';
import type { CheckRun } from './result.ts';

/** Tests that passed with the change, and how they failed without it. */
export interface Proof extends Failure {
  command: string;
  before: CheckRun;
  after: CheckRun;
}

const RUNNER_SETTINGS =
  /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|(pytest|tox)\.ini|Cargo\.toml|pom\.xml|Makefile|build\.gradle(\.kts)?|\.mocharc\.\w+|(jest|vitest|vite|karma)\.conf(ig)?\.\w+)$/;

/** Whether a command argument refers to a file: by its path, a suffix of the path, or its module name. */
function refersTo(word: string, path: string): boolean {
  const bare = path.replace(/\.\w+$/, '');
  return [path, bare, bare.replaceAll('/', '.')].some((name) => name === word || name.endsWith(`/${word}`));
}

/**
 * The base plus the change's tests and test configuration, or undefined if it has none. Without them, a
 * deleted test, a newly skipped test or a new script would look like a fixed bug.
 */
export async function baseWithTests(
  { mirror, base, environment }: WorkspaceContext,
  { tree, files, reproducer }: Change,
): Promise<string | undefined> {
  const { entries } = await Snapshot.of(mirror, tree);
  const wordsOf = (commands: string[]): string[] =>
    commands.flatMap((command) => command.split(/[\s;&|'"=()]+/).map(posix.normalize));
  const inChecks = wordsOf(environment.checks.map(({ run }) => run));
  const inReproducer = wordsOf([reproducer?.command ?? '']);
  const isReproducerFile = ({ path, action }: ChangedFile): boolean =>
    action === 'create' && inReproducer.some((word) => refersTo(word.split('::')[0] ?? '', path));

  const kept = files.filter(
    (file) =>
      isTestFile(file.path) ||
      RUNNER_SETTINGS.test(file.path) ||
      inChecks.includes(file.path) ||
      isReproducerFile(file),
  );
  const changes = new Map<string, FileChange>(kept.map(({ path }) => [path, entries.get(path) ?? null]));
  for (const { from } of kept) if (from) changes.set(from, null);
  return kept.length > 0 ? writeTree(mirror, base.treeish, changes) : undefined;
}

/** A run is skipped if no test ran, which may be because none could load. */
function hasFailed({ status, obstacle, wasStopped }: CheckRun): boolean {
  return status !== 'passed' && !obstacle && !wasStopped;
}

function compare(command: string, before: CheckRun, after: CheckRun): Proof | undefined {
  if (!hasFailed(before) || after.status === 'skipped' || after.wasStopped) return undefined;
  const failure = classifyFailure(before, after);
  if (before.status === 'skipped' && failure.kind !== 'load') return undefined;
  // A test that did not run has not passed.
  if (countLostTests(before, after) > 0) return undefined;

  // In a run that still fails, a test may be missing from the failures only because it did not get to run.
  const hasRun =
    after.status === 'passed' ||
    (!after.hasGivenUp && after.findings.length > 0 && after.findings.every(isFailedTest));
  return hasRun &&
    (failure.tests.length > 0 || (after.status === 'passed' && !before.findings.some(({ test }) => test)))
    ? { ...failure, command, before, after }
    : undefined;
}

/** A command that is no check, run with all that the repository's own tests get. */
export function asTestCheck({ environment }: WorkspaceContext, command: string): CheckSpec {
  const tests = environment.checks.filter(({ isTest }) => isTest);
  const before = tests.flatMap(({ before = [], folder }) =>
    before.map((run) => (folder === '.' ? run : `cd ${shellWord(folder)} && ${run}`)),
  );
  const own: CheckSpec = {
    name: 'reproduction',
    run: command,
    folder: '.',
    isTest: true,
    before: [...new Set(before)],
    env: Object.assign({}, ...tests.map(({ env }) => env)),
  };
  return tests.find(({ run, folder }) => run === command && folder === '.') ?? own;
}

/** Runs one command without the change and with it. */
export async function proveByCommand(
  context: WorkspaceContext,
  command: string,
  trees: [before: string, after: string],
): Promise<Proof | undefined> {
  const check = asTestCheck(context, command);
  const [before] = (await runCommandChecks(context, trees[0], [check])).runs;
  if (!before || !hasFailed(before)) return undefined;
  const [after] = (await runCommandChecks(context, trees[1], [check])).runs;
  return after?.status === 'passed' ? compare(command, before, after) : undefined;
}

/** Runs the repository's tests without the change, and looks for one that the change fixes. */
export async function proveByChecks(
  context: WorkspaceContext,
  results: [CheckSpec, CheckRun][],
  before: string | undefined,
): Promise<Proof | undefined> {
  const checks = results.map(([check]) => check);
  const runs = before
    ? (await runCommandChecks(context, before, checks)).runs
    : await checkBase(context, checks);
  const proofs = results.flatMap(
    ([{ run }, after], index) => compare(run, runs[index] as CheckRun, after) ?? [],
  );
  return proofs.sort((a, b) => FAILURE_KINDS.indexOf(a.kind) - FAILURE_KINDS.indexOf(b.kind))[0];
}
