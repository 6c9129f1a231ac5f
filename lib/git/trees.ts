import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { ChangedFile } from '../../contracts/content.ts';
import type { Mirror } from './mirror.ts';
import type { GitOptions } from './run.ts';
import type { Snapshot } from './snapshot.ts';

/** New content for a path, an object that the repository has already, or null to delete the path. */
export type FileChange = { mode: string; bytes: Buffer } | { mode: string; oid: string } | null;

type IndexCommand = (args: string[], input: GitOptions['input']) => Promise<string>;

/** Builds a tree in an index of its own, so that tasks on one mirror do not interfere. */
async function buildTree(
  mirror: Mirror,
  start: string,
  fill: (run: IndexCommand, folder: string) => Promise<unknown>,
): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'hula-index-'));
  const env = { GIT_INDEX_FILE: join(folder, 'index') };
  try {
    await mirror.text(['read-tree', start], { env });
    await fill((args, input) => mirror.text(args, { env, input }), folder);
    return await mirror.text(['write-tree', '--missing-ok'], { env });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** It asks for the type first, since that answer is most often cached. */
export async function treeOf(mirror: Mirror, treeish: string): Promise<string> {
  const isTree = (await mirror.text(['cat-file', '-t', treeish])) === 'tree';
  return isTree ? treeish : mirror.text(['rev-parse', `${treeish}^{tree}`]);
}

export function writeTree(
  mirror: Mirror,
  start: string,
  changes: ReadonlyMap<string, FileChange>,
): Promise<string> {
  return buildTree(mirror, start, async (run, folder) => {
    const contents = [...changes.values()].flatMap((change) =>
      change && 'bytes' in change ? [change.bytes] : [],
    );
    const oids = (await writeBlobs(run, folder, contents)).values();

    const deletions: string[] = [];
    const additions: string[] = [];
    for (const [path, change] of changes) {
      if (change === null) deletions.push(`0 ${'0'.repeat(start.length)}\t${path}\0`);
      else additions.push(`${change.mode} ${'oid' in change ? change.oid : oids.next().value}\t${path}\0`);
    }
    // Deletions go first, because a new file may take a deleted folder's name.
    await run(['update-index', '-z', '--index-info'], [...deletions, ...additions].join(''));
  });
}

/**
 * `writeTree` for one file whose path has been checked. It rewrites only the folders above the file, in one
 * process, where an index would hold the whole tree.
 */
export async function writeOneFile(
  mirror: Mirror,
  files: Snapshot,
  { path, mode, bytes }: { path: string; mode: string; bytes: Buffer },
): Promise<string> {
  // A commit is the only place where fast-import builds a tree. Resetting its branch leaves no ref behind.
  const branch = 'refs/hula/scratch';
  const start = await treeOf(mirror, files.treeish);
  const quoted = `"${path.replace(/["\\]/g, '\\$&')}"`;
  const before = `commit ${branch}\ncommitter HULA <hula@localhost> 0 +0000\ndata 0\nM 040000 ${start} ""\n`;
  const input = Buffer.concat([
    Buffer.from(`${before}M ${mode} inline ${quoted}\ndata ${bytes.length}\n`),
    bytes,
    Buffer.from(`\nls ${quoted}\nls ""\n\nreset ${branch}\n\n`),
  ]);
  // As for loose objects, which git does not sync either.
  const output = await mirror.text(['fast-import', '--quiet'], { input, config: { 'core.fsync': 'none' } });
  const [oid = '', tree = ''] = output.split('\n').map((row) => row.split(/\s/)[2]);
  files.rememberSuccessor(tree, { path, mode, oid, size: bytes.length });
  return tree;
}

/** One git process takes only one blob on its input, but any number as files. */
async function writeBlobs(run: IndexCommand, folder: string, contents: Buffer[]): Promise<string[]> {
  if (contents.length === 0) return [];
  let list = '';
  for (const [index, bytes] of contents.entries()) {
    const file = resolve(folder, `blob-${index}`);
    await writeFile(file, bytes);
    list += `${file}\n`;
  }
  return (await run(['hash-object', '-w', '--no-filters', '--stdin-paths'], list)).split('\n');
}

export function applyPatch(
  mirror: Mirror,
  start: string,
  patch: Buffer,
  flags: string[] = [],
): Promise<string> {
  return buildTree(mirror, start, (run) =>
    run(['apply', '--cached', '--verbose', '--whitespace=nowarn', ...flags, '-'], patch),
  );
}

/** A patch that gives back the same tree, binary files included. */
export function diffTrees(mirror: Mirror, from: string, to: string, paths: string[] = []): Promise<Buffer> {
  const flags = ['-r', '-M', '--patch', '--binary', '--no-ext-diff', '--no-textconv'];
  return mirror.bytes(['diff-tree', ...flags, from, to, '--', ...paths], {
    env: { GIT_LITERAL_PATHSPECS: '1' },
  });
}

const ACTIONS: Record<string, ChangedFile['action']> = { A: 'create', D: 'delete', R: 'rename' };

export async function listChanges(mirror: Mirror, from: string, to: string): Promise<ChangedFile[]> {
  if (from === to) return [];
  const output = await mirror.bytes(['diff-tree', '-r', '-M', '-z', '--raw', '--numstat', from, to]);
  const fields = output.toString('utf8').split('\0');
  let position = 0;
  const next = (): string => fields[position++] ?? '';

  // All the raw rows come first, and then the line counts in the same order.
  const files: Omit<ChangedFile, 'added' | 'removed'>[] = [];
  while (fields[position]?.startsWith(':')) {
    const action = ACTIONS[next().split(' ').at(-1)?.[0] ?? ''] ?? 'modify';
    const source = action === 'rename' ? { from: next() } : {};
    files.push({ path: next(), action, ...source });
  }
  return files.map((file) => {
    const [added, removed] = next().split('\t');
    if (file.action === 'rename') position += 2;
    return { ...file, added: Number(added) || 0, removed: Number(removed) || 0 };
  });
}

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  author: { name: string; email: string };
  /** Given by the caller, so that a second try makes the very same commit. */
  time: number;
  /** With the environment in which the operator's keys and agents are found. */
  signing?: { format: string; key: string; env: GitOptions['env'] };
}

export const HULA_AUTHOR = { name: 'HULA', email: 'hula@localhost' };

export function identityVariables(author: NewCommit['author'], time: number): GitOptions['env'] {
  return Object.fromEntries(
    ['AUTHOR', 'COMMITTER'].flatMap((role) => [
      [`GIT_${role}_NAME`, author.name],
      [`GIT_${role}_EMAIL`, author.email],
      [`GIT_${role}_DATE`, `@${Math.floor(time / 1000)} +0000`],
    ]),
  );
}

export function commitTree(
  mirror: Mirror,
  { tree, parents, message, author, time, signing }: NewCommit,
): Promise<string> {
  return mirror.text(
    ['commit-tree', ...(signing ? ['-S'] : []), ...parents.flatMap((parent) => ['-p', parent]), tree],
    {
      env: { ...signing?.env, ...identityVariables(author, time) },
      config: signing && { 'gpg.format': signing.format, 'user.signingKey': signing.key },
      input: message,
    },
  );
}

/** A commit that only this worker ever sees: for a checkout, or for one side of a merge. */
export function scratchCommit(mirror: Mirror, tree: string, parents: string[]): Promise<string> {
  return commitTree(mirror, {
    tree,
    parents,
    author: HULA_AUTHOR,
    time: 1e12,
    message: 'Change under review',
  });
}
