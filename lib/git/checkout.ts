import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { appendFile, mkdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathProblem } from '../../contracts/fields.ts';
import { sha256 } from '../system/hash.ts';
import { readUntrusted } from '../system/untrusted-files.ts';
import { copyHistory } from './checkout/history.ts';
import { COMMON_ARTIFACTS, findNewSource, TOOL_FOLDERS } from './checkout/ignored.ts';
import { isAsIn, readEntry } from './checkout/read-entry.ts';
import { fetchSubmodules, GITMODULES, type MissingSubmodule, NEW_SUBMODULE } from './checkout/submodules.ts';
import type { Mirror } from './mirror.ts';
import { git, unlessRefused } from './run.ts';
import { MODE, Snapshot } from './snapshot.ts';
import { type FileChange, treeOf, writeTree } from './trees.ts';

const MOST_NEW_FILES = 300;
/** Files that were written but are as the index has them. Each capture reads these again, until a refresh. */
const MOST_TOUCHED_FILES = 20;
const LARGEST_INDEX = 256 * 1024 * 1024;

/** Files go to disk and back byte for byte, whatever the repository's attributes ask for. */
const NO_CONVERSIONS = '* -text -eol -crlf -ident -filter -working-tree-encoding\n';

export interface Captured {
  tree: string;
  /** The paths that could not be stored, each with the reason. */
  leftOut: string[];
  /** Files that were written since `show` and look like source, but that git ignores. */
  ignored: string[];
  /** Files that were changed inside submodules, which are not part of a change. */
  inSubmodules: string[];
}

/**
 * A tree written out in `folder/repo`, where untrusted commands work on it. Our git keeps its index
 * beside that and its objects in the mirror, so it never reads a setting that they wrote.
 */
export class Checkout {
  private readonly indexFile: string;
  private readonly artifactsFile: string;
  /** Written whenever a tree is shown, for the time of that by the file system's own clock. */
  private readonly shownFile: string;
  /** The tree that the index holds. */
  private shown = '';
  private submodules: { path: string; commit: string; checkout: Checkout }[] = [];
  private missing: MissingSubmodule[] = [];

  constructor(
    private readonly mirror: Mirror,
    private readonly folder: string,
    /** Its `.gitmodules` says where submodules are fetched from. */
    private readonly base: Snapshot,
    private readonly path = join(folder, 'repo'),
  ) {
    this.indexFile = join(folder, 'index');
    this.artifactsFile = join(folder, 'products');
    this.shownFile = join(folder, 'shown');
  }

  /** What the last `show` could not check out, each with its cause. */
  get problems(): string[] {
    return this.missing.map(({ path, cause }) => `The submodule ${path} is missing. ${cause}`);
  }

  /** Makes the tracked files those of a tree, in its submodules too. Unchanged files keep their timestamps. */
  show(tree: string): Promise<void> {
    return this.switchTo(tree, { writesFiles: true });
  }

  /**
   * The same for a checkout that processes are working in, and which only they may safely write to. The new
   * files go to another folder. `from` is the tree that was last shown or captured. Returns the paths
   * that they must remove before they copy that folder in.
   */
  async showAside(from: string, tree: string, folder: string): Promise<string[]> {
    const [before, after] = await Promise.all([
      Snapshot.of(this.mirror, from),
      Snapshot.of(this.mirror, tree),
    ]);
    const deleted = [...before.entries.keys()].filter((path) => !after.entries.has(path));
    const written = [...after.entries.values()].filter(({ path, mode, oid }) => {
      const old = before.entries.get(path);
      return old?.oid !== oid || old.mode !== mode;
    });
    const rows = [
      ...deleted.map((path) => `0 ${'0'.repeat(tree.length)}\t${path}\0`),
      ...written.map(({ path, mode, oid }) => `${mode} ${oid}\t${path}\0`),
    ];
    if (rows.length > 0) await this.run(['update-index', '-z', '--index-info'], rows.join(''));
    await this.switchTo(tree, { writesFiles: false, isInIndex: true });
    if (rows.length === 0) return [];

    await rm(folder, { recursive: true, force: true });
    await mkdir(folder);
    const paths = written.map(({ path }) => path);
    if (paths.length > 0)
      await this.run(['checkout-index', '-z', '--stdin', `--prefix=${folder}/`], `${paths.join('\0')}\0`);
    return [...deleted, ...paths];
  }

  /** Removes the untracked files that are neither ignored nor from the set-up. */
  async clean(): Promise<void> {
    const others = [
      'ls-files',
      '-z',
      '--others',
      '--exclude-standard',
      `--exclude-from=${this.artifactsFile}`,
    ];
    for (const path of await this.list(others))
      await rm(join(this.path, path), { recursive: true, force: true });
  }

  /** Records the files that are untracked now as build artifacts, which are never part of a change. */
  async ignoreSetupOutput(): Promise<void> {
    const paths = await this.list(['ls-files', '-z', '--others', '--exclude-standard', '--directory']);
    await writeFile(this.artifactsFile, [...COMMON_ARTIFACTS, ...paths.map(asPattern), ''].join('\n'));
  }

  /** Gives commands a `.git` of their own, here and in each submodule, which shares nothing with the mirror. */
  async attachHistory(head: string): Promise<void> {
    // It is made where no command can reach it.
    const draft = join(this.folder, 'history');
    await rm(draft, { recursive: true, force: true });
    await mkdir(draft);
    await copyHistory(this.mirror, head, draft);

    await mkdir(join(draft, '.git/info'), { recursive: true });
    await writeFile(join(draft, '.git/info/attributes'), NO_CONVERSIONS);
    const artifacts = await readFile(this.artifactsFile).catch(() => COMMON_ARTIFACTS.join('\n'));
    await writeFile(join(draft, '.git/info/exclude'), artifacts);
    if (this.submodules.length > 0) await appendFile(join(draft, '.git/config'), '[submodule]\nactive = .\n');
    await rm(join(this.path, '.git'), { recursive: true, force: true });
    await rename(join(draft, '.git'), join(this.path, '.git'));
    await rm(draft, { recursive: true });

    for (const { path, commit, checkout } of this.submodules) {
      if (await this.isRealFolder(path)) await checkout.attachHistory(commit);
    }
  }

  /** Stores the files as they are now, or only some of them. An ignored file is stored only if a command has added it with `git add -f`. */
  async capture(only?: string[]): Promise<Captured> {
    const isWanted = (path: string): boolean => only?.includes(path) ?? true;
    const shown = await Snapshot.of(this.mirror, this.shown);
    const [differing, { created, ignored }] = await Promise.all([
      this.listDiffering(),
      only ? { created: [], ignored: [] } : this.findNewFiles(shown),
    ]);
    const wanted = differing.filter(({ path }) => isWanted(path));
    const deleted = wanted.filter(({ isDeleted }) => isDeleted).map(({ path }) => path);
    const modified = wanted.filter(({ isDeleted }) => !isDeleted).map(({ path }) => path);
    const inSubmodules = only ? [] : await this.findSubmoduleEdits();

    const isTooMany = created.length > MOST_NEW_FILES;
    const leftOut = isTooMany
      ? [`${created.length} new files, such as ${created[0]}: the limit is ${MOST_NEW_FILES}`]
      : [];
    const kept = new Map<string, FileChange>(deleted.map((path) => [path, null]));
    const root = await realpath(this.path);
    for (const path of isTooMany ? modified : [...modified, ...created]) {
      const content = await readEntry(root, path);
      if (typeof content === 'string') leftOut.push(`${path}: it ${content}`);
      else if (!isAsIn(shown, path, content)) kept.set(path, content);
    }

    const before = await treeOf(this.mirror, shown.treeish);
    const tree = kept.size > 0 ? await writeTree(this.mirror, before, kept) : before;
    if (tree !== before) await this.run(['read-tree', '--reset', tree]);
    if (modified.length > MOST_TOUCHED_FILES) await this.refresh();
    this.shown = tree;
    return { tree, leftOut, ignored, inSubmodules };
  }

  private async switchTo(
    tree: string,
    { writesFiles, isInIndex }: { writesFiles: boolean; isInIndex?: boolean },
  ): Promise<void> {
    const { fetched, missing } = await fetchSubmodules(this.mirror, this.base, tree);
    if (writesFiles) {
      for (const { path } of this.submodules) {
        if (!fetched.some((submodule) => submodule.path === path) && (await this.isRealFolder(path)))
          await rm(join(this.path, path), { recursive: true, force: true });
      }
      await mkdir(this.path, { recursive: true });
    }
    await this.switchConversionsOff();
    if (!isInIndex) {
      if (existsSync(this.indexFile)) await this.refresh();
      await this.run(['read-tree', ...(writesFiles ? ['-u'] : []), '--reset', tree]);
    }
    this.shown = tree;
    await writeFile(this.shownFile, tree);

    this.submodules = [];
    this.missing = [...missing, ...(await this.findFirstSubmodules(tree))];
    for (const { path, commit, mirror, base } of fetched) {
      if (!(await this.isRealFolder(path))) {
        this.missing.push({ path, cause: 'Its folder has been replaced.' });
        continue;
      }
      const folder = join(this.folder, 'submodules', sha256(path).slice(0, 16));
      const checkout = new Checkout(mirror, folder, base, join(this.path, path));
      // A restored set-up has the files without their index.
      if (await mkdir(folder, { recursive: true })) await checkout.run(['read-tree', commit]);
      await checkout.switchTo(commit, { writesFiles });
      this.submodules.push({ path, commit, checkout });
      this.missing.push(...checkout.missing.map((nested) => ({ ...nested, path: `${path}/${nested.path}` })));
    }
  }

  private async findNewFiles({ entries }: Snapshot): Promise<{ created: string[]; ignored: string[] }> {
    const others = ['ls-files', '-z', '--others'];
    const [visible, untracked, inTheirIndex] = await Promise.all([
      this.list([...others, '--exclude-standard', `--exclude-from=${this.artifactsFile}`]),
      this.listOutsideToolFolders(),
      this.listStaged(),
    ]);

    const isVisible = new Set(visible);
    const staged = inTheirIndex.filter(
      (path) =>
        !entries.has(path) && !isVisible.has(path) && !pathProblem(path) && existsSync(join(this.path, path)),
    );
    // Our own git confirms that none is beyond a link. One too many is enough to be refused.
    const pathspecs = staged.slice(0, MOST_NEW_FILES + 1).map((path) => `:(literal)${path}`);
    const forced = staged.length > 0 ? await this.list([...others, '--', ...pathspecs]) : [];

    const created = [...new Set([...visible, ...forced])];
    return { created, ignored: await this.findUntrackedSource(untracked, [...entries.keys(), ...created]) };
  }

  private listOutsideToolFolders(): Promise<string[]> {
    return this.list([
      'ls-files',
      '-z',
      '--others',
      ...TOOL_FOLDERS.map((pattern) => `--exclude=${pattern}`),
    ]);
  }

  private async findUntrackedSource(untracked: string[], tracked: string[]): Promise<string[]> {
    if (untracked.length === 0) return [];
    const known = new Set(tracked);
    const unknown = untracked.filter((path) => !known.has(path));
    return findNewSource(await realpath(this.path), unknown, tracked, (await stat(this.shownFile)).mtimeMs);
  }

  /** The paths in the commands' own index, which is read as a copy and with none of their settings. */
  private async listStaged(): Promise<string[]> {
    const index = await readUntrusted(join(await realpath(this.path), '.git/index'), LARGEST_INDEX);
    if (!index) return [];
    const copy = join(this.folder, 'staged');
    await writeFile(copy, index.bytes);
    const env = { GIT_DIR: this.mirror.path, GIT_INDEX_FILE: copy };
    // Not through the mirror, which would take a broken index for damage of its own.
    const listing = await unlessRefused(
      git(['ls-files', '-z'], { cwd: this.folder, env, signal: this.mirror.signal }),
    );
    return listing ? splitPaths(listing) : [];
  }

  private async findSubmoduleEdits(): Promise<string[]> {
    const edits: string[] = [];
    for (const { path, checkout } of this.submodules) {
      if (!(await this.isRealFolder(path))) {
        edits.push(path);
        continue;
      }
      const created = await checkout.findUntrackedSource(
        await checkout.listOutsideToolFolders(),
        await checkout.list(['ls-files', '-z']),
      );
      await checkout.refresh();
      const changed = [
        ...(await checkout.listDiffering()).map((file) => file.path),
        ...(await checkout.findSubmoduleEdits()),
      ];
      edits.push(...[...changed, ...created].map((file) => `${path}/${file}`));
    }
    return edits;
  }

  /** Those that a change adds to a repository with none. */
  private async findFirstSubmodules(tree: string): Promise<MissingSubmodule[]> {
    if (this.base.entries.has(GITMODULES) || !existsSync(join(this.path, GITMODULES))) return [];
    return [...(await Snapshot.of(this.mirror, tree)).entries.values()]
      .filter(({ mode }) => mode === MODE.submodule)
      .map(({ path }) => ({ path, cause: NEW_SUBMODULE }));
  }

  /** A command may have put a link in its place, which would lead our git out of the checkout. */
  private async isRealFolder(path: string): Promise<boolean> {
    const real = await realpath(join(this.path, path)).catch(() => undefined);
    return real === join(await realpath(this.path), path) && (await stat(real)).isDirectory();
  }

  private async refresh(): Promise<void> {
    await this.run(['update-index', '-q', '--ignore-submodules', '--ignore-missing', '--refresh']);
  }

  /** The tracked files that have been written or deleted. */
  private async listDiffering(): Promise<{ path: string; isDeleted: boolean }[]> {
    const flags = ['-z', '--name-status', '--ignore-submodules=all', '--diff-filter=DMT'];
    const fields = await this.list(['diff-files', ...flags]);
    return fields.flatMap((path, index) => (index % 2 ? { path, isDeleted: fields[index - 1] === 'D' } : []));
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
    const env = { GIT_WORK_TREE: this.path, GIT_INDEX_FILE: this.indexFile };
    return this.mirror.bytes(args, { cwd: this.path, env, input });
  }

  private async list(args: string[]): Promise<string[]> {
    return splitPaths(await this.run(args));
  }
}

function splitPaths(listing: Buffer): string[] {
  return listing.toString('utf8').split('\0').filter(Boolean);
}

function asPattern(path: string): string {
  return `/${path.replace(/[\\*?[\s]/g, '\\$&')}`;
}
