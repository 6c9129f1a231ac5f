import { applyEdits } from '../../edit/apply.ts';
import { type FileChange, writeOneFile } from '../../git/trees.ts';
import { findNewSyntaxErrors } from '../../syntax/errors.ts';
import { readableText } from '../../system/encoding.ts';
import type { ToolLimits } from './limits.ts';
import { asLines, showLines } from './show-lines.ts';
import { type Observation, type ToolContext, ToolRefused } from './tool.ts';

const CONTEXT_LINES = 4;
const MOST_SHOWN_LINES = 50;
const LINE_CHARACTERS = 400;

export function syntaxRule({ refusesSyntaxErrors }: ToolLimits): string {
  return refusesSyntaxErrors ? ' A new syntax error is refused.' : '';
}

/** The changes that one block makes, by the rules for all edits. */
export async function changesOf(
  { files }: ToolContext,
  path: string,
  search: string[],
  replace: string[],
): Promise<Map<string, FileChange>> {
  const applied = await applyEdits(files, [{ kind: 'block', path, splits: [{ search, replace }] }]);
  if (applied.ok) return applied.changes;
  throw new ToolRefused(applied.problems.join('\n').replaceAll('the SEARCH text', 'old_text'));
}

/** Writes one file's changes, and checks its syntax. With `shownLines`, the result shows the first changed place. */
export async function writeChecked(
  { mirror, files, room }: ToolContext,
  { refusesSyntaxErrors }: ToolLimits,
  edit: { path: string; changes: Map<string, FileChange>; done: string; shownLines?: number },
): Promise<Observation> {
  const { path, changes, done, shownLines } = edit;
  const written = changes.get(path);
  if (!written || !('bytes' in written)) throw new Error(`The edit gave no content for ${path}.`);
  const before = await files.readText(path);
  const after = readableText(written.bytes) ?? '';
  const lines = asLines(after);
  const showAround = (line: number, length: number): string => {
    const first = Math.max(1, line - CONTEXT_LINES);
    const last = first + Math.min(length + 2 * CONTEXT_LINES, MOST_SHOWN_LINES) - 1;
    return showLines(path, lines, { first, last, lineCharacters: LINE_CHARACTERS, room: room * 0.8 }).text;
  };

  const [error] = (await findNewSyntaxErrors(path, before, after)) ?? [];
  const problem = error && `a syntax error at line ${error.line} (${error.message})`;
  if (error && refusesSyntaxErrors)
    throw new ToolRefused(
      `It would add ${problem}. The file is as it was. It would have read:\n${showAround(error.line, 1)}`,
    );

  const tree = await writeOneFile(mirror, files, { path, ...written });
  if (error)
    return {
      tree,
      text: `${done} It seems to have added ${problem}. Fix that if it is real.\n${showAround(error.line, 1)}`,
    };
  if (shownLines === undefined) return { tree, text: done };
  const old = asLines(before ?? '');
  const first = lines.findIndex((line, index) => line !== old[index]) + 1 || lines.length;
  return { tree, text: `${done} ${showAround(first, shownLines)}` };
}
