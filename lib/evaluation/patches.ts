import { applyHandPatch } from '../git/hand-patch.ts';
import type { Mirror } from '../git/mirror.ts';
import { unlessRefused } from '../git/run.ts';
import { Snapshot } from '../git/snapshot.ts';
import { applyPatch, writeTree } from '../git/trees.ts';
import { InputError } from '../system/errors.ts';

/** A patch that was made without `--binary` names such a file, and does not hold it. */
const BINARY_STUB = /^diff --git .*\n(?:(?!diff --git |@@ ).*\n)*?Binary files .* differ\r?$\n?/gm;

/** Applies a patch as it is, or else with less context or recounted lines, since SWE-bench allows fuzz too. */
export async function applyLeniently(mirror: Mirror, base: Snapshot, patch: string): Promise<Snapshot> {
  const text = patch.includes('Binary files ') ? patch.replace(BINARY_STUB, '') : patch;
  if (text.trim() === '') return base;

  const bytes = Buffer.from(text.endsWith('\n') ? text : `${text}\n`);
  const tree =
    (await unlessRefused(applyPatch(mirror, base.treeish, bytes))) ??
    (await applyHandPatch(mirror, base.treeish, bytes).catch(async (error) => {
      if (!(error instanceof InputError)) throw error;
      for (const flags of [['--recount'], ['-C1', '--ignore-whitespace']]) {
        const loose = await unlessRefused(applyPatch(mirror, base.treeish, bytes, flags));
        if (loose) return loose;
      }
      throw new InputError(error.message.replace(/\. It must hold.*/, ''));
    }));
  return Snapshot.of(mirror, tree);
}

/** A rename counts as both of its paths. */
export function changedPaths(before: Snapshot, after: Snapshot): string[] {
  const stateOf = ({ entries }: Snapshot, path: string): string =>
    `${entries.get(path)?.oid} ${entries.get(path)?.mode}`;
  return [...new Set([...before.entries.keys(), ...after.entries.keys()])].filter(
    (path) => stateOf(before, path) !== stateOf(after, path),
  );
}

/** The tree with these paths as another has them. */
export function takePaths(mirror: Mirror, tree: string, from: Snapshot, paths: string[]): Promise<string> {
  return writeTree(mirror, tree, new Map(paths.map((path) => [path, from.entries.get(path) ?? null])));
}
