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
import type { Service } from './service.ts';
import type { Tracker } from './tracker.ts';

const FORGES: Record<ForgeType, (service: Service) => Forge> = {
  github: githubForge,
  gitea: giteaForge,
  gitlab: gitlabForge,
  bitbucket: bitbucketForge,
  'bitbucket-dc': bitbucketDataCenterForge,
};

const TRACKERS: Record<TrackerType, (service: Service) => Tracker> = {
  github: githubTracker,
  gitea: giteaTracker,
  gitlab: gitlabTracker,
  jira: jiraTracker,
  'jira-dc': jiraTracker,
};

export function openForge(service: Service & { connection: { type: ForgeType } }): Forge {
  return FORGES[service.connection.type](service);
}

/** Undefined for a local path, or a host with no connection. */
export function findForge(settings: Settings, repo: string, signal?: AbortSignal): Forge | undefined {
  const hosting = findHosting(settings, repo);
  return hosting && openForge({ ...hosting, settings, signal });
}

/** Undefined for a service with no issue tracker. */
export function findTracker(
  settings: Settings,
  connection: Connection,
  signal?: AbortSignal,
): Tracker | undefined {
  return isTracker(connection)
    ? TRACKERS[connection.type]({ settings, connection, project: '', signal })
    : undefined;
}
