import { describeResult, shorten } from '../../contracts/wording.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import { readRepoConfig } from '../environment/environment.ts';
import type { TrialRun } from './trial.ts';

const LONGEST_PROBLEM = 2_000;
const NO_SUCH_PACKAGE = 'conda-forge has no such package';

/** Why a repository's tests do not run, where a recipe could change that. */
export interface Diagnosis {
  problem: string;
  /** The test checks that give no result on the base. */
  runs: TrialRun[];
}

/** A recipe can give the worker neither a sandbox nor micromamba, and makes no slow suite quick. */
export function isFixable({ isTest, status, obstacle, causes = [], wasStopped }: TrialRun): boolean {
  if (!isTest || status !== 'skipped' || obstacle === 'sandbox') return false;
  if (causes.length === 0) return !wasStopped;
  return causes.some(({ kind, text }) => kind !== 'workspace' || text.includes(NO_SUCH_PACKAGE));
}

/** `runs` are what the environment's checks gave on the base. */
export async function diagnose(
  { settings, mirror, base, environment }: WorkspaceContext,
  runs: TrialRun[],
): Promise<Diagnosis | undefined> {
  if (!environment.checks.some(({ isTest }) => isTest)) {
    const { checks } = await readRepoConfig(settings, mirror.repo, base);
    return checks ? undefined : { problem: 'No command that runs the tests was found.', runs: [] };
  }
  const skipped = runs.filter(isFixable);
  const lines = skipped.map((run) => `The check "${run.name}" is skipped. ${describeResult(run)}`);
  return skipped.length > 0
    ? { problem: shorten(lines.join('\n'), LONGEST_PROBLEM), runs: skipped }
    : undefined;
}
