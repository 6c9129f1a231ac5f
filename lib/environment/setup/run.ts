import { shorten } from '../../../contracts/wording.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { clip } from '../../system/clip.ts';
import type { WorkspaceContext } from '../context.ts';
import type { SetupCommand } from '../detect/project.ts';
import { parseFindings } from '../output/findings.ts';
import { Gateway, withEgress } from '../sandbox/network/gateway.ts';
import { accessForSetup } from '../sandbox/network/policy.ts';
import { gatewayVariables, mirrorVariables, writeMirrorSettings } from '../sandbox/network/tool-settings.ts';
import { runCommand } from '../sandbox/run.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { withCutoff } from './dated.ts';

const LONGEST_OUTPUT = 128 * 1024;

export class SetupFailed extends Error {
  readonly output: string;

  constructor(message: string, output: string) {
    super(message);
    this.output = output;
  }
}

export function runSetup(
  { environment }: WorkspaceContext,
  sandbox: Sandbox,
  tree: Snapshot,
): Promise<Map<string, SetupFailed>> {
  return runWithNetwork(sandbox, environment.setup, tree, {
    isNewHome: true,
    cutoff: environment.releaseCutoff,
  });
}

/**
 * Runs commands with access to the package registries. Returns the projects that failed, and throws if
 * a command fails that belongs to none.
 */
export function runWithNetwork(
  sandbox: Sandbox,
  commands: SetupCommand[],
  tree: Snapshot,
  {
    isNewHome,
    cutoff,
    onOutput,
  }: { isNewHome?: boolean; cutoff?: string; onOutput?(output: string): void } = {},
): Promise<Map<string, SetupFailed>> {
  const { settings } = sandbox;
  const gateway = new Gateway(sandbox, accessForSetup(settings));
  return withEgress(sandbox, gateway, async (egress) => {
    if (isNewHome) await writeMirrorSettings(sandbox, egress);
    const shared = {
      ...(await gatewayVariables(sandbox, egress, gateway.certificates)),
      ...mirrorVariables(settings),
    };
    const timeout = settings.config.checks.setupTimeout;
    const failures = new Map<string, SetupFailed>();

    for (const { run, folder, project, isBuild, env } of commands) {
      if (project !== undefined && failures.has(project)) continue;
      gateway.failures.clear();
      const { exitCode, ending, output } = await runCommand(sandbox, withCutoff(run, cutoff), {
        timeout,
        folder,
        egress,
        env: { ...env, ...shared },
      });
      onOutput?.(output);
      if (exitCode === 0) continue;
      if (isBuild && exitCode !== null && parseFindings(output, tree.entries, folder).errors.length > 0)
        continue;

      const failure = new SetupFailed(
        `Set-up failed: \`${shorten(run, 80)}\` ${ending}.${explain(gateway.failures)}`,
        clip(output, LONGEST_OUTPUT, 0.15),
      );
      if (project === undefined) throw failure;
      failures.set(project, failure);
    }
    return failures;
  });
}

export function explain(failures: Map<string, string>): string {
  const listed = [...failures].slice(0, 5).map(([host, reason]) => `${host} (${reason})`);
  if (listed.length === 0) return '';
  const isRefusal = listed.some((entry) => entry.includes('not an allowed host'));
  return ` It did not reach ${listed.join(', ')}.${isRefusal ? ' The operator can allow a host in hula.yml.' : ''}`;
}
