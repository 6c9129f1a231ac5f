import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isLocalRepo } from '../../contracts/fields.ts';
import { Blocker } from '../system/faults.ts';
import type { Config, ConnectionConfig, SandboxMode } from './schema.ts';
import type { Settings } from './settings.ts';

export interface Connection extends ConnectionConfig {
  token: string;
  /** The repository's place on the forge, such as `owner/name`. */
  project: string;
}

const PUBLIC_GITHUB: ConnectionConfig = {
  type: 'github',
  url: 'https://github.com',
  tokenEnv: 'GITHUB_TOKEN',
};

export function localPathOf(repo: string): string | undefined {
  if (!isLocalRepo(repo)) return undefined;
  return resolve(repo.startsWith('file:') ? fileURLToPath(repo) : repo);
}

function toUrl(repo: string): URL {
  return new URL(repo.includes('://') ? repo : `ssh://${repo.replace(/:\/?/, '/')}`);
}

function withoutGitSuffix(path: string): string {
  return path.replace(/\/+$/, '').replace(/\/?\.git$/, '');
}

/** The same for the spellings of one repository: by https or ssh, with or without `.git`. */
export function repoIdentity(repo: string): string {
  const path = localPathOf(repo);
  if (path) return path.replace(/\/\.git$/, '');
  const url = toUrl(repo);
  return `${url.host.toLowerCase()}${withoutGitSuffix(url.pathname)}`;
}

export function listConnections({ config, variables }: Settings): ConnectionConfig[] {
  const isImplied =
    variables.GITHUB_TOKEN && !config.connections.some(({ url }) => url === PUBLIC_GITHUB.url);
  return isImplied ? [...config.connections, PUBLIC_GITHUB] : config.connections;
}

/** The connection that a repository lies on, whether or not it has its token. */
export function matchConnection(settings: Settings, repo: string): Omit<Connection, 'token'> | undefined {
  if (isLocalRepo(repo)) return undefined;
  for (const connection of listConnections(settings)) {
    const project = projectOn(new URL(`${connection.url}/`), toUrl(repo));
    if (project) return { ...connection, project };
  }
  return undefined;
}

export function findConnection(settings: Settings, repo: string): Connection | undefined {
  const connection = matchConnection(settings, repo);
  if (!connection) return undefined;

  const token = settings.variables[connection.tokenEnv];
  if (token) return { ...connection, token };
  const reason = `The connection to ${connection.url} has no token.`;
  throw new Blocker('forge-auth', reason, `Set ${connection.tokenEnv} in .env.`);
}

function projectOn(forge: URL, repo: URL): string | undefined {
  // SSH has its own port, and knows nothing of the web server's sub-path.
  const isSsh = repo.protocol === 'ssh:';
  const isOnForge = isSsh ? repo.hostname.toLowerCase() === forge.hostname : repo.href.startsWith(forge.href);
  return isOnForge ? withoutGitSuffix(repo.pathname.slice(isSsh ? 1 : forge.pathname.length)) : undefined;
}

export function findRepoEntry(
  { config }: Settings,
  repo: string,
): Config['repositories'][number] | undefined {
  return config.repositories.find((entry) => repoIdentity(entry.repo) === repoIdentity(repo));
}

export function sandboxModeFor(settings: Settings, repo?: string): SandboxMode {
  const entry = repo === undefined ? undefined : findRepoEntry(settings, repo);
  return entry?.sandbox ?? settings.env.HULA_SANDBOX ?? settings.config.sandbox;
}
