import type { Change } from '../../contracts/content.ts';
import { toMilliseconds } from '../../contracts/fields.ts';
import { shorten } from '../../contracts/wording.ts';
import { sandboxModeFor } from '../config/repositories.ts';
import type { RepoConfig } from '../config/schema.ts';
import type { Settings } from '../config/settings.ts';
import { checkOut } from '../git/checkout.ts';
import type { Mirror } from '../git/mirror.ts';
import { findSandboxProblem } from '../sandbox/probe.ts';
import { type CommandResult, checkoutIn, runCommand } from '../sandbox/run.ts';
import { withScratchFolder } from '../sandbox/scratch.ts';
import { type CheckRun, skipped } from './result.ts';

const COMMAND_NOT_FOUND = 127;
const FINDING = /\b(errors?|fail(ed|ures?)?|not ok)\b|\wError\b|[✖✗×]|^\S+:\d+(:\d+)?:/i;

/** Runs the repository's set-up and checks on a throw-away checkout of the change. */
export async function runCommandChecks(
  settings: Settings,
  mirror: Mirror,
  change: Change,
  { setup, checks }: RepoConfig,
): Promise<CheckRun[]> {
  if (checks.length === 0) return [];
  const skipAll = (summary: string, output = ''): CheckRun[] =>
    checks.map(({ name }) => skipped(name, summary, output));

  const mode = sandboxModeFor(settings, mirror.repo);
  const problem = mode === 'none' ? undefined : await findSandboxProblem(settings);
  if (problem) return skipAll(`No sandbox works here: ${problem.reason}. ${problem.fix}`);

  return withScratchFolder(settings.home, async (folder) => {
    const workspace = { settings, mode, folder, signal: mirror.signal };
    const defaultTimeout = settings.config.checks.timeout;
    await checkOut(mirror, change, checkoutIn(workspace));

    for (const command of setup) {
      const result = await runCommand(workspace, command, toMilliseconds(defaultTimeout));
      if (result.exitCode === 0) continue;
      const hint = mode === 'none' ? '' : ' Mind that the sandbox has no network.';
      return skipAll(
        `Set-up failed: \`${shorten(command, 80)}\` ${ending(result, defaultTimeout)}.${hint}`,
        result.output,
      );
    }

    const runs: CheckRun[] = [];
    for (const { name, run, timeout = defaultTimeout } of checks) {
      runs.push(judge(name, await runCommand(workspace, run, toMilliseconds(timeout)), timeout));
    }
    return runs;
  });
}

function ending({ exitCode, stoppedFor }: CommandResult, timeout: string): string {
  if (stoppedFor === 'time') return `was stopped after ${timeout}`;
  if (stoppedFor === 'output') return 'was stopped for printing more than 64 MiB';
  return exitCode === null ? 'was killed' : `ended with code ${exitCode}`;
}

function judge(name: string, result: CommandResult, timeout: string): CheckRun {
  const { exitCode, stoppedFor, output } = result;
  const summary = `It ${ending(result, timeout)}.`;
  if (exitCode === 0 && !stoppedFor) return { name, status: 'passed', summary: '', output, findings: 0 };
  if (exitCode === COMMAND_NOT_FOUND) {
    return skipped(
      name,
      `A program is missing: ${shorten(output.trim().split('\n').at(-1) ?? '', 200)}`,
      output,
    );
  }

  const findings = Math.max(1, findingsIn(output).length);
  return { name, status: 'failed', summary, output, findings, wasStopped: stoppedFor !== undefined };
}

export function findingsIn(output: string): string[] {
  return output.split('\n').filter((line) => FINDING.test(line.slice(0, 500)));
}
