import { codeBlock } from '../../contracts/markdown.ts';
import { count } from '../../contracts/wording.ts';
import { excerpt, type Focus } from './excerpt.ts';

export interface FileView {
  path: string;
  /** Undefined for a file that is not text. */
  text: string | undefined;
  focus: Focus;
  /** Context gets less room than a file that is to be changed. */
  isContext: boolean;
}

/** Beyond this, more of one file costs tokens and attention without helping. */
const MOST_CHARACTERS = { changed: 36_000, context: 12_000 };
const HEADING_CHARACTERS = 70;
const SMALLEST_EXCERPT = 150;

/** Shows each file whole if its share of the room allows, and in part if not. */
export async function showFiles(files: FileView[], room: number, isUncapped = false): Promise<string> {
  const weightOf = (file: FileView): number => (file.isContext ? 1 : 3);
  const sizeOf = (file: FileView): number => file.text?.length ?? 0;
  const views = new Map<FileView, string>();
  let left = room - files.reduce((sum, { path }) => sum + path.length + HEADING_CHARACTERS, 0);
  let weights = files.reduce((sum, file) => sum + weightOf(file), 0);

  // Small files go first, so that the room they leave goes to the large ones.
  for (const file of files.toSorted((a, b) => sizeOf(a) / weightOf(a) - sizeOf(b) / weightOf(b))) {
    const most = MOST_CHARACTERS[file.isContext && file.focus.pinned.length === 0 ? 'context' : 'changed'];
    const view = await showFile(
      file,
      Math.min(isUncapped ? room : most, (Math.max(0, left) * weightOf(file)) / weights),
    );
    views.set(file, view);
    left -= Math.max(0, view.length - file.path.length - HEADING_CHARACTERS);
    weights -= weightOf(file);
  }
  return files.map((file) => views.get(file)).join('\n\n');
}

async function showFile({ path, text, focus }: FileView, room: number): Promise<string> {
  if (text === undefined) return `## ${path} (not a text file, or too large; it cannot be edited)`;
  if (text === '') return `## ${path} (empty)`;

  const lines = count(text.replace(/\n$/, '').split('\n').length, 'line');
  if (text.length <= room) return `## ${path} (whole, ${lines})\n${codeBlock(text)}`;
  if (room < SMALLEST_EXCERPT) return `## ${path} (${lines}, no room to show it)`;
  return `## ${path} (${lines}, shown in part)\n${await excerpt(path, text, focus, room)}`;
}
