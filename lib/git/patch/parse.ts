import { InputError } from '../../system/errors.ts';
import { isWordDiff, type PatchHunk, readHunk, UNMARKED } from './hunks.ts';
import { errorAt, type PatchLines } from './lines.ts';

const GIT_HEADER =
  /^(((old|new|new file|deleted file) mode \d{6}|(dis)?similarity index \d+%|index \w+\.\.\w+( \d{6})?) *$|(rename|copy) (from|to) .)/;
const EMPTY_BLOB = /^(0+$|e69d|473a0f4)/;
const NEXT_COMMIT = /^(From|commit) [0-9a-f]{7,}\b/;
/** What may follow a file's hunks: a signature, the end of a code fence, or another tool's header. */
const TRAILER = /^(-- ?$|```+\s*$|diff -\S+ .|Index: |base-commit: )/;
const BINARY_STUB = /^Binary files .* differ$/;

export const WORD_DIFF = 'this looks like a word diff. Make the patch without --word-diff.';
const BINARY_MISSING =
  'a binary file is named, but its content is missing. Make the patch with git diff --binary.';

/** Lines that stand for a change which the patch does not hold. */
const UNSUPPORTED: [RegExp, string][] = [
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with ESC
  [/^\x1b\[[\d;]*m/, 'the patch has colour codes. Make it with git diff --no-color.'],
  [BINARY_STUB, BINARY_MISSING],
  [/^Only in .*: /, 'a file is named, but its content is missing. Make the patch with diff -N.'],
  [
    /^(diff --(cc|combined) |\* Unmerged path )/,
    'this is the diff of a merge. Run git diff against the base.',
  ],
  [/^Submodule .* \w+\.\.+\w+/, 'a submodule is only summarised. Make the patch with --submodule=short.'],
  [/^@@ -\d/, 'this hunk has no --- and +++ header that names its file.'],
];

/** One file's part of a patch, with its names as they were written. */
export interface FilePatch {
  line: number;
  /** What follows `diff --git`. */
  gitNames?: string;
  /** git's lines about modes, renames and hashes. */
  headers: string[];
  /** What follows `---` and `+++`. */
  names?: [string, string];
  oldHash?: string;
  newHash?: string;
  hunks: PatchHunk[];
  /** From `GIT binary patch` on, or the one line that git writes without `--binary`. */
  binary: string[];
}

export function headerOf({ headers }: Pick<FilePatch, 'headers'>, name: RegExp): string | undefined {
  return headers.find((header) => name.test(header))?.replace(name, '');
}

/** Gives the files of each commit. git skips any line that it cannot place; here that is an error. */
export function parsePatch(input: PatchLines): FilePatch[][] {
  if (input.isAtEnd) throw new InputError('is empty. git diff leaves out new files until they are added.');

  const commits: FilePatch[][] = [[]];
  let commitLine = 0;
  let previous: FilePatch | undefined;
  while (!input.isAtEnd) {
    if (input.matches(/^diff --git /) || (input.matches(/^--- /) && input.matches(/^\+\+\+ /, 1))) {
      previous = readFile(input);
      commits.at(-1)?.push(previous);
      continue;
    }
    const [line, text] = [input.number, input.take()];
    const unsupported = UNSUPPORTED.find(([pattern]) => pattern.test(text));
    if (unsupported) throw errorAt(line, unsupported[1]);
    if (NEXT_COMMIT.test(text)) {
      commits.push([]);
      commitLine = line;
    }
    if (NEXT_COMMIT.test(text) || TRAILER.test(text)) previous = undefined;
    else if (previous && text.trim()) throw errorAt(line, explainStrayLine(previous, text, input));
  }

  if (commits.flat().length === 0)
    throw new InputError('does not apply: it holds no diff. Make one with git diff --binary.');
  if (commits.at(-1)?.length === 0)
    throw errorAt(commitLine, 'the patch looks cut off: this commit has no diff.');
  return commits.filter((files) => files.length > 0);
}

function explainStrayLine({ hunks, binary }: FilePatch, text: string, input: PatchLines): string {
  if (binary.length > 0) return 'the binary data is damaged.';
  if (hunks.length === 0) return 'a header, or an @@ line that starts a hunk, was expected here.';
  const nearby = [text, ...Array.from({ length: 10 }, (_, ahead) => input.peek(ahead) ?? '')];
  const hasMarks = hunks.at(-1)?.lines.some((line) => line.startsWith('+')) && text !== '~';
  return isWordDiff(nearby) && !hasMarks ? WORD_DIFF : UNMARKED;
}

function readFile(input: PatchLines): FilePatch {
  const line = input.number;
  const gitNames = input.matches(/^diff --git /) ? input.take().slice('diff --git '.length) : undefined;
  const headers = input.takeWhile(GIT_HEADER);
  const [oldHash, newHash] = headerOf({ headers }, /^index /)?.split(/\.\.| /) ?? [];
  const file: FilePatch = { line, gitNames, headers, oldHash, newHash, hunks: [], binary: [] };

  if (input.matches(/^GIT binary patch$/)) {
    file.binary = [input.take()];
    while (input.matches(/^(literal|delta) \d+$/)) {
      file.binary = file.binary.concat(input.take(), input.takeWhile(/^[A-Za-z](\S{5})+$/), '');
      input.takeWhile(/^$/);
    }
  } else if (input.matches(BINARY_STUB) && headerOf(file, /^deleted file /)) {
    file.binary = [input.take()];
  } else if (input.matches(/^--- /) && input.matches(/^\+\+\+ /, 1)) {
    file.names = [input.take().slice(4), input.take().slice(4)];
    while (input.matches(/^@@/)) file.hunks.push(readHunk(input));
    if (file.hunks.length === 0)
      throw errorAt(input.number, 'an @@ line that starts a hunk was expected here, like @@ -0,0 +1,3 @@.');
  } else if (
    !isCompleteWithoutHunks(file, input) &&
    !UNSUPPORTED.some(([pattern]) => input.matches(pattern))
  ) {
    throw errorAt(line, 'this file has no @@ hunk, or its header is incomplete.');
  }
  return file;
}

/** A new mode, an exact rename or copy, and an empty file need no hunk. */
function isCompleteWithoutHunks(file: FilePatch, input: PatchLines): boolean {
  const has = (name: RegExp): boolean => headerOf(file, name) !== undefined;
  if (file.oldHash && file.newHash) return EMPTY_BLOB.test(file.oldHash) && EMPTY_BLOB.test(file.newHash);
  if (has(/^(new|deleted) file /)) return !input.isAtEnd;
  if (has(/^(dis)?similarity index (?!100%)/) || has(/^dissimilarity /)) return false;
  return has(/^(similarity|rename|copy) /) ? has(/^(rename|copy) to /) : has(/^new mode /);
}
