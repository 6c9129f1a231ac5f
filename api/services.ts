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
  /** Set off when the API shuts down, which ends the requests that only wait. */
  stopping: AbortSignal;
  /** The settings at start-up. */
  settings: Settings;
  /** Today's settings, for the defaults of a new task. */
  readSettings(): Settings;
  /** What is stored must stay readable while someone has broken the settings. */
  latestSettings(): Settings;
}
