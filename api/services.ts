import type { Settings } from '../lib/config/settings.ts';
import type { Store } from '../lib/store/store.ts';
import type { Logger } from '../lib/system/log.ts';
import type { Auth } from './access/auth.ts';
import type { Workflows } from './workflows.ts';

export interface Services {
  auth: Auth;
  store: Store;
  workflows: Workflows;
  logger: Logger;
  /** Aborted when the API shuts down, which ends the requests that only wait. */
  stopping: AbortSignal;
  /** The settings at start-up. */
  settings: Settings;
  /** Today's settings. It throws a 503 while they are broken. */
  readSettings(): Settings;
  /** Today's settings, or the last valid ones, so that tasks stay readable while the file is broken. */
  latestSettings(): Settings;
}
