import { sandboxModeFor } from '../config/repositories.ts';
import type { Settings } from '../config/settings.ts';
import type { Mirror } from '../git/mirror.ts';
import type { Snapshot } from '../git/snapshot.ts';
import type { Toolkit } from './environment.ts';
import { standInTokens } from './sandbox/network/tool-settings.ts';
import type { Sandbox } from './sandbox/sandbox.ts';

/** All that it takes to run commands on a repository. */
export interface Worksite {
  settings: Settings;
  mirror: Mirror;
  /** Of the base commit. */
  base: Snapshot;
  toolkit: Toolkit;
  /** Who may share a set-up that was made from unreviewed code: one task. */
  owner: string;
  /** Told when something slow begins. */
  announce?(text: string): Promise<void> | void;
}

/** A set-up may compile the code, so one that is shared could show a later commit's, or test it in this one's place. */
export function withOwnSetup(site: Worksite): Worksite {
  const { toolkit, base } = site;
  return { ...site, toolkit: { ...toolkit, env: { ...toolkit.env, HULA_BASE_COMMIT: base.treeish } } };
}

export function sandboxIn({ settings, mirror, toolkit }: Worksite, folder: string): Sandbox {
  const env = { ...standInTokens(settings), ...toolkit.env };
  return { settings, mode: sandboxModeFor(settings, mirror.repo), folder, env, signal: mirror.signal };
}
