import type { Change, Check } from '../../contracts/content.ts';
import type { Verdict } from '../../contracts/state.ts';
import type { StepInput } from '../../contracts/steps.ts';
import { runCommandChecks } from '../checks/commands.ts';
import { readRepoConfig } from '../checks/repo-config.ts';
import { type CheckRun, skipped } from '../checks/result.ts';
import { checkSyntax } from '../checks/syntax.ts';
import { SYNTAX_CHECK } from '../config/schema.ts';
import { redact } from '../config/secrets.ts';
import type { Mirror } from '../git/mirror.ts';
import { Snapshot } from '../git/snapshot.ts';
import { InputError } from '../system/faults.ts';
import { sha256 } from '../system/hash.ts';
import { restoreChange } from './changes.ts';
import { openBase, type Step, tell } from './step.ts';

export interface ChecksInput extends StepInput {
  change: string;
  only?: string[];
}

export async function runChecks(step: Step, input: ChecksInput): Promise<Verdict> {
  await tell(step, 'step', 'Running the checks');
  const { mirror, base } = await openBase(step, input);
  const change = await step.store.blobs.getJson<Change>(input.change);
  await restoreChange(step, mirror, change);

  const runs = [
    await checkSyntax(base, await Snapshot.of(mirror, change.tree), change.files),
    ...(await runRepositoryChecks(step, mirror, base, change, input.only)),
  ];
  await tell(step, 'note', `Checks: ${runs.map(({ name, status }) => `${name} ${status}`).join(', ')}`);
  return toVerdict(step, runs);
}

async function runRepositoryChecks(
  { settings }: Step,
  mirror: Mirror,
  base: Snapshot,
  change: Change,
  only: string[] | undefined,
): Promise<CheckRun[]> {
  try {
    const { setup, checks } = await readRepoConfig(settings, mirror.repo, base);
    const chosen = checks.filter(({ name }) => only?.includes(name) ?? true);
    const runs = await runCommandChecks(settings, mirror, change, { setup, checks: chosen });
    return checks.map(
      ({ name }) => runs.find((run) => run.name === name) ?? skipped(name, 'Not chosen for this run.'),
    );
  } catch (error) {
    if (error instanceof InputError) return [skipped('.hula.yml', error.message)];
    throw error;
  }
}

async function toVerdict({ store, settings }: Step, runs: CheckRun[]): Promise<Verdict> {
  const checks: Check[] = [];
  for (const { name, status, summary, output } of runs) {
    checks.push({
      name,
      status,
      summary,
      log: output ? await store.blobs.put(redact(output, settings)) : null,
    });
  }

  const failed = runs.filter(({ status }) => status === 'failed');
  // Times and line numbers differ between two runs that fail alike.
  const failures = failed.map(({ name, output }) => name + output.replace(/\d[\d.]*/g, '0'));
  return {
    report: await store.blobs.putJson(checks),
    syntaxErrors: runs.find(({ name }) => name === SYNTAX_CHECK)?.findings ?? 0,
    failed: failed.length,
    skipped: runs.filter(({ status }) => status === 'skipped').length,
    findings: failed.reduce((sum, { findings }) => sum + findings, 0),
    fingerprint: sha256(failures.join('\n')).slice(0, 12),
  };
}
