import { applyEdits } from '../../edit/apply.ts';
import { writeTree } from '../../git/trees.ts';
import { findNewSyntaxErrors } from '../../syntax/errors.ts';
import { readableText } from '../../system/encoding.ts';
import { type Observation, type ToolContext, ToolRefused } from './tool.ts';
import { showLines, WINDOW_LINES } from './view.ts';

const CONTEXT_LINES = 4;

export function asLines(text: string): string[] {
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
}

/** Applies one block by the rules for all edits, unless it would add a syntax error, and shows the place. */
export async function writeChecked(
  { mirror, files }: ToolContext,
  path: string,
  search: string[],
  replace: string[],
): Promise<Observation> {
  const applied = await applyEdits(files, [{ kind: 'block', path, splits: [{ search, replace }] }]);
  if (!applied.ok)
    throw new ToolRefused(applied.problems.join('\n').replaceAll('the SEARCH text', 'old_text'));

  const written = applied.changes.get(path);
  const [before, after = ''] = [
    await files.readText(path),
    written && 'bytes' in written ? readableText(written.bytes) : '',
  ];
  const [error] = (await findNewSyntaxErrors(path, before, after)) ?? [];
  if (error) {
    const place = showLines(path, after, error.line - CONTEXT_LINES, 2 * CONTEXT_LINES + 1);
    throw new ToolRefused(
      `It would add a syntax error at line ${error.line} (${error.message}). The file is as it was. It would have read:\n${place}`,
    );
  }

  const tree = await writeTree(mirror, files.treeish, applied.changes);
  if (before === undefined) return { tree, text: `Created ${path}.` };
  const old = asLines(before);
  const first = asLines(after).findIndex((line, index) => line !== old[index]) + 1 || asLines(after).length;
  const length = Math.min(replace.length + 2 * CONTEXT_LINES, WINDOW_LINES / 2);
  return { tree, text: `Edited. ${showLines(path, after, first - CONTEXT_LINES, length)}` };
}
