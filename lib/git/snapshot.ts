import { LRUCache } from 'lru-cache';
import { readableText } from '../system/encoding.ts';
import type { Mirror } from './mirror.ts';

export const MODE = { file: '100644', executable: '100755', symlink: '120000', submodule: '160000' } as const;

export interface TreeEntry {
  path: string;
  mode: string;
  oid: string;
  size: number;
}

/** What it takes to read a repository: a mirror, or someone's own copy. */
export type GitObjects = Pick<Mirror, 'repo' | 'signal' | 'bytes' | 'text'> & { cloneId?: string };

const BATCH_BYTES = 8 * 1024 * 1024;
const UNREADABLE_ROW = /(^|\0)\d+ blob \w+ +BAD\t/;

/** By clone and hash. Every step lists its tree, which on a large repository costs more than the step's own work. */
const listings = new LRUCache<string, Snapshot['entries']>({
  max: 64,
  maxSize: 250_000,
  sizeCalculation: (entries) => entries.size + 1,
});

function listingKey({ cloneId }: GitObjects, treeish: string): string | undefined {
  return cloneId && /^[0-9a-f]{40,64}$/.test(treeish) ? `${cloneId} ${treeish}` : undefined;
}

export function isRegularFile({ mode }: Pick<TreeEntry, 'mode'>): boolean {
  return mode.startsWith('100');
}

/** The files of one tree, read straight from git's objects, so no filter or line-end setting touches them. */
export class Snapshot {
  constructor(
    private readonly objects: GitObjects,
    readonly treeish: string,
    readonly entries: ReadonlyMap<string, TreeEntry>,
  ) {}

  static async of(objects: GitObjects, treeish: string): Promise<Snapshot> {
    const key = listingKey(objects, treeish);
    const known = key && listings.get(key);
    if (known) return new Snapshot(objects, treeish, known);

    const listing = await objects.bytes(['ls-tree', '-r', '-z', '--long', treeish], {
      lacksObjects: (output) => output.includes(' BAD\t') && UNREADABLE_ROW.test(output.toString('latin1')),
    });
    const entries = new Map<string, TreeEntry>();
    for (const row of listing.toString('utf8').split('\0').filter(Boolean)) {
      const tab = row.indexOf('\t');
      const [mode = '', , oid = '', size] = row.slice(0, tab).split(/ +/);
      const path = row.slice(tab + 1);
      entries.set(path, { path, mode, oid, size: Number(size) || 0 });
    }
    if (key) listings.set(key, entries);
    return new Snapshot(objects, treeish, entries);
  }

  /** Equal only for snapshots of the same files, for caches. A name such as `HEAD` has none. */
  get key(): string | undefined {
    return listingKey(this.objects, this.treeish);
  }

  /** Notes that a tree differs from this one by one file, so that it need not be listed. */
  rememberSuccessor(tree: string, entry: TreeEntry): void {
    const key = listingKey(this.objects, tree);
    // A new path would have to be put in git's order.
    if (key && this.entries.has(entry.path)) listings.set(key, new Map(this.entries).set(entry.path, entry));
  }

  /** An invalid date for a tree. */
  async committedAt(): Promise<Date> {
    return new Date(await this.objects.text(['log', '-1', '--format=%cI', this.treeish]));
  }

  async read(path: string): Promise<Buffer | undefined> {
    const entry = this.entries.get(path);
    if (!entry || entry.mode === MODE.submodule) return undefined;
    const [file] = await this.readBatch([entry]);
    return file?.bytes;
  }

  /** Gives nothing for a file that is missing, binary or not a regular file. */
  async readText(path: string): Promise<string | undefined> {
    const entry = this.entries.get(path);
    const bytes = entry && isRegularFile(entry) ? await this.read(path) : undefined;
    return bytes && readableText(bytes);
  }

  /** The text of those of the paths that are text files. */
  async readTexts(paths: Iterable<string>): Promise<Map<string, string>> {
    const entries = [...new Set(paths)].flatMap((path) => this.entries.get(path) ?? []);
    const texts = new Map<string, string>();
    for await (const { path, bytes } of this.readMany(
      entries.filter((entry) => isRegularFile(entry) && entry.size <= BATCH_BYTES),
    )) {
      const text = readableText(bytes);
      if (text !== undefined) texts.set(path, text);
    }
    return texts;
  }

  /** Reads in batches, so that memory stays flat however large the tree is. */
  async *readMany(entries: TreeEntry[]): AsyncGenerator<{ path: string; bytes: Buffer }> {
    let batch: TreeEntry[] = [];
    let size = 0;
    for (const entry of entries) {
      batch.push(entry);
      size += entry.size;
      if (size < BATCH_BYTES) continue;
      yield* await this.readBatch(batch);
      batch = [];
      size = 0;
    }
    if (batch.length > 0) yield* await this.readBatch(batch);
  }

  private async readBatch(entries: TreeEntry[]): Promise<{ path: string; bytes: Buffer }[]> {
    const files = entries.filter(({ mode }) => mode !== MODE.submodule);
    const output = await this.objects.bytes(['cat-file', '--batch'], {
      input: files.map(({ oid }) => `${oid}\n`).join(''),
      lacksObjects: (batch) => splitBatch(batch).length < files.length,
    });
    const contents = splitBatch(output);
    return files.map(({ path }, index) => ({ path, bytes: contents[index] as Buffer }));
  }
}

/** The contents in the output of `cat-file --batch`, up to the first missing object. */
function splitBatch(output: Buffer): Buffer[] {
  const contents: Buffer[] = [];
  for (let offset = 0; offset < output.length; ) {
    const start = output.indexOf('\n', offset) + 1;
    const [, , size] = output.toString('latin1', offset, start).split(' ');
    if (size === undefined) break;
    contents.push(output.subarray(start, start + Number(size)));
    offset = start + Number(size) + 1;
  }
  return contents;
}
