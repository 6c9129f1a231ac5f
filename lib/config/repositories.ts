import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import picomatch from 'picomatch';
import { isLocalRepo, repoAddress } from '../../contracts/fields.ts';
import { InputError } from '../system/errors.ts';
import { realPathsOf } from './repository-links.ts';
import type { Config, SandboxMode } from './schema.ts';
import type { Settings } from './settings.ts';

export function localPathOf(repo: string): string | undefined {
  if (!isLocalRepo(repo)) return undefined;
  return resolve(repo.startsWith('file:') ? fileURLToPath(repo) : repo);
}

export function toUrl(repo: string): URL {
  return new URL(repo.includes('://') ? repo : `ssh://${repo.replace(/:\/?/, '/')}`);
}

export function withoutGitSuffix(path: string): string {
  return path.replace(/\/+$/, '').replace(/\/?\.git$/, '');
}

/** The same for the spellings of one repository: by https or ssh, with or without `.git`. */
export function repoIdentity(repo: string): string {
  const path = localPathOf(repo);
  if (path) return path.replace(/\/\.git$/, '');
  const url = toUrl(repo);
  return `${url.host.toLowerCase()}${withoutGitSuffix(url.pathname)}`;
}

/** For a filter, which may name a repository by any of its addresses, or by its identity. */
export function asRepoIdentity(text: string): string {
  return repoAddress.safeParse(text).success && !/^[^/@]+:\d+\//.test(text) ? repoIdentity(text) : text;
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

export function isAllowedRepo({ config }: Settings, repo: string): boolean {
  return matchesRepo(config.policy.repositories, repo);
}

/**
 * Patterns are addresses with `*` or `**` in them, and the scheme may be left out. Null matches any repository.
 * A local path counts as everywhere it leads.
 */
export function matchesRepo(written: string[] | null, repo: string): boolean {
  const patterns = written?.map((pattern) =>
    isLocalRepo(pattern) || /:\/\/|@/.test(pattern) ? repoIdentity(pattern) : withoutGitSuffix(pattern),
  );
  if (!patterns) return true;

  const path = localPathOf(repo);
  const isListed = (address: string): boolean =>
    patterns.some(
      (pattern) =>
        pattern.startsWith('/') === !!path &&
        picomatch.isMatch(repoIdentity(address), pattern, { dot: true }),
    );
  return (path ? realPathsOf(path) : [repo])?.every(isListed) ?? false;
}

export function requireAllowedRepo(settings: Settings, repo: string): void {
  if (isAllowedRepo(settings, repo)) return;
  throw new InputError(`repo: ${repo} is not among the operator's policy.repositories`, 'repo-not-allowed');
}
