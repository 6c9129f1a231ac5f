import type { Change } from '../../contracts/content.ts';
import type { Criterion } from '../../contracts/evidence.ts';
import { describeResult } from '../../contracts/wording.ts';
import { withChecker } from '../checks/commands.ts';
import { classifyFailure } from '../checks/failure-kind.ts';
import { asTestCheck, baseWithTests } from '../checks/reproduction.ts';
import type { CheckRun } from '../checks/result.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import { shellWord } from '../system/shell.ts';

const MOST_COMMANDS = 10;

export type Claim = Omit<Criterion, 'output'>;
export type Verified = Claim & { log?: string };

const EDITS_FILES = 'HULA: the command changed tracked files, so it did not try the change as it is.';

/** Any part that fails, fails the whole, so that neither `| tail` nor `; echo done` can hide a failure. */
function strictly(command: string): string {
  const word = shellWord(command);
  return `state() { git diff HEAD 2>/dev/null | cksum; }; before=$(state)
if command -v bash >/dev/null; then bash -eo pipefail -c ${word}; else sh -ec ${word}; fi; code=$?
[ "$(state)" = "$before" ] || { git checkout -q HEAD -- .; echo; echo ${shellWord(EDITS_FILES)}; exit 1; }
exit $code`;
}

function runEach(
  context: WorkspaceContext,
  tree: string,
  commands: string[],
): Promise<Map<string, CheckRun>> {
  return withChecker(context, { tree }, async (checker) => {
    const runs = new Map<string, CheckRun>();
    for (const command of commands) {
      const check = asTestCheck(context, command);
      const isRepositorys = context.environment.checks.includes(check);
      runs.set(command, await checker.run(isRepositorys ? check : { ...check, run: strictly(command) }));
    }
    return runs;
  });
}

function compareWithBase(before: CheckRun | undefined, after: CheckRun): Partial<Claim> {
  if (before?.status === 'passed') return { passesOnBase: true };
  const isJudged = before && !before.obstacle && !before.output.includes(EDITS_FILES);
  return { passesOnBase: false, baseFailure: isJudged ? classifyFailure(before, after).kind : 'unknown' };
}

/**
 * A criterion stays `shown` only if its command passes when HULA runs it on a clean copy of the change.
 * It is run without the change too, since a command that passes anyway says nothing of the change.
 */
export async function verifyCriteria(
  openContext: () => Promise<WorkspaceContext>,
  change: Change,
  claims: Claim[],
): Promise<Verified[]> {
  const offered = claims.flatMap(({ status, command }) => (status === 'shown' && command) || []);
  const commands = [...new Set(offered)].slice(0, MOST_COMMANDS);
  const context = commands.length > 0 ? await openContext() : undefined;
  const after = context && (await runEach(context, change.tree, commands));
  const passing = commands.filter((command) => after?.get(command)?.status === 'passed');
  const before =
    context && passing.length > 0
      ? await runEach(context, (await baseWithTests(context, change)) ?? context.base.treeish, passing)
      : undefined;

  return claims.map(({ command, ...claim }): Verified => {
    if (claim.status !== 'shown') return claim;
    const run = command ? after?.get(command) : undefined;
    if (command && run?.status === 'passed')
      return { ...claim, command, log: run.output, ...compareWithBase(before?.get(command), run) };

    const note = `The reviewing model says that it holds, but ${whyNotShown(command, run)}`.trim();
    const hasFailed = (run?.status === 'failed' && !run.output.includes(EDITS_FILES)) || undefined;
    return { ...claim, status: 'not-verified', note, hasFailed, ...(run && { command, log: run.output }) };
  });
}

function whyNotShown(command: string | undefined, run: CheckRun | undefined): string {
  if (!command) return 'it named no command that shows it.';
  if (!run) return `HULA runs only ${MOST_COMMANDS} commands of a review again.`;
  if (run.output.includes(EDITS_FILES)) return 'its command changes the files that it is to try.';
  return `its command ${run.status === 'failed' ? 'failed' : 'could not run'} when HULA tried it. ${describeResult(run)}`;
}
