import { type Connection, findConnection } from '../config/repositories.ts';
import type { Settings } from '../config/settings.ts';
import type { Forge } from './forge.ts';
import { giteaForge } from './gitea/forge.ts';
import { githubForge } from './github/forge.ts';

const FORGES: Record<Connection['type'], (connection: Connection, signal?: AbortSignal) => Forge> = {
  github: githubForge,
  gitea: giteaForge,
};

/** Nothing for a local path, or a host with no connection. */
export function findForge(settings: Settings, repo: string, signal?: AbortSignal): Forge | undefined {
  const connection = findConnection(settings, repo);
  return connection && FORGES[connection.type](connection, signal);
}
