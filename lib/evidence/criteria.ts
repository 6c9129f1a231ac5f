import type { Change } from '../../contracts/content.ts';
import type { Criterion } from '../../contracts/evidence.ts';
import { describeResult } from '../../contracts/wording.ts';
import { withChecker } from '../checks/commands.ts';
import { asTestCheck, baseWithTests } from '../checks/reproduction.ts';
import type { CheckRun } from '../checks/result.ts';
import type { WorkspaceContext } from '../environment/context.ts';

const MOST_COMMANDS = 10;

export type Claim = Omit<Criterion, 'output'>;
export type Verified = Claim & { log?: string };

function runEach(
  context: WorkspaceContext,
  tree: string,
  commands: string[],
): Promise<Map<string, CheckRun>> {
  return withChecker(context, { tree }, async (checker) => {
    const runs = new Map<string, CheckRun>();
    for (const command of commands) runs.set(command, await checker.run(asTestCheck(context, command)));
    return runs;
  });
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
      return { ...claim, command, log: run.output, passesOnBase: before?.get(command)?.status === 'passed' };

    const cause = run
      ? `its command ${run.status === 'failed' ? 'failed' : 'could not run'} when HULA tried it. ${describeResult(run)}`
      : command
        ? `HULA runs only ${MOST_COMMANDS} commands of a review again.`
        : 'it named no command that shows it.';
    const note = `The reviewing model says that it holds, but ${cause}`.trim();
    return { ...claim, status: 'not-verified', note, ...(run && { command, log: run.output }) };
  });
}
