import type { FileChange } from '../git/trees.ts';
import { type Encoding, encodeText, findUnencodable, UTF8 } from '../system/encoding.ts';
import type { Edit, Split } from './blocks.ts';
import { isBlank } from './lines.ts';
import { EditRefused, refusePlaceholders, replaceInText, SearchMissed } from './replace.ts';
import { type FileSource, WorkingTree } from './working-tree.ts';

export type Applied = { ok: true; changes: Map<string, FileChange> } | { ok: false; problems: string[] };

/** Applies all of the edits or none. Every error is reported, so that one more reply can fix them all. */
export async function applyEdits(source: FileSource, edits: Edit[]): Promise<Applied> {
  const tree = new WorkingTree(source);
  const problems: string[] = [];

  for (const edit of edits) {
    try {
      if (edit.kind === 'delete') tree.delete(edit.path);
      else if (edit.kind === 'rename') tree.rename(edit.path, edit.to);
      else await applyToMatchingFile(tree, edit.path, edit.splits, edits);
    } catch (error) {
      if (!(error instanceof EditRefused)) throw error;
      problems.push(`${edit.path}: ${error.message}`);
    }
  }
  return problems.length > 0 ? { ok: false, problems } : { ok: true, changes: tree.changes };
}

/** Gives a file a new text, in its own encoding and with its own mode. */
export async function rewriteFile(
  source: FileSource,
  path: string,
  rewrite: (text: string) => string,
): Promise<Map<string, FileChange>> {
  const { text, encoding, mode } = await new WorkingTree(source).readText(path);
  return new Map([[path, { mode, bytes: encodeStrictly(rewrite(text), encoding) }]]);
}

/** Models sometimes put a block under the path of another file that they are editing. */
async function applyToMatchingFile(
  tree: WorkingTree,
  path: string,
  splits: Split[],
  edits: Edit[],
): Promise<void> {
  try {
    await applyBlock(tree, path, splits);
  } catch (error) {
    if (!(error instanceof SearchMissed)) throw error;
    const [home, ...others] = await filesHolding(tree, splits[0]?.search ?? [], edits);
    if (home === undefined || others.length > 0) throw error;
    await applyBlock(tree, home, splits);
  }
}

/** Only exact text of some length counts, since a line or two can appear in another file by chance. */
async function filesHolding(tree: WorkingTree, search: string[], edits: Edit[]): Promise<string[]> {
  if (search.filter((line) => !isBlank(line)).length < 3) return [];

  const holders: string[] = [];
  for (const path of new Set(edits.map((edit) => edit.path))) {
    const file = await tree.readText(path).catch(() => undefined);
    if (`\n${file?.text}\n`.replaceAll('\r\n', '\n').includes(`\n${search.join('\n')}\n`)) holders.push(path);
  }
  return holders;
}

async function applyBlock(tree: WorkingTree, path: string, splits: Split[]): Promise<void> {
  const wholeFile = splits.find(({ search }) => search.every(isBlank))?.replace;
  if (wholeFile && !tree.has(path)) {
    tree.create(path, encodeStrictly(newFileText(wholeFile), UTF8));
    return;
  }

  const { text, encoding, mode } = await tree.readText(path);
  if (wholeFile && text !== '') {
    throw new EditRefused(
      'an empty SEARCH creates a file, and this one exists. To add to it, search for the lines beside the new ones.',
    );
  }
  tree.write(
    path,
    mode,
    encodeStrictly(wholeFile ? newFileText(wholeFile) : replaceInText(text, splits), encoding),
  );
}

function newFileText(lines: string[]): string {
  refusePlaceholders(lines, 0, []);
  return lines.map((line) => `${line}\n`).join('');
}

function encodeStrictly(text: string, encoding: Encoding): Buffer {
  const character = findUnencodable(text, encoding);
  if (character === undefined) return encodeText(text, encoding);
  throw new EditRefused(
    `the file is in ${encoding.name}, which cannot hold "${character}". Use an escape sequence.`,
  );
}
