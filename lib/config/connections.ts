import { isLocalRepo } from '../../contracts/fields.ts';
import { type TaskDefaults, taskDefaultsSchema } from '../../contracts/task.ts';
import { findRepoEntry, repoIdentity, toUrl, withoutGitSuffix } from './repositories.ts';
import { type Connection, FORGE_TYPES, PUBLIC_GITHUB, TRACKER_TYPES } from './schema.ts';
import type { Settings } from './settings.ts';

export type ForgeType = (typeof FORGE_TYPES)[number];
export type TrackerType = (typeof TRACKER_TYPES)[number];

export interface Hosting {
  connection: Connection & { type: ForgeType };
  /** The repository's path on the forge, such as `owner/name`. */
  project: string;
}

export function isForge(connection: Connection): connection is Connection & { type: ForgeType } {
  return FORGE_TYPES.some((type) => type === connection.type);
}

export function isTracker(connection: Connection): connection is Connection & { type: TrackerType } {
  return TRACKER_TYPES.some((type) => type === connection.type);
}

export function listConnections({ config, variables }: Settings): Connection[] {
  const isImplied =
    variables.GITHUB_TOKEN && !config.connections.some(({ url }) => url === PUBLIC_GITHUB.url);
  if (!isImplied) return config.connections;
  const isNameTaken = config.connections.some(({ name }) => name === PUBLIC_GITHUB.name);
  return [...config.connections, isNameTaken ? { ...PUBLIC_GITHUB, name: 'github-com' } : PUBLIC_GITHUB];
}

export function connectionNamed(settings: Settings, name: string): Connection | undefined {
  return listConnections(settings).find((connection) => connection.name === name);
}

/** The connected forge that hosts a repository. */
export function findHosting(settings: Settings, repo: string): Hosting | undefined {
  if (isLocalRepo(repo)) return undefined;
  for (const connection of listConnections(settings).filter(isForge)) {
    const project = projectOn(new URL(`${connection.url}/`), toUrl(repo));
    if (project)
      return {
        connection,
        project: connection.type === 'bitbucket-dc' ? project.replace(/^scm\//, '') : project,
      };
  }
  return undefined;
}

function projectOn(forge: URL, repo: URL): string | undefined {
  // SSH URLs have a different port, and lack the web server's sub-path.
  const isSsh = repo.protocol === 'ssh:';
  const isOnForge = isSsh ? repo.hostname.toLowerCase() === forge.hostname : repo.href.startsWith(forge.href);
  return isOnForge ? withoutGitSuffix(repo.pathname.slice(isSsh ? 1 : forge.pathname.length)) : undefined;
}

export function isSameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/** A repository with its project's defaults. Those that the project does not set are no keys of it. */
export interface Destination extends TaskDefaults {
  repo: string;
  base: string | undefined;
}

/** The repositories that an issue maps to. Component entries take precedence over project-wide ones. */
export function destinationsOf(connection: Connection, project: string, components: string[]): Destination[] {
  const entries = connection.projects.filter((entry) => isSameName(entry.project, project));
  const byComponent = entries.filter(
    ({ component }) => component && components.some((name) => isSameName(name, component)),
  );
  const chosen = byComponent.length > 0 ? byComponent : entries.filter(({ component }) => !component);
  const destinations = chosen.map((entry) => ({
    repo: entry.repo ?? `${connection.url}/${project}.git`,
    base: entry.base,
    ...firstDefaults(entry),
  }));
  return [...new Map(destinations.map((destination) => [destination.repo, destination])).values()];
}

/** For each default, the first of these that sets it. */
export function firstDefaults(...sources: (TaskDefaults | undefined)[]): TaskDefaults {
  const entries = taskDefaultsSchema
    .keyof()
    .options.map((key) => [key, sources.find((source) => source?.[key] !== undefined)?.[key]]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** What a task on a repository gets, wherever its issue is from: the defaults of its project on the forge, and then of its entry in `repositories`. */
export function defaultsOfRepo(settings: Settings, repo: string): TaskDefaults {
  const hosting = findHosting(settings, repo);
  const destinations = hosting ? destinationsOf(hosting.connection, hosting.project, []) : [];
  const own = hosting && [repo, `${hosting.connection.url}/${hosting.project}.git`].map(repoIdentity);
  const project = destinations.find((destination) => own?.includes(repoIdentity(destination.repo)));
  return firstDefaults(project, findRepoEntry(settings, repo));
}
