import type { WorkspaceContext } from '../environment/context.ts';
import type { CheckSpec } from '../environment/detect/project.ts';
import { runCommandChecks } from './commands.ts';
import type { CheckRun } from './result.ts';
import { ResultsCache } from './results-cache.ts';

/** What the checks say of the base. Each runs once for all tasks on that commit. */
export async function checkBase(context: WorkspaceContext, checks: CheckSpec[]): Promise<CheckRun[]> {
  return (await runCommandChecks(context, context.base.treeish, checks)).runs;
}

/** What a check has said of the base, if it has run there. */
export function knownOfBase(context: WorkspaceContext, check: CheckSpec): CheckRun | undefined {
  return new ResultsCache(context, context.base).find(check);
}
