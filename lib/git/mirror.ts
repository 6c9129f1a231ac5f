import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Base } from '../../contracts/content.ts';
import { repoIdentity } from '../config/repositories.ts';
import type { Settings } from '../config/settings.ts';
import { BlockingError } from '../system/errors.ts';
import { markUsed } from '../system/files.ts';
import { sha256 } from '../system/hash.ts';
import { withLock } from '../system/lock.ts';
import { cloneIdOf, hasPartialPacks, isIntact, MirrorRebuilt, suggestsDamage } from './damage.ts';
import { cachedRead } from './read-cache.ts';
import { Remote } from './remote.ts';
import { GitFailure, type GitOptions, git, unlessRefused } from './run.ts';

const ALL_REFS = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];
const HASH = /^[0-9a-f]{40,64}$/;

/** One bare copy of a repository. It is a cache: any worker can make it again. */
export class Mirror {
  readonly path: string;
  readonly remote: Remote;
  private readonly lockPath: string;
  /** The clone that this instance has worked in, and the objects that it has found or written there. */
  private seen: { cloneId?: string; objects: Set<string>; isRebuilt?: true } = { objects: new Set() };

  constructor(
    readonly repo: string,
    readonly settings: Settings,
    readonly signal?: AbortSignal,
  ) {
    const name = sha256(repoIdentity(repo)).slice(0, 20);
    this.path = join(settings.home, 'mirrors', `${name}.git`);
    this.lockPath = join(settings.home, 'locks', `mirror-${name}`);
    this.remote = new Remote(repo, settings, signal, (command) => this.withRepair(command));
  }

  /** Names the clone, for caches of what is read from it. */
  get cloneId(): string | undefined {
    return cloneIdOf(this.path);
  }

  bytes(args: string[], options: Partial<GitOptions> = {}): Promise<Buffer> {
    return this.withRepair(() => this.runOnce(args, options));
  }

  async text(args: string[], options: Partial<GitOptions> = {}): Promise<string> {
    return (await this.bytes(args, options)).toString('utf8').trim();
  }

  /** Asks the remote what a branch, tag or commit stands for. With no name, it is the default branch. */
  async resolveBase(ref: string | null): Promise<Base> {
    const wanted =
      ref === null
        ? ['HEAD']
        : [`refs/heads/${ref}`, `refs/tags/${ref}^{}`, `refs/tags/${ref}`, `refs/remotes/${ref}`, ref];
    const { heads, defaultBranch } = await this.remote.refs('HEAD', ...wanted);
    const match = wanted.find((name) => heads.has(name));
    const target = match ? heads.get(match) : /^[0-9a-f]{7,64}$/i.exec(ref ?? '')?.[0];
    const commit = target && (await this.obtain(target));
    if (!commit) throw await this.missingBase(ref, defaultBranch);

    if (match?.startsWith('refs/heads/')) return { commit, branch: match.slice('refs/heads/'.length) };

    // A pull request against a branch that lacks the base would carry commits that nobody reviewed here.
    const head = heads.get('HEAD');
    const isOnDefault =
      head === commit || (head && (await this.obtain(head)) && (await this.countCommits(head, commit)) === 0);
    return { commit, branch: isOnDefault ? defaultBranch : null };
  }

  async ensureCommit(commit: string): Promise<void> {
    if (await this.obtain(commit)) return;
    throw new BlockingError(
      'base-not-found',
      `The commit ${commit} is no longer in ${this.repo}.`,
      'Choose another base with `edit`.',
    );
  }

  async hasObject(hash: string): Promise<boolean> {
    const isPresent = (await unlessRefused(this.text(['cat-file', '-t', hash]))) !== undefined;
    if (isPresent) this.seen.objects.add(hash);
    return isPresent;
  }

  /** How many commits `to` has that `from` lacks. */
  async countCommits(from: string, to: string): Promise<number> {
    return Number(await this.text(['rev-list', '--count', `${from}..${to}`]));
  }

  /** Runs work that reads the mirror. If it fails because the mirror is damaged, it runs once more on a new clone. */
  async withRepair<T>(work: () => Promise<T>): Promise<T> {
    const before = cloneIdOf(this.path);
    this.seen.cloneId ??= before;
    const used = this.seen;
    try {
      return await work();
    } catch (error) {
      const now = cloneIdOf(this.path);
      // With no mirror before or after, it is the first clone that has failed.
      const isSuspect = now
        ? suggestsDamage(error) || (before && now !== before)
        : existsSync(this.path) || used.cloneId;
      if (!isSuspect) throw error;
      if (!(await this.rebuildIfDamaged(used))) throw used.isRebuilt ? new MirrorRebuilt(this.repo) : error;
    }

    this.seen = { cloneId: cloneIdOf(this.path), objects: new Set(), isRebuilt: true };
    try {
      return await work();
    } catch (error) {
      throw suggestsDamage(error) ? new MirrorRebuilt(this.repo) : error;
    }
  }

  /** True if the clone that was used has been replaced, by this call or by anyone else. */
  private rebuildIfDamaged(used: Mirror['seen']): Promise<boolean> {
    const rebuild = async (): Promise<boolean> => {
      const cloneId = cloneIdOf(this.path);
      if (cloneId && cloneId !== used.cloneId) return true;
      if (cloneId && (await isIntact(this.localOptions({}), used.objects))) return false;
      // A local clone copies files unread, and would take over any damage of the original.
      await this.clone(['--no-local']);
      return true;
    };
    return withLock(this.lockPath, rebuild, this.signal);
  }

  private async runOnce(args: string[], options: Partial<GitOptions> = {}): Promise<Buffer> {
    const { objects } = this.seen;
    const read = (): Promise<Buffer> => git(args, this.localOptions(options));
    const output = await cachedRead(cloneIdOf(this.path), args, options.input, read);
    const hash = /^(rev-parse|write-tree|commit-tree)$/.test(args[0] ?? '') ? output.toString().trim() : '';
    if (HASH.test(hash)) objects.add(hash);
    return output;
  }

  private localOptions(options: Partial<GitOptions>): GitOptions {
    return { cwd: this.path, signal: this.signal, ...options, env: { GIT_DIR: this.path, ...options.env } };
  }

  private async findCommit(hash: string): Promise<string | undefined> {
    if (!(await markUsed(this.path))) return undefined;
    try {
      return (await this.runOnce(['rev-parse', '--verify', `${hash}^{commit}`])).toString().trim();
    } catch (error) {
      if (error instanceof GitFailure && !suggestsDamage(error)) return undefined;
      throw error;
    }
  }

  /** Fetches only when the commit is not here yet. */
  private obtain(hash: string): Promise<string | undefined> {
    const fetchUntilFound = async (): Promise<string | undefined> => {
      if (!existsSync(this.path)) await this.clone();
      else if (!(await this.findCommit(hash))) await this.fetch(ALL_REFS);
      return (await this.findCommit(hash)) ?? this.fetchUnlisted(hash);
    };
    return this.withRepair(
      async () => (await this.findCommit(hash)) ?? withLock(this.lockPath, fetchUntilFound, this.signal),
    );
  }

  /** A detached HEAD, or a commit on no branch, has to be asked for by its hash. */
  private async fetchUnlisted(hash: string): Promise<string | undefined> {
    if (hash.length < 40) return undefined;
    try {
      await this.fetch([`+${hash}:refs/hula/${hash}`]);
    } catch (error) {
      if (error instanceof BlockingError && /not our ref|unadvertised|find remote ref/i.test(error.message))
        return undefined;
      throw error;
    }
    return this.findCommit(hash);
  }

  /** An existing mirror stays until the new one is complete, since the remote may be down. */
  private async clone(flags: string[] = []): Promise<void> {
    const [draft, replaced] = [`${this.path}.partial`, `${this.path}.replaced`];
    for (const folder of [draft, replaced]) await rm(folder, { recursive: true, force: true });
    await mkdir(dirname(draft), { recursive: true, mode: 0o700 });
    await this.remote.runOnce([
      'clone',
      '--bare',
      '--progress',
      '--template=',
      ...flags,
      '--',
      this.remote.address,
      draft,
    ]);

    // A partial clone's files may lack objects. Asking git for them gives all, or an error.
    if (flags.length === 0 && (await this.isOfPartialClone(draft))) return this.clone(['--no-local']);

    if (existsSync(this.path)) await rename(this.path, replaced);
    await rename(draft, this.path);
    await rm(replaced, { recursive: true, force: true, maxRetries: 3 });
  }

  /** A copy of a partial clone has its packs too, but nowhere to get the rest from. It is used as it is. */
  private async isOfPartialClone(clone: string): Promise<boolean> {
    if (!(await hasPartialPacks(clone))) return false;
    const options = { cwd: this.remote.address, signal: this.signal };
    const args = ['config', '--get-regexp', 'promisor|partialclone'];
    return !existsSync(options.cwd) || !!(await unlessRefused(git(args, options)));
  }

  private async fetch(refspecs: string[]): Promise<void> {
    // We hold the mirror's lock, so any of git's own were left by a killed process.
    const refFiles = await readdir(join(this.path, 'refs'), { recursive: true });
    const leftovers = ['packed-refs.lock', 'shallow.lock', ...refFiles.map((file) => join('refs', file))];
    for (const file of leftovers.filter((name) => name.endsWith('.lock'))) {
      await rm(join(this.path, file), { force: true });
    }

    const flags = ['--progress', '--prune', '--no-tags', '--update-shallow', '--no-recurse-submodules'];
    // The remote may have been deepened since.
    if (this.isShallow()) flags.push('--unshallow');
    await this.remote.runOnce(['fetch', ...flags, '--', this.remote.address, ...refspecs], this.path);
  }

  private isShallow(): boolean {
    return existsSync(join(this.path, 'shallow'));
  }

  private async missingBase(ref: string | null, defaultBranch: string | null): Promise<BlockingError> {
    if ((await this.remote.refs('HEAD', 'refs/heads/*')).heads.size === 0) {
      return new BlockingError('repo-empty', `${this.repo} has no commits yet.`, 'Push a first commit.');
    }
    const missing = ref === null ? 'default branch' : `branch, tag or commit named ${ref}`;
    const hint = defaultBranch && ref !== null ? ` Its default branch is ${defaultBranch}.` : '';
    const remedy = this.isShallow() ? 'It is a shallow clone: run `git fetch --unshallow` in it' : 'Push it';
    return new BlockingError(
      'base-not-found',
      `${this.repo} has no ${missing}.${hint}`,
      `${remedy}, or choose another base with \`edit\`.`,
    );
  }
}
