import type { Change, Check } from '../../contracts/content.ts';
import type { Verdict } from '../../contracts/state.ts';
import type { StepInput } from '../../contracts/steps.ts';
import { runAgainstBase } from '../checks/baseline.ts';
import { readRepoConfig } from '../checks/repo-config.ts';
import { type CheckRun, skipped, withoutNumbers } from '../checks/result.ts';
import { checkSyntax } from '../checks/syntax.ts';
import { SYNTAX_CHECK } from '../config/schema.ts';
import { redact } from '../config/secrets.ts';
import type { Mirror } from '../git/mirror.ts';
import { Snapshot } from '../git/snapshot.ts';
import { InputError } from '../system/faults.ts';
import { sha256 } from '../system/hash.ts';
import { restoreChange } from '../tasks/changes.ts';
import { openBase, type Step, tell } from './step.ts';

export interface ChecksInput extends StepInput {
  change: string;
  only?: string[];
}

export async function runChecks(step: Step, input: ChecksInput): Promise<Verdict> {
  await tell(step, 'step', 'Running the checks');
  const { mirror, base } = await openBase(step, input);
  const change = await step.store.blobs.getJson<Change>(input.change);
  await restoreChange(step.store, mirror, change);

  const runs = [
    await checkSyntax(base, await Snapshot.of(mirror, change.tree), change.files),
    ...(await runRepositoryChecks(step, mirror, base, change, await resultsToKeep(step, input))),
  ];
  await tell(step, 'note', `Checks: ${runs.map(({ name, status }) => `${name} ${status}`).join(', ')}`);
  return toVerdict(step, runs);
}

/** When only some checks run again, the others keep the result that they had on this same change. */
async function resultsToKeep({ store, task }: Step, { only, change }: ChecksInput): Promise<CheckRun[]> {
  if (!only) return [];
  const { attempts = [] } = (await store.revisions.latest(task.id, 'code'))?.content ?? {};
  const earlier = attempts.find((attempt) => attempt.change === change)?.checks ?? [];

  const kept: CheckRun[] = [];
  for (const { name, status, summary, log } of earlier.filter((check) => !only.includes(check.name))) {
    const output = log ? await store.blobs.getText(log) : '';
    kept.push({ name, status, summary, output, findings: Number(status === 'failed') });
  }
  return kept;
}

async function runRepositoryChecks(
  { settings }: Step,
  mirror: Mirror,
  base: Snapshot,
  change: Change,
  kept: CheckRun[],
): Promise<CheckRun[]> {
  try {
    const { setup, checks } = await readRepoConfig(settings, mirror.repo, base);
    const due = checks.filter(({ name }) => !kept.some((run) => run.name === name));
    const runs = [...kept, ...(await runAgainstBase(settings, mirror, change, { setup, checks: due }))];
    return checks.flatMap(({ name, run: command }) =>
      runs.filter((run) => run.name === name).map((run) => ({ ...run, command })),
    );
  } catch (error) {
    if (error instanceof InputError) return [skipped('.hula.yml', error.message)];
    throw error;
  }
}

async function toVerdict({ store, settings }: Step, runs: CheckRun[]): Promise<Verdict> {
  const checks: Check[] = [];
  for (const { name, status, summary, command = null, output } of runs) {
    checks.push({
      name,
      status,
      summary,
      command,
      log: output ? await store.blobs.put(redact(output, settings)) : null,
    });
  }

  const failed = runs.filter(({ status }) => status === 'failed');
  const failures = failed.map(({ name, output }) => name + withoutNumbers(output));
  return {
    report: await store.blobs.putJson(checks),
    syntaxErrors: runs.find(({ name }) => name === SYNTAX_CHECK)?.findings ?? 0,
    failed: failed.length,
    skipped: runs.filter(({ status }) => status === 'skipped').length,
    findings: failed.reduce((sum, { findings }) => sum + findings, 0),
    fingerprint: sha256(failures.join('\n')).slice(0, 12),
  };
}
