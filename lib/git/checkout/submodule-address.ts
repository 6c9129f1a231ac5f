import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { isLocalRepo, repoAddress } from '../../../contracts/fields.ts';
import { findHosting } from '../../config/connections.ts';
import { isAllowedRepo, localPathOf, toUrl } from '../../config/repositories.ts';
import type { Settings } from '../../config/settings.ts';
import { InputError } from '../../system/errors.ts';
import { gitText, unlessRefused } from '../run.ts';

/** Where to fetch a submodule from, given its `url` in the `.gitmodules` of `parent`. Throws `InputError` if it may not be fetched. */
export async function submoduleAddress(settings: Settings, parent: string, url: string): Promise<string> {
  const absolute = /^\.\.?\//.test(url) ? resolveAgainst(await originOf(parent), url) : url;
  // A login in the address is never used or shown. The worker has its own.
  const parsed = repoAddress.safeParse(absolute.replace(/^(https?:\/\/)[^/]*@/i, '$1'));
  if (!parsed.success) throw new InputError(`Its address ${parsed.error.issues[0]?.message}.`);
  if (isLocalRepo(parsed.data) && !isLocalRepo(parent))
    throw new InputError('Its address is a local path, which a remote repository may not name.');

  const address = overParentProtocol(settings, parent, parsed.data);
  if (!isAllowedRepo(settings, address))
    throw new InputError(`${address} is not among the operator's policy.repositories.`);
  return address;
}

/** As in git, the relative addresses of a working copy start from where it was cloned. */
async function originOf(repo: string): Promise<string> {
  const path = localPathOf(repo)?.replace(/\/\.git$/, '');
  if (!path) return repo;
  const config = join(path, '.git/config');
  const origin =
    existsSync(config) &&
    (await unlessRefused(
      gitText(['config', '--file', config, '--get', 'remote.origin.url'], { cwd: tmpdir() }),
    ));
  return origin || path;
}

/** Only the path changes, however many `..` there are. */
function resolveAgainst(parent: string, relative: string): string {
  const [, server = '', path = ''] = /^(\w+:\/\/[^/]*|[^/]+:|)(.*)$/s.exec(parent) ?? [];
  return server + posix.join(path, relative).replace(/\/$/, '');
}

/** A worker that reaches a server with a token seldom has an SSH key for it too. */
function overParentProtocol(settings: Settings, parent: string, address: string): string {
  if (!/^https?:/i.test(parent) || isLocalRepo(address)) return address;
  const [parentUrl, url] = [new URL(parent), toUrl(address)];
  if (url.protocol !== 'ssh:' || url.hostname.toLowerCase() !== parentUrl.hostname) return address;

  // The web server may have a sub-path, which SSH addresses lack.
  const project = findHosting(settings, parent)?.project;
  const root = project
    ? parentUrl.href.slice(0, parentUrl.href.lastIndexOf(project))
    : `${parentUrl.origin}/`;
  return root + url.pathname.slice(1);
}
