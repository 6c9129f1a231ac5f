import type { Variables } from '../../system/variables.ts';
import { inBubblewrap } from './bubblewrap.ts';
import { inContainer } from './container.ts';
import type { Egress, Sandbox } from './sandbox.ts';
import { inSandboxRuntime } from './sandbox-runtime.ts';
import { findToolchains } from './toolchains.ts';

/** How a back end starts a sandbox. */
export interface Launch {
  command: string[];
  /** Of that command, outside the sandbox. */
  env: Variables;
  /** For the commands inside. */
  variables?: Record<string, string>;
  /** Shell commands that run once, inside. */
  prelude?: string;
  /** Where the kernel enforces the limits: shell commands that set `limit` to `memory` or `processes` once one was hit. */
  findLimit?: string;
  /** Ends what outlives the command. A sandbox that has this is first asked to end by itself. */
  remove?(): Promise<void>;
}

export async function launchIn(sandbox: Sandbox, command: string[], egress?: Egress): Promise<Launch> {
  const { mode, settings } = sandbox;
  if (mode === 'container') return inContainer(sandbox, command, egress);

  const toolchains = findToolchains(settings);
  const readable = [...toolchains.paths, ...settings.config.checks.readablePaths];
  const shared = { env: { PATH: settings.inherited.PATH }, variables: toolchains.env };
  if (mode === 'bubblewrap')
    return { ...shared, ...(await inBubblewrap(sandbox, command, readable, egress)) };
  return {
    ...shared,
    command: mode === 'none' ? command : await inSandboxRuntime(sandbox, command, readable, egress),
  };
}
