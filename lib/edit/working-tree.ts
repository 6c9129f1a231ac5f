import { pathProblem } from '../../contracts/fields.ts';
import { isRegularFile, MODE, type TreeEntry } from '../git/snapshot.ts';
import type { FileChange } from '../git/trees.ts';
import { type DecodedText, decodeText } from '../system/encoding.ts';
import { isWithin } from '../system/paths.ts';
import { declaredEncoding } from './declared-encoding.ts';
import { EditRefused } from './replace.ts';

export const LARGEST_EDITED_FILE = 5 * 1024 * 1024;

const LFS_POINTER = 'version https://git-lfs.github.com/spec/';

export interface FileSource {
  entries: ReadonlyMap<string, TreeEntry>;
  read(path: string): Promise<Buffer | undefined>;
}

/** Changes held in memory over a tree, with the rules for which paths may be touched. */
export class WorkingTree {
  readonly changes = new Map<string, FileChange>();

  constructor(private readonly source: FileSource) {}

  has(path: string): boolean {
    return this.find(path) !== undefined;
  }

  async readText(path: string): Promise<DecodedText & { mode: string }> {
    const file = this.require(path);
    if (!isRegularFile(file))
      throw new EditRefused('it is a symbolic link. Edit the file that it points to.');

    const entry = 'oid' in file ? this.originOf(file.oid, path) : undefined;
    if (entry && entry.size > LARGEST_EDITED_FILE)
      throw new EditRefused('it is larger than the limit of 5 MiB.');

    const bytes = 'bytes' in file ? file.bytes : await this.source.read(entry?.path ?? path);
    const decoded = bytes && decodeText(bytes, declaredEncoding(path, bytes));
    if (!decoded) throw new EditRefused('it is a binary file.');
    if (decoded.text.startsWith(LFS_POINTER))
      throw new EditRefused('it is a Git LFS pointer, not the file itself.');
    return { ...decoded, mode: file.mode };
  }

  write(path: string, mode: string, bytes: Buffer): void {
    this.changes.set(path, { mode, bytes });
  }

  create(path: string, bytes: Buffer): void {
    this.requireFree(path);
    this.write(path, MODE.file, bytes);
  }

  delete(path: string): void {
    this.require(path);
    this.changes.set(path, null);
  }

  rename(path: string, to: string): void {
    const file = this.require(path);
    if (path === to) throw new EditRefused('it cannot be renamed onto itself.');
    this.requireFree(to, path);
    this.changes.set(path, null).set(to, file);
  }

  /** Moves a folder to a path that is free. */
  renameFolder(folder: string, to: string): void {
    if (isWithin(to, folder)) throw new EditRefused('a folder cannot be moved into itself.');
    const files = this.filesIn(folder).map((path) => ({ path, file: this.require(path) }));
    this.requireFree(to, folder);
    for (const { path, file } of files)
      this.changes.set(path, null).set(to + path.slice(folder.length), file);
  }

  filesIn(folder: string): string[] {
    const paths = this.paths().filter((path) => path.startsWith(`${folder}/`));
    const submodule = paths.find((path) => this.find(path)?.mode === MODE.submodule);
    if (submodule) throw new EditRefused(`it holds the submodule ${submodule}.`);
    return paths;
  }

  explainMissing(path: string): string {
    const name = `/${path.split('/').at(-1)}`.toLowerCase();
    const namesakes = this.paths().filter((other) => `/${other}`.toLowerCase().endsWith(name));
    const hint = namesakes.length > 0 ? ` Files with that name: ${namesakes.slice(0, 5).join(', ')}.` : '';
    return `there is no such file.${hint}`;
  }

  require(path: string): NonNullable<FileChange> {
    this.requireReachable(path);
    const file = this.find(path);
    if (!file) throw new EditRefused(this.explainMissing(path));
    if (file.mode === MODE.submodule) throw new EditRefused('it is a submodule.');
    return file;
  }

  private find(path: string): NonNullable<FileChange> | undefined {
    return (this.changes.has(path) ? this.changes.get(path) : this.source.entries.get(path)) ?? undefined;
  }

  /** A renamed file's content is still under its old path in the source. */
  private originOf(oid: string, path: string): TreeEntry | undefined {
    const entry = this.source.entries.get(path);
    return entry?.oid === oid ? entry : [...this.source.entries.values()].find((other) => other.oid === oid);
  }

  private paths(): string[] {
    return [...new Set([...this.source.entries.keys(), ...this.changes.keys()])].filter((path) =>
      this.has(path),
    );
  }

  private requireReachable(path: string): void {
    const problem = pathProblem(path);
    if (problem) throw new EditRefused(`the path ${problem}.`);

    const parts = path.split('/');
    for (let depth = 1; depth < parts.length; depth++) {
      const folder = parts.slice(0, depth).join('/');
      const mode = this.find(folder)?.mode;
      if (mode === MODE.submodule) throw new EditRefused(`it is inside the submodule ${folder}.`);
      if (mode === MODE.symlink) throw new EditRefused(`the path goes through the symbolic link ${folder}.`);
      if (mode) throw new EditRefused(`${folder} is a file, not a folder.`);
    }
  }

  private requireFree(path: string, vacated?: string): void {
    this.requireReachable(path);
    // Paths that differ only in case are one file on macOS and Windows.
    const wanted = path.toLowerCase();
    const taken = this.paths().find(
      (other) =>
        !(vacated && isWithin(other, vacated)) &&
        (other.toLowerCase() === wanted || other.toLowerCase().startsWith(`${wanted}/`)),
    );
    if (taken) throw new EditRefused(`${taken} exists already.`);
  }
}
