import { type ForgeType, findHosting, isTracker, type TrackerType } from '../config/connections.ts';
import type { Connection } from '../config/schema.ts';
import type { Settings } from '../config/settings.ts';
import { bitbucketForge } from './bitbucket/cloud.ts';
import { bitbucketDataCenterForge } from './bitbucket/data-center.ts';
import type { Forge } from './forge.ts';
import { giteaForge } from './gitea/forge.ts';
import { giteaTracker } from './gitea/tracker.ts';
import { githubForge } from './github/forge.ts';
import { githubTracker } from './github/tracker.ts';
import { gitlabForge } from './gitlab/forge.ts';
import { gitlabTracker } from './gitlab/tracker.ts';
import { jiraTracker } from './jira/tracker.ts';
import type { Link } from './service.ts';
import type { Tracker } from './tracker.ts';

const FORGES: Record<ForgeType, (link: Link) => Forge> = {
  github: githubForge,
  gitea: giteaForge,
  gitlab: gitlabForge,
  bitbucket: bitbucketForge,
  'bitbucket-dc': bitbucketDataCenterForge,
};

const TRACKERS: Record<TrackerType, (link: Link) => Tracker> = {
  github: githubTracker,
  gitea: giteaTracker,
  gitlab: gitlabTracker,
  jira: jiraTracker,
  'jira-dc': jiraTracker,
};

export function openForge(link: Link & { connection: { type: ForgeType } }): Forge {
  return FORGES[link.connection.type](link);
}

/** Nothing for a local path, or a host with no connection. */
export function findForge(settings: Settings, repo: string, signal?: AbortSignal): Forge | undefined {
  const hosting = findHosting(settings, repo);
  return hosting && openForge({ ...hosting, settings, signal });
}

/** Nothing for a service that keeps no issues. */
export function findTracker(
  settings: Settings,
  connection: Connection,
  signal?: AbortSignal,
): Tracker | undefined {
  return isTracker(connection)
    ? TRACKERS[connection.type]({ settings, connection, project: '', signal })
    : undefined;
}
