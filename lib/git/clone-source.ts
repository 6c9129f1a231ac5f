import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { repoAddress } from '../../contracts/fields.ts';
import { oneLine, shorten, shortHash } from '../../contracts/wording.ts';
import { repoIdentity } from '../config/repositories.ts';
import { InputError } from '../system/errors.ts';
import type { Clone } from './clone.ts';
import { GitFailure } from './run.ts';

/** Only objects arrive. No branch, tag or remote-tracking ref of the person's moves. */
const FETCH_FLAGS = [
  '--quiet',
  '--refmap=',
  '--no-tags',
  '--no-prune',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
];

function identityOf(address: string, folder: string): string {
  const path = resolve(folder, address);
  const valid = existsSync(path)
    ? realpathSync(path)
    : repoAddress.safeParse(address.replace(/^(https?:\/\/)[^/]*@/, '$1')).data;
  return valid ? repoIdentity(valid) : address;
}

/** A task's repository, as a person's clone reaches it: by its own remotes, and never by an address that the server gives. */
export class CloneSource {
  private lastFailure = '';

  private constructor(
    private readonly clone: Clone,
    private readonly repo: string,
    private readonly remotes: string[],
    private readonly isCertain: boolean,
  ) {}

  /** If no remote has the repository's address, all are tried: one may be a mirror, a fork or an SSH alias. */
  static async find(clone: Clone, repo: string): Promise<CloneSource> {
    const isRepo = (address: string): boolean =>
      identityOf(address, clone.root) === identityOf(repo, clone.root);
    if (isRepo(await clone.text(['rev-parse', '--git-common-dir'])))
      return new CloneSource(clone, repo, ['.'], true);

    const all = (await clone.text(['remote'])).split('\n').filter(Boolean);
    for (const remote of all)
      if (isRepo((await clone.ask(['remote', 'get-url', '--', remote])) ?? ''))
        return new CloneSource(clone, repo, [remote], true);
    return new CloneSource(clone, repo, all, false);
  }

  /** The commit at the head of a branch, fetched. With no answer from the remote, the last that the clone saw. */
  async headOf(branch: string): Promise<string | undefined> {
    const ref = `refs/heads/${branch}`;
    let newest: string | undefined;
    for (const remote of this.remotes) {
      const listing = await this.talk(['ls-remote', '--', remote, ref]);
      const head =
        listing === undefined
          ? await this.clone.commitOf(`refs/remotes/${remote}/${branch}`)
          : listing
              .split('\n')
              .find((row) => row.endsWith(`\t${ref}`))
              ?.split('\t')[0];
      if (!head || !(await this.fetchUntilFound(head, remote, [ref]))) continue;
      // A fork's copy is often behind.
      if (!newest || (await this.clone.contains(head, newest))) newest = head;
    }
    return newest;
  }

  /** The branch comes first, since some servers refuse a bare hash. */
  async obtain(commit: string, branch: string | null): Promise<boolean> {
    const wanted = branch ? [`refs/heads/${branch}`, commit] : [commit];
    for (const remote of this.remotes) if (await this.fetchUntilFound(commit, remote, wanted)) return true;
    return (await this.clone.commitOf(commit)) !== undefined;
  }

  async require(commit: string, branch: string | null): Promise<void> {
    if (await this.obtain(commit, branch)) return;
    const lack = `lacks the commit ${shortHash(commit)}, which the task builds on`;
    throw new InputError(
      this.isCertain
        ? `This clone ${lack}, and it cannot be fetched from ${this.repo}: ${this.lastFailure}`
        : `${this.clone.root} does not seem to be a clone of ${this.repo}: it ${lack}, and no remote of it gives that. Go to such a clone, or add that repository as a remote.`,
    );
  }

  private async fetchUntilFound(commit: string, remote: string, wanted: string[]): Promise<boolean> {
    for (const name of wanted) {
      if (await this.clone.commitOf(commit)) return true;
      await this.talk(['fetch', ...FETCH_FLAGS, '--', remote, name]);
    }
    return (await this.clone.commitOf(commit)) !== undefined;
  }

  private async talk(args: string[]): Promise<string | undefined> {
    try {
      return await this.clone.text(args);
    } catch (error) {
      if (!(error instanceof GitFailure)) throw error;
      this.lastFailure = shorten(oneLine(error.message), 400);
      return undefined;
    }
  }
}
