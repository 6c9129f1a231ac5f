import { redact } from '../config/secrets.ts';
import type { Settings } from '../config/settings.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import { judgeBase } from './blame.ts';
import { withCauses } from './causes.ts';
import { runCommandChecks } from './commands.ts';
import { type CheckRun, listed } from './result.ts';
import { ResultsCache } from './results-cache.ts';

/** What the checks say of the base. Each runs once for all tasks on that commit. */
export async function checkBase(context: WorkspaceContext, checks: CheckSpec[]): Promise<CheckRun[]> {
  return (await runCommandChecks(context, context.base.treeish, checks)).runs;
}

/** What a check has said of the base, if it has run there. */
export function knownOfBase(context: WorkspaceContext, check: CheckSpec): CheckRun | undefined {
  return new ResultsCache(context, context.base).find(check);
}

/** A run on the base, fit to be shown. A check that a task would skip is skipped here, in the same words. */
export function shownOfBase(settings: Settings, check: CheckSpec, run: CheckRun): CheckRun {
  const clean = (text: string): string => redact(text, settings);
  const judged = judgeBase(check, run);
  const { status, summary } =
    judged.status === 'skipped' ? judged : { ...run, summary: withCauses(run.summary, run.causes) };
  return {
    ...run,
    status,
    summary: clean(summary),
    command: check.run,
    findings: listed(run, run.findings, clean, Number.POSITIVE_INFINITY),
    output: clean(run.output),
  };
}
