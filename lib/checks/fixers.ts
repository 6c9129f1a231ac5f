import type { ChangedFile } from '../../contracts/content.ts';
import { relativeTo } from '../environment/detect/project.ts';
import type { Workspace } from '../environment/workspace.ts';
import { isRegularFile, Snapshot } from '../git/snapshot.ts';
import { type FileChange, writeTree } from '../git/trees.ts';
import { isWithin } from '../system/paths.ts';
import { shellPath } from '../system/shell.ts';
import { onlyWhereTouched } from './touched-lines.ts';

/**
 * Runs the repository's formatters and auto-fixing linters on the changed files. Returns the tree with only
 * the fixes that relate to the change.
 */
export async function applyFixers(workspace: Workspace, tree: string, files: ChangedFile[]): Promise<string> {
  const { mirror, base, environment } = workspace.context;
  const written = await Snapshot.of(mirror, tree);
  const paths = files
    .map(({ path }) => path)
    .filter((path) => isRegularFile(written.entries.get(path) ?? { mode: '' }));
  if (environment.fixers.length === 0 || paths.length === 0) return tree;

  const treeWith = (contents: Map<string, Buffer>): Promise<string> => {
    const changes = [...contents].map(([path, bytes]): [string, FileChange] => [
      path,
      { mode: written.entries.get(path)?.mode ?? '', bytes },
    ]);
    return writeTree(mirror, tree, new Map(changes));
  };

  const whole = new Map<string, Buffer>();
  const partial = new Map<string, Buffer>();
  const originals = new Map<string, Buffer>();
  for (const [path, fixed] of (await runFixers(workspace, tree, paths)).contents) {
    const current = (await written.read(path)) ?? fixed;
    if (fixed.equals(current)) continue;
    const original = await base.read(files.find((file) => file.path === path)?.from ?? path);
    const narrow = original ? onlyWhereTouched(original, current, fixed) : fixed;

    whole.set(path, fixed);
    if (!original || narrow.equals(fixed)) continue;
    partial.set(path, narrow);
    if (base.entries.has(path)) originals.set(path, original);
  }

  // If a file was clean on the base, all fixes to it result from the change, so keep them all.
  const onBase = await runFixers(workspace, base.treeish, [...originals.keys()]);
  for (const [path, fixed] of onBase.contents) {
    if (onBase.isClean && originals.get(path)?.equals(fixed)) partial.delete(path);
  }

  // Detect broken partial fixes, such as half of a moved import: fixing them again gives a different result.
  const { contents: finished } = await runFixers(workspace, await treeWith(partial), [...partial.keys()]);
  const taken = new Map(whole);
  for (const [path, narrow] of partial) {
    if (finished.get(path)?.equals(whole.get(path) ?? narrow)) taken.set(path, narrow);
    else taken.delete(path);
  }

  const result = await treeWith(taken);
  await workspace.checkout.show(result);
  return result;
}

/** Returns the fixed files, and whether every fixer exited with code 0. */
async function runFixers(
  workspace: Workspace,
  tree: string,
  paths: string[],
): Promise<{ contents: Map<string, Buffer>; isClean: boolean }> {
  const { context, checkout } = workspace;
  const contents = new Map<string, Buffer>();
  let isClean = true;
  if (paths.length === 0) return { contents, isClean };

  await checkout.show(tree);
  for (const { run, folder, files } of context.environment.fixers) {
    const own = paths.filter((path) => isWithin(path, folder) && (files?.test(path) ?? true));
    if (own.length === 0) continue;
    const words = own.map((path) => shellPath(relativeTo(folder, path))).join(' ');
    const { exitCode } = await workspace.run(
      run.replaceAll('{files}', () => words),
      { folder },
    );
    // A killed fixer may have left a file half written.
    if (exitCode === null) return { contents, isClean: false };
    isClean &&= exitCode === 0;
  }

  const fixed = await Snapshot.of(context.mirror, (await checkout.capture(paths)).tree);
  const entries = paths.flatMap((path) => fixed.entries.get(path) ?? []).filter(isRegularFile);
  for await (const { path, bytes } of fixed.readMany(entries)) contents.set(path, bytes);
  return { contents, isClean };
}
