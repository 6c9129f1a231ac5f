import { shorten } from '../../../contracts/wording.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import type { WorkspaceContext } from '../context.ts';
import { parseFindings } from '../output/findings.ts';
import { Gateway, withEgress } from '../sandbox/network/gateway.ts';
import { accessForSetup } from '../sandbox/network/policy.ts';
import { gatewayVariables, usePackageMirrors } from '../sandbox/network/tool-settings.ts';
import { runCommand } from '../sandbox/run.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

export class SetupFailed extends Error {
  readonly output: string;

  constructor(message: string, output: string) {
    super(message);
    this.output = output;
  }
}

/** Runs the set-up commands, the only ones with access to the package registries. */
export async function runSetup(
  { settings, environment }: WorkspaceContext,
  sandbox: Sandbox,
  tree: Snapshot,
): Promise<void> {
  const gateway = new Gateway(sandbox, accessForSetup(settings));
  await withEgress(sandbox, gateway, async (egress) => {
    const env = {
      ...(await gatewayVariables(sandbox, egress, gateway.certificates)),
      ...(await usePackageMirrors(sandbox, egress)),
    };
    const timeout = settings.config.checks.setupTimeout;

    for (const { run, folder, isBuild } of environment.setup) {
      const { exitCode, ending, output } = await runCommand(sandbox, run, { timeout, folder, env, egress });
      if (exitCode === 0) continue;
      if (isBuild && exitCode !== null && parseFindings(output, tree.entries, folder).errors.length > 0)
        continue;
      throw new SetupFailed(
        `Set-up failed: \`${shorten(run, 80)}\` ${ending}.${explain(gateway.failures)}`,
        output,
      );
    }
  });
}

export function explain(failures: Map<string, string>): string {
  const listed = [...failures].slice(0, 5).map(([host, reason]) => `${host} (${reason})`);
  if (listed.length === 0) return '';
  const isRefusal = listed.some((entry) => entry.includes('not an allowed host'));
  return ` It did not reach ${listed.join(', ')}.${isRefusal ? ' The operator can allow a host in hula.yml.' : ''}`;
}
