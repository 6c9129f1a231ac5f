import type { Change, Check } from '../../contracts/content.ts';
import { isChosenCheck } from '../../contracts/rules.ts';
import type { Attempt, Verdict } from '../../contracts/state.ts';
import type { StepInput } from '../../contracts/steps.ts';
import { compareWithBase } from '../../lib/checks/blame.ts';
import { runCommandChecks } from '../../lib/checks/commands.ts';
import { applyFixers } from '../../lib/checks/fixers.ts';
import { type CheckRun, distinct, identityOf, skipped } from '../../lib/checks/result.ts';
import { checkSyntax } from '../../lib/checks/syntax.ts';
import { SYNTAX_CHECK } from '../../lib/config/repo-schema.ts';
import { redact } from '../../lib/config/secrets.ts';
import type { WorkspaceContext } from '../../lib/environment/context.ts';
import type { Workspace } from '../../lib/environment/workspace.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { InputError } from '../../lib/system/errors.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { isUnchanged, loadChange, pathsOf, storeChange } from '../../lib/tasks/changes.ts';
import { diffAgainstBranch } from '../../lib/tasks/push-diff.ts';
import { addEvent, mirrorOf, openBase, openWorkspaceContext, type Step } from '../shared/step.ts';

const MOST_LISTED_FINDINGS = 50;

export interface ChecksInput extends StepInput {
  change: string;
  /** Missing where format 1 scheduled the step. */
  parents?: string[];
  /** The checks that a person chose. Null is all of them. */
  chosen: string[] | null;
  /** A person's own version is checked as it is, and against a base that is checked again too. */
  isFromPerson: boolean;
}

interface Outcome {
  tree: string;
  runs: CheckRun[];
  /** The test checks that ran, with their findings before those of the base were taken out. */
  tests: CheckRun[];
}

/** Runs the fixers and then the checks. The fixers may make a new change of it. */
export async function runChecks(step: Step, input: ChecksInput): Promise<Attempt> {
  const { store } = step;
  await addEvent(step, 'step', 'Running the checks');
  const { mirror, base } = await openBase(step, input);
  const written = await loadChange(store, mirror, input.change);

  const { tree, runs, tests } = await openWorkspaceContext(step, input, pathsOf(written)).then(
    (context) => runRepositoryChecks(step, context, written, input),
    (error): Outcome => {
      if (!(error instanceof InputError)) throw error;
      return { tree: written.tree, runs: [skipped('.hula.yml', error.message)], tests: [] };
    },
  );
  const isFixed = tree !== written.tree;
  if (isFixed) await addEvent(step, 'note', "The repository's own fixers tidied the change.");
  const change = isFixed ? await storeChange(store, mirror, input.baseCommit, tree, written) : input.change;

  const all = [await checkSyntax(base, await Snapshot.of(mirror, tree), written.files), ...runs];
  await addEvent(step, 'note', `Checks: ${all.map(({ name, status }) => `${name} ${status}`).join(', ')}`);
  const verdict = await toVerdict(step, all);
  return {
    change,
    push: await storePush(step, change, input),
    verdict: {
      ...verdict,
      tests: tests.length > 0 ? await store.blobs.putJson(tests) : null,
      hasReproducer: !!written.reproducer,
    },
  };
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

  const checked = await runCommandChecks(context, change.tree, due, input.isFromPerson ? undefined : fix);
  const tree = await Snapshot.of(mirror, checked.tree);
  const blamed = await compareWithBase(context, {
    checks: due,
    checked,
    tree,
    files,
    skipsCache: input.isFromPerson,
  });

  const runs: CheckRun[] = [];
  for (const { name, run: command } of environment.checks) {
    runs.push({
      ...(blamed.find((run) => run.name === name) ?? (await leftOut(step, input, name))),
      command,
    });
  }
  const tests = checked.runs.filter(({ status }, index) => due[index]?.isTest && status !== 'skipped');
  return {
    tree: checked.tree,
    runs,
    tests: tests.map((run) => ({ ...run, output: redact(run.output, context.settings) })),
  };
}

/** A check that is not run again keeps the result that it had on this same change. */
async function leftOut({ store, task }: Step, { change }: ChecksInput, name: string): Promise<CheckRun> {
  const { attempts = [] } = (await store.revisions.latest(task.id, 'code'))?.content ?? {};
  const earlier = attempts
    .find((attempt) => attempt.change === change)
    ?.checks.find((check) => check.name === name);
  if (!earlier) return skipped(name, 'A person chose to leave it out.');
  return {
    ...earlier,
    command: undefined,
    isParsed: true,
    output: earlier.log ? await store.blobs.getText(earlier.log) : '',
  };
}

async function toVerdict(
  { store, settings }: Step,
  runs: CheckRun[],
): Promise<Omit<Verdict, 'tests' | 'hasReproducer'>> {
  const checks: Check[] = [];
  for (const { name, status, summary, command = null, output, findings, isParsed } of runs) {
    checks.push({
      name,
      status,
      summary: redact(summary, settings),
      command,
      log: output ? await store.blobs.put(redact(output, settings)) : null,
      findings: distinct(findings)
        .filter(({ path }) => isParsed || path)
        .slice(0, MOST_LISTED_FINDINGS)
        .map(({ path, line, message, test }) => ({ path, line, message: redact(message, settings), test })),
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
    fingerprint: sha256(JSON.stringify(failures)).slice(0, 12),
  };
}
