import { oneLine, shorten } from '../../contracts/wording.ts';
import { InputError } from '../system/errors.ts';
import type { Mirror } from './mirror.ts';
import { formatHunks, isWordDiff, type PatchHunk } from './patch/hunks.ts';
import { errorAt, PatchLines } from './patch/lines.ts';
import { headerOf, parsePatch, WORD_DIFF } from './patch/parse.ts';
import { type LocatedPatch, locateFiles, quote } from './patch/paths.ts';
import { GitFailure } from './run.ts';
import { Snapshot, type TreeEntry } from './snapshot.ts';
import { applyPatch } from './trees.ts';

const ADVICE = 'It must hold the whole change against the base.';

/**
 * Applies a patch that a person made or changed by hand, and gives the tree. `git apply` skips
 * what it cannot read, so the patch is parsed here first and git gets a clean copy.
 */
export async function applyHandPatch(mirror: Mirror, base: string, patch: Buffer): Promise<string> {
  const input = new PatchLines(patch);
  let tree = await Snapshot.of(mirror, base);
  for (const commit of parsePatch(input)) {
    const before = tree;
    const files = locateFiles(commit, (path) => entryAt(before, path) !== undefined);
    for (const file of files) checkAgainstBase(file, before);

    const text = files.flatMap((file) => formatFile(file, before)).join('\n');
    // This flag lets a hunk with no context apply in mid-file, where git would put it at the end.
    const flags = files.some((file) => lacksContext(file, before)) ? ['--unidiff-zero'] : [];
    try {
      const bytes = Buffer.from(`${text}\n`, 'latin1');
      tree = await Snapshot.of(
        mirror,
        await applyPatch(mirror, before.treeish, bytes, ['--recount', ...flags]),
      );
    } catch (error) {
      throw error instanceof GitFailure ? explainFailure(error, files) : error;
    }
    for (const file of new Map(files.map((file) => [file.to ?? file.from, file])).values())
      verifyResult(file, tree, input.isUtf16);
  }
  return tree.treeish;
}

function readable(path: string): string {
  return Buffer.from(path, 'latin1').toString();
}

function entryAt(tree: Snapshot, path: string | undefined): TreeEntry | undefined {
  return path === undefined ? undefined : tree.entries.get(readable(path));
}

function isForOtherVersion({ from, oldHash = '' }: LocatedPatch, base: Snapshot): boolean {
  return from !== undefined && !entryAt(base, from)?.oid.startsWith(oldHash);
}

function lacksContext(file: LocatedPatch, base: Snapshot): boolean {
  const isBare = ({ lines }: PatchHunk): boolean => !lines.some((line) => line.startsWith(' '));
  return Boolean(file.from && file.to) && !isForOtherVersion(file, base) && file.hunks.some(isBare);
}

function checkAgainstBase(file: LocatedPatch, base: Snapshot): void {
  const { line, from, oldHash, hunks } = file;
  for (const hunk of from === undefined ? hunks : []) {
    const unmarked = hunk.lines.findIndex((text) => /^[- ]/.test(text));
    if (unmarked >= 0) throw errorAt(hunk.line + unmarked + 1, 'each line of a new file must start with +.');
  }
  if (from === undefined || !oldHash || !isForOtherVersion(file, base)) return;

  const ending = `/${readable(from)}`;
  const meant = [...base.entries.values()].find(
    ({ path, oid }) => oid.startsWith(oldHash) && path.endsWith(ending),
  );
  if (meant)
    throw errorAt(
      line,
      `this is a change to ${meant.path}, but names only part of that path. Make the patch with git diff --no-relative.`,
    );
  const blind = hunks.find(({ lines }) => !lines.some((text) => /^[- ]/.test(text)));
  if (blind)
    throw errorAt(
      blind.line,
      `does not apply: this hunk has no context, and is for another version of ${readable(from)}. ${ADVICE}`,
    );
}

function formatFile(file: LocatedPatch, base: Snapshot): string[] {
  const { from, to, hunks, binary } = file;
  const [oldName, newName] = [quote(`a/${from ?? to}`), quote(`b/${to ?? from}`)];
  const entry = entryAt(base, from);
  let { headers } = file;
  if (!from && !headerOf(file, /^new file /)) headers = ['new file mode 100644', ...headers];
  if (!to && !headerOf(file, /^deleted file /))
    headers = [`deleted file mode ${entry?.mode ?? 100644}`, ...headers];
  // git deletes a binary file only by its full hash.
  if (!to && binary.length > 0 && entry && !isForOtherVersion(file, base))
    headers = [...headers, `index ${entry.oid}..${'0'.repeat(entry.oid.length)}`];

  const names = [`--- ${from ? oldName : '/dev/null'}`, `+++ ${to ? newName : '/dev/null'}`];
  const body = hunks.length > 0 ? [...names, ...formatHunks(hunks)] : binary;
  return [`diff --git ${oldName} ${newName}`, ...headers, ...body];
}

/** A hand edit changes a file's hash, so the hash is required only where something else is in doubt. */
function verifyResult(
  { line, from, to, newHash, hunks, binary }: LocatedPatch,
  tree: Snapshot,
  isUtf16: boolean,
): void {
  if (to ? newHash && entryAt(tree, to)?.oid.startsWith(newHash) : !entryAt(tree, from)) return;

  const doubt = hunks.at(-1)?.unlessVerified;
  if (doubt) throw doubt;
  // git stops at damaged binary data, applies what came before it, and reports success.
  if (binary.length > 0) throw errorAt(line, "this file's binary data is damaged.");
  if (isUtf16 && newHash && hunks.some(({ lines }) => lines.some((text) => /^\+.*[\x80-\xff]/.test(text))))
    throw errorAt(
      line,
      "this file's text is not what git wrote. PowerShell's > can garble it: use git diff --output=FILE, or save the patch as UTF-8.",
    );
}

function explainFailure({ message }: GitFailure, files: LocatedPatch[]): InputError {
  const causes = [...message.matchAll(/^(?:error|fatal): (?!while searching)(.*)/gm)].map(
    ([, cause = '']) => cause,
  );
  for (const file of files) {
    const path = readable(file.from ?? '');
    const hunk = file.hunks.find(({ oldStart }) => causes.includes(`patch failed: ${path}:${oldStart}`));
    if (!hunk) continue;
    if (
      isWordDiff(hunk.lines.filter((text) => text.startsWith(' '))) &&
      !hunk.lines.some((text) => text.startsWith('+'))
    )
      return errorAt(hunk.line, `does not apply to ${path}: ${WORD_DIFF}`);
    const cause = `does not apply: this hunk's context and removed lines are not in ${path}. Check that each added line starts with +. ${ADVICE}`;
    return hunk.unlessVerified ?? errorAt(hunk.line, cause);
  }

  const damaged = causes.some((cause) => /^(corrupt|unrecognized) binary patch/.test(cause))
    ? files.find(({ binary }) => binary.length > 0)
    : undefined;
  if (damaged) return errorAt(damaged.line, 'the binary data of this file, or of a later one, is damaged.');
  const isNamed = (path?: string): boolean =>
    path !== undefined &&
    causes.some((cause) => cause.startsWith(`${readable(path)}:`) || cause.includes(`'${readable(path)}'`));
  const file = files.find(({ from, to }) => isNamed(from) || isNamed(to));
  const cause = `does not apply (${shorten(oneLine(causes.join('; ').replaceAll(' in index', ' in the base')), 400)}). ${ADVICE}`;
  return file ? errorAt(file.line, cause) : new InputError(cause);
}
