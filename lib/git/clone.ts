import { existsSync } from 'node:fs';
import { copyFile, mkdtemp, rm, stat, utimes } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { InputError } from '../system/errors.ts';
import type { Variables } from '../system/variables.ts';
import { GitFailure, unlessRefused } from './run.ts';
import { HULA_AUTHOR, identityVariables } from './trees.ts';

const LARGEST_OUTPUT = 256 * 1024 * 1024;

/** A hook may be a file of the working tree, and so code that nobody has reviewed yet. */
const FIXED_CONFIG = Object.entries({
  'core.hooksPath': devNull,
  'core.fsmonitor': 'false',
  'core.safecrlf': 'false',
  'core.quotePath': 'false',
  'diff.suppressBlankEmpty': 'false',
  'i18n.commitEncoding': 'UTF-8',
  'gc.auto': '0',
  'maintenance.auto': 'false',
}).flatMap(([key, value]) => ['-c', `${key}=${value}`]);
const FIXED_VARIABLES = { GIT_NO_REPLACE_OBJECTS: '1', GIT_OPTIONAL_LOCKS: '0', GIT_DIFF_OPTS: undefined };

const UNFINISHED = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

interface Options {
  input?: Buffer | string;
  env?: Variables;
}

/**
 * A person's own working copy. Unlike a mirror it is used with their settings, which hold their credentials,
 * line ends and filters. So whatever is read from it comes from plumbing, which those do not restyle.
 */
export class Clone {
  private constructor(readonly root: string) {}

  static async open(folder: string): Promise<Clone> {
    try {
      const root = await new Clone(folder).bytes(['rev-parse', '--show-toplevel']);
      return new Clone(root.toString().replace(/\n$/, ''));
    } catch (error) {
      if (!(error instanceof GitFailure)) throw error;
      throw new InputError(`Run this in your clone of the task's repository. git says: ${error.message}`);
    }
  }

  async bytes(args: string[], { input = '', env }: Options = {}): Promise<Buffer> {
    const result = await execa('git', [...FIXED_CONFIG, ...args], {
      cwd: this.root,
      env: { ...FIXED_VARIABLES, ...env },
      input,
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: LARGEST_OUTPUT,
      reject: false,
    });
    if (result.isMaxBuffer) throw new InputError('The change is far too large: it is over 256 MiB.');
    if (result.exitCode === undefined) throw new InputError(`git did not run: ${result.shortMessage}`);
    if (result.exitCode !== 0) throw new GitFailure(Buffer.from(result.stderr).toString().trim());
    return Buffer.from(result.stdout);
  }

  async text(args: string[], options?: Options): Promise<string> {
    return (await this.bytes(args, options)).toString().trim();
  }

  /** Nothing where git answers no. */
  ask(args: string[]): Promise<string | undefined> {
    return unlessRefused(this.text(args));
  }

  commitOf(name: string): Promise<string | undefined> {
    return this.ask(['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`]);
  }

  treeOf(commit: string): Promise<string> {
    return this.text(['rev-parse', '--verify', '--end-of-options', `${commit}^{tree}`]);
  }

  async contains(head: string, commit: string): Promise<boolean> {
    return (await this.ask(['merge-base', '--is-ancestor', '--', commit, head])) !== undefined;
  }

  mergeBase(a: string, b: string): Promise<string | undefined> {
    return this.ask(['merge-base', '--', a, b]);
  }

  async currentBranch(): Promise<string | undefined> {
    return (await this.ask(['symbolic-ref', '--quiet', 'HEAD']))?.replace(/^refs\/heads\//, '');
  }

  /** Until then, the files and the history do not say the same. */
  async requireNothingUnfinished(): Promise<void> {
    const folder = await this.text(['rev-parse', '--absolute-git-dir']);
    const [, operation] = Object.entries(UNFINISHED).find(([file]) => existsSync(join(folder, file))) ?? [];
    if (operation) throw new InputError(`A ${operation} is under way here. Finish or abort it first.`);
    if (await this.text(['ls-files', '--unmerged']))
      throw new InputError('Some files have conflicts. Resolve them, and `git add` them, first.');
  }

  /** Whether a tracked file differs from `HEAD`, staged or not. */
  async isDirty(): Promise<boolean> {
    return (await this.text(['status', '--porcelain', '--untracked-files=no', '--ignore-submodules'])) !== '';
  }

  /** Without the ignored ones. A repository inside this one is given as its folder, with a slash. */
  untrackedPaths(): Promise<string[]> {
    return this.paths(['ls-files', '-z', '--others', '--exclude-standard']);
  }

  changedPaths(from: string, to: string): Promise<string[]> {
    return this.paths(['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to, '--']);
  }

  /** The files as they are on disk, as `git commit --all` would store them. The person's index is only read. */
  workingTree(withUntracked: boolean): Promise<string> {
    return this.withIndex(async (env) => {
      const own = resolve(this.root, await this.text(['rev-parse', '--git-path', 'index']));
      await copyFile(own, env.GIT_INDEX_FILE);
      // git reads again those files that are no older than the index, so the copy must not look newer.
      const earlier = (await stat(own)).mtimeMs / 1000 - 1;
      await utimes(env.GIT_INDEX_FILE, earlier, earlier);
      await this.text(['add', withUntracked ? '--all' : '--update'], { env });
    });
  }

  /** The tree that a patch makes of a commit, or nothing if it does not apply. */
  apply(commit: string, patch: Buffer): Promise<string | undefined> {
    const flags = ['--cached', '--whitespace=nowarn', '--no-ignore-whitespace'];
    return unlessRefused(
      this.withIndex(async (env) => {
        await this.text(['read-tree', '--no-sparse-checkout', '--no-recurse-submodules', commit], { env });
        if (patch.length > 0) await this.text(['apply', ...flags, '-'], { env, input: patch });
      }),
    );
  }

  diff(from: string, to: string): Promise<Buffer> {
    const flags = ['--patch', '--binary', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];
    return this.bytes(['diff-tree', '-r', '-M', ...flags, from, to, '--']);
  }

  /** In HULA's name, so that it needs no identity or key. The same arguments give the same commit. */
  commit(tree: string, parents: string[], message: string, time: string): Promise<string> {
    const env = identityVariables(HULA_AUTHOR, Date.parse(time));
    const flags = ['--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent])];
    return this.text(['commit-tree', ...flags, tree], { env, input: `${message}\n` });
  }

  /** git changes nothing, not even the branch, if a file is in the way. By default it would overwrite an ignored one. */
  async switchTo(branch: string, commit: string): Promise<void> {
    const flags = ['--quiet', '--no-track', '--no-overwrite-ignore', '--no-recurse-submodules'];
    await this.text(['switch', ...flags, '--force-create', branch, commit]);
  }

  private async paths(args: string[]): Promise<string[]> {
    return (await this.bytes(args)).toString().split('\0').filter(Boolean);
  }

  private async withIndex(fill: (env: { GIT_INDEX_FILE: string }) => Promise<void>): Promise<string> {
    const folder = await mkdtemp(join(tmpdir(), 'hula-index-'));
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    try {
      await fill(env);
      return await this.text(['write-tree', '--missing-ok'], { env });
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
}
