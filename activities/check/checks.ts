import type { Change, Check } from '../../contracts/content.ts';
import { isChosenCheck } from '../../contracts/rules.ts';
import type { Attempt, Verdict } from '../../contracts/state.ts';
import type { CheckStepInput } from '../../contracts/steps.ts';
import { checkChange } from '../../lib/checks/change.ts';
import { applyFixers } from '../../lib/checks/fixers.ts';
import { type CheckRun, identityOf, listed, skipped } from '../../lib/checks/result.ts';
import { checkSyntax } from '../../lib/checks/syntax.ts';
import { SYNTAX_CHECK } from '../../lib/config/repo-schema.ts';
import { redact } from '../../lib/config/secrets.ts';
import type { WorkspaceContext } from '../../lib/environment/context.ts';
import { updateLockfiles } from '../../lib/environment/setup/lockfiles.ts';
import type { Workspace } from '../../lib/environment/workspace.ts';
import { holdsCode } from '../../lib/evidence/hunks/find.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { InputError } from '../../lib/system/errors.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { isUnchanged, loadChange, pathsOf, storeChange } from '../../lib/tasks/changes.ts';
import { diffAgainstBranch } from '../../lib/tasks/push-diff.ts';
import { addEvent, mirrorOf, openBase, openWorkspaceContext, type Step } from '../common/step.ts';
import { leaveUntried, TURNED_OFF } from './hunks.ts';

export interface ChecksInput extends CheckStepInput {
  change: string;
  /** Missing where format 1 scheduled the step. */
  parents?: string[];
  /** A person's own version is checked as it is. */
  isFromPerson: boolean;
}

interface Outcome {
  tree: string;
  runs: (CheckRun & { isTest?: boolean })[];
  /** The test checks that ran, with their findings before those of the base were taken out. */
  tests: CheckRun[];
  milliseconds?: number;
  rerun?: string;
}

/** Updates the lockfiles, and runs the fixers and then the checks. The first two may make a new change of it. */
export async function runChecks(step: Step, input: ChecksInput): Promise<Attempt> {
  const { store } = step;
  await addEvent(step, 'step', 'Running the checks');
  const { mirror, base } = await openBase(step, input);
  const written = await loadChange(store, mirror, input.change);

  const {
    tree,
    runs,
    tests,
    milliseconds = 0,
    rerun,
  } = await openWorkspaceContext(step, input, pathsOf(written)).then(
    async (context) => {
      const locked = input.isFromPerson ? written : await withLockfiles(step, context, written);
      const outcome = await runRepositoryChecks(step, context, locked, input);
      if (outcome.tree !== locked.tree)
        await addEvent(step, 'note', "The repository's own fixers tidied the change.");
      return outcome;
    },
    (error): Outcome => {
      if (!(error instanceof InputError)) throw error;
      return { tree: written.tree, runs: [skipped('.hula.yml', error.message)], tests: [] };
    },
  );
  const change =
    tree === written.tree ? input.change : await storeChange(store, mirror, input.baseCommit, tree, written);

  const checked = await Snapshot.of(mirror, tree);
  const all = [await checkSyntax(base, checked, written.files), ...runs];
  await addEvent(step, 'note', `Checks: ${all.map(({ name, status }) => `${name} ${status}`).join(', ')}`);
  const verdict = await toVerdict(step, all);
  const obstacle = !step.task.setup.evaluation && whyNoHunkIsTried(step, written, runs, tests);
  return {
    change,
    // If this fails, the step that tries the hunks runs, and says why.
    protection: obstacle
      ? await leaveUntried(step, base, checked, await store.blobs.getJson<Change>(change), obstacle).catch(
          () => undefined,
        )
      : undefined,
    push: await storePush(step, change, input),
    verdict: {
      ...verdict,
      tests: tests.length > 0 ? await store.blobs.putJson(tests) : null,
      hasReproducer: isWorthTrying(written, runs, tests),
      hasPages: !!written.pages?.length,
      milliseconds: Math.round(Math.max(milliseconds, step.clock?.milliseconds ?? 0)),
      rerun,
    },
  };
}

function whyNoHunkIsTried(
  { settings }: Step,
  { files }: Change,
  runs: Outcome['runs'],
  tests: CheckRun[],
): string | undefined {
  if (!settings.config.checks.untestedLines) return TURNED_OFF;
  if (!files.some(holdsCode)) return 'The change has no code outside its tests.';
  if (tests.length > 0) return undefined;
  const own = runs.filter(({ isTest }) => isTest);
  if (own.some(({ obstacle }) => obstacle === 'sandbox')) return 'No sandbox works here.';
  if (own.some(({ status }) => status === 'failed')) return 'The tests fail with the change.';
  return own.length > 0 ? 'No test check ran to a result.' : 'There is no test check for this change.';
}

/** If the project's tool fails, so will the set-up or the `lockfile` check, which then shows the cause. */
async function withLockfiles(step: Step, context: WorkspaceContext, change: Change): Promise<Change> {
  const { tree } = await updateLockfiles(context, change.tree);
  if (tree === change.tree) return change;
  await addEvent(step, 'note', "The project's own tool brought the lockfile in line with the manifest.");
  return { ...change, tree };
}

/** The model's command would meet what kept the repository's tests from running. One that chooses among candidates is a single test. */
function isWorthTrying({ reproducer }: Change, runs: Outcome['runs'], tests: CheckRun[]): boolean {
  const isBlocked = runs.some(
    ({ status, causes, isTest }) => isTest && status === 'skipped' && causes?.length,
  );
  return !!reproducer && (!isBlocked || tests.length > 0 || reproducer.patch !== null);
}

async function storePush(
  step: Step,
  change: string,
  { parents, baseCommit }: ChecksInput,
): Promise<string | undefined> {
  if (!parents || parents[0] === baseCommit) return undefined;
  const { store } = step;
  return store.blobs.putJson(
    await diffAgainstBranch(store, mirrorOf(step), await store.blobs.getJson<Change>(change), parents),
  );
}

async function runRepositoryChecks(
  step: Step,
  context: WorkspaceContext,
  change: Change,
  input: ChecksInput,
): Promise<Outcome> {
  const { mirror, environment } = context;
  const { files } = change;
  const due = environment.checks.filter(({ name }) => isChosenCheck(name, input.chosen));
  const names = environment.checks.map(({ name }) => name);
  for (const choice of input.chosen ?? [])
    if (![SYNTAX_CHECK, ...names].some((name) => isChosenCheck(name, [choice])))
      await addEvent(
        step,
        'note',
        `No check named ${choice} applies to this change. There are: ${names.join(', ') || 'none'}.`,
      );

  const fix = async (workspace: Workspace): Promise<string> => {
    const fixed = await applyFixers(workspace, change.tree, files);
    if (!(await isUnchanged(mirror, input.baseCommit, fixed))) return fixed;
    await workspace.checkout.show(change.tree);
    return change.tree;
  };

  const { attempts = [], chosenAttempt = 0 } =
    (await step.store.revisions.latest(step.task.id, 'code'))?.content ?? {};
  const isAskedAgain = input.isFromPerson && attempts[chosenAttempt - 1]?.change === input.change;
  const rerun = isAskedAgain ? step.key : undefined;
  const checked = await checkChange(
    { ...context, environment: { ...environment, checks: due } },
    {
      tree: change.tree,
      files,
      fix: input.isFromPerson ? undefined : fix,
      rerun,
    },
  );

  const earlier = attempts.find((attempt) => attempt.change === input.change)?.checks ?? [];
  return {
    tree: checked.tree.treeish,
    runs: environment.checks.map(({ name, run: command, isTest }) => ({
      command,
      isTest,
      ...(checked.runs.find((run) => run.name === name) ?? turnedOff(name, earlier)),
    })),
    tests: checked.tests.map((run) => ({ ...run, output: redact(run.output, context.settings) })),
    milliseconds: checked.milliseconds,
    rerun,
  };
}

/** It has no result now, but turning it off must not hide that it failed. */
function turnedOff(name: string, earlier: Check[]): CheckRun {
  const last = earlier.find((check) => check.name === name);
  const failure = last?.status === 'failed' ? ' It failed when it last ran on this change.' : '';
  const summary = last?.turnedOff ? last.summary : `A person turned it off.${failure}`;
  return { ...skipped(name, summary), turnedOff: true };
}

async function toVerdict(
  { store, settings }: Step,
  runs: CheckRun[],
): Promise<Omit<Verdict, 'tests' | 'hasReproducer'>> {
  const checks: Check[] = [];
  const clean = (text: string): string => redact(text, settings);
  for (const run of runs) {
    const {
      name,
      status,
      summary,
      command = null,
      output,
      findings,
      preexisting = [],
      tests,
      turnedOff,
    } = run;
    checks.push({
      name,
      status,
      summary: clean(summary),
      command,
      log: output ? await store.blobs.put(clean(output)) : null,
      findings: listed(run, findings, clean),
      preexisting: listed(run, preexisting, clean),
      tests,
      lostTests: run.lostTests,
      turnedOff,
    });
  }

  const failed = runs.filter(({ status }) => status === 'failed');
  const failures = failed.map(({ name, findings }) => [
    name,
    ...findings.map((finding) => identityOf({ ...finding, test: null }) + finding.test).sort(),
  ]);
  return {
    report: await store.blobs.putJson(checks),
    syntaxErrors: runs.find(({ name }) => name === SYNTAX_CHECK)?.findings.length ?? 0,
    failed: failed.length,
    skipped: runs.filter(({ status }) => status === 'skipped').length,
    findings: failed.reduce((sum, { findings }) => sum + Math.max(1, findings.length), 0),
    partial: failed.filter(({ isPartial }) => isPartial).length,
    fingerprint: sha256(JSON.stringify(failures)).slice(0, 12),
  };
}
