import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathProblem } from '../../contracts/fields.ts';
import type { Mirror } from './mirror.ts';
import { git } from './run.ts';

const LARGEST_KEPT_FILE = 5 * 1024 * 1024;
const MOST_NEW_FILES = 300;

/** Files go to disk and back byte for byte, whatever the repository's attributes ask for. */
const NO_CONVERSIONS = '* -text -eol -crlf -ident -filter -working-tree-encoding\n';

/** Build artifacts, for a repository that forgot to ignore them. */
const COMMON_ARTIFACTS = [
  ['__pycache__/', '*.pyc', '*.egg-info/', '.pytest_cache/', '.mypy_cache/', '.ruff_cache/', '.coverage'],
  ['.venv/', 'node_modules/', '*.tsbuildinfo', '.eslintcache', '.gradle/'],
].flat();

export interface Captured {
  tree: string;
  /** The paths that could not be stored, each with the reason. */
  leftOut: string[];
}

/**
 * A tree written out in `folder/repo`, where untrusted commands work on it. Our git keeps its index
 * beside that and its objects in the mirror, so it never reads a setting that they wrote.
 */
export class Checkout {
  private readonly path: string;
  private readonly artifactsFile: string;

  constructor(
    private readonly mirror: Mirror,
    private readonly folder: string,
  ) {
    this.path = join(folder, 'repo');
    this.artifactsFile = join(folder, 'products');
  }

  /** Makes the tracked files those of a tree. Unchanged files keep their timestamps. */
  async show(tree: string): Promise<void> {
    await mkdir(this.path, { recursive: true });
    await this.switchConversionsOff();
    if (existsSync(join(this.folder, 'index')))
      await this.run(['update-index', '-q', '--ignore-submodules', '--ignore-missing', '--refresh']);
    await this.run(['read-tree', '-u', '--reset', tree]);
  }

  /** Records the files that are untracked now as build artifacts, which are never part of a change. */
  async ignoreSetupOutput(): Promise<void> {
    const paths = await this.list(['ls-files', '-z', '--others', '--exclude-standard', '--directory']);
    const patterns = paths.map((path) => `/${path.replace(/[\\*?[\s]/g, '\\$&')}`);
    await writeFile(this.artifactsFile, [...COMMON_ARTIFACTS, ...patterns, ''].join('\n'));
  }

  /** Gives commands a `.git` of their own, which shares nothing with the mirror. */
  async attachHistory(head: string): Promise<void> {
    await rm(join(this.path, '.git'), { recursive: true, force: true });
    const options = { cwd: this.path, signal: this.mirror.signal };
    await git(['init', '--template=', `--object-format=${head.length === 40 ? 'sha1' : 'sha256'}`], options);
    const flags = ['--progress', '--depth=2', '--no-tags', '--no-write-fetch-head'];
    await this.mirror.withRepair(() => git(['fetch', ...flags, '--', this.mirror.path, head], options));
    await git(['read-tree', head], options);

    await mkdir(join(this.path, '.git/info'), { recursive: true });
    await writeFile(join(this.path, '.git/HEAD'), `${head}\n`);
    await writeFile(join(this.path, '.git/info/attributes'), NO_CONVERSIONS);
    await writeFile(join(this.path, '.git/info/exclude'), await readFile(this.artifactsFile));
  }

  /** Stores the files as they are now, or only some of them. Ignored files are skipped. */
  async capture(only?: string[]): Promise<Captured> {
    const isWanted = (path: string): boolean => only?.includes(path) ?? true;
    const differing = async (filter: string): Promise<string[]> =>
      (
        await this.list([
          'diff-files',
          '-z',
          '--name-only',
          '--ignore-submodules=all',
          `--diff-filter=${filter}`,
        ])
      ).filter(isWanted);
    const [deleted, modified] = [await differing('D'), await differing('MT')];
    const created = only
      ? []
      : await this.list([
          'ls-files',
          '-z',
          '--others',
          '--exclude-standard',
          `--exclude-from=${this.artifactsFile}`,
        ]);

    const isTooMany = created.length > MOST_NEW_FILES;
    const leftOut = isTooMany
      ? [`${created.length} new files, such as ${created[0]}: the limit is ${MOST_NEW_FILES}`]
      : [];
    const kept: string[] = [];
    for (const path of isTooMany ? modified : [...modified, ...created]) {
      const problem = await this.whyNotKept(path);
      if (problem) leftOut.push(`${path}: it ${problem}`);
      else kept.push(path);
    }

    if (deleted.length > 0)
      await this.run(['update-index', '--force-remove', '-z', '--stdin'], `${deleted.join('\0')}\0`);
    if (kept.length > 0)
      await this.run(['update-index', '--add', '--replace', '-z', '--stdin'], `${kept.join('\0')}\0`);
    return { tree: (await this.run(['write-tree', '--missing-ok'])).toString().trim(), leftOut };
  }

  private async whyNotKept(path: string): Promise<string | undefined> {
    if (path.endsWith('/')) return 'is a repository of its own';
    const status = await lstat(join(this.path, path)).catch(() => undefined);
    if (!status?.isFile() && !status?.isSymbolicLink()) return 'is not a file with a UTF-8 name';
    if (status.isSymbolicLink() && /(^|\/)\.git/i.test(path))
      return "is a link in place of one of git's own files";
    return status.size > LARGEST_KEPT_FILE ? 'is larger than 5 MiB' : pathProblem(path);
  }

  private async switchConversionsOff(): Promise<void> {
    const file = join(this.mirror.path, 'info/attributes');
    if (existsSync(file)) return;
    const draft = `${file}.${randomUUID()}`;
    await mkdir(join(file, '..'), { recursive: true });
    await writeFile(draft, NO_CONVERSIONS);
    await rename(draft, file);
  }

  private run(args: string[], input?: string): Promise<Buffer> {
    const env = { GIT_WORK_TREE: this.path, GIT_INDEX_FILE: join(this.folder, 'index') };
    return this.mirror.bytes(args, { cwd: this.path, env, input });
  }

  private async list(args: string[]): Promise<string[]> {
    return (await this.run(args)).toString('utf8').split('\0').filter(Boolean);
  }
}
