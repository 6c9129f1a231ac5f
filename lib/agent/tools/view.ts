import { z } from 'zod';
import { shorten } from '../../../contracts/wording.ts';
import { WorkingTree } from '../../edit/working-tree.ts';
import { defineTool, pathArgument, ToolRefused, wholeNumber } from './tool.ts';

export const WINDOW_LINES = 100;
const LONGEST_LINE = 400;

/** Numbered lines of a file, from `first` on, with a hint on how to see the rest. */
export function showLines(path: string, text: string, first: number, most = WINDOW_LINES): string {
  if (text === '') return `${path} is empty.`;
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const start = Math.max(1, Math.min(first, lines.length));
  const shown = lines.slice(start - 1, start - 1 + most);
  const end = start + shown.length - 1;
  return [
    `${path}, lines ${start}-${end} of ${lines.length}:`,
    ...shown.map((line, index) => `${start + index}\t${shorten(line, LONGEST_LINE)}`),
    ...(end < lines.length && most === WINDOW_LINES ? [`(For more, view from line ${end + 1}.)`] : []),
  ].join('\n');
}

function listFolder(paths: string[], folder: string): string[] {
  const prefix = folder && `${folder}/`;
  return [
    ...new Set(
      paths.flatMap((path) =>
        path.startsWith(prefix) ? path.slice(prefix.length).replace(/\/.*/s, '/') : [],
      ),
    ),
  ];
}

export const view = defineTool({
  name: 'view',
  description: `Shows ${WINDOW_LINES} numbered lines of a file, or lists a folder.`,
  schema: z.object({ path: pathArgument, line: wholeNumber.optional().describe('The first line to show') }),
  describe: ({ path, line }) => `Viewed ${path || 'the root folder'}${line ? ` from line ${line}` : ''}`,

  async run({ path, line = 1 }, { files }) {
    const children = files.entries.has(path) ? [] : listFolder([...files.entries.keys()], path);
    if (children.length > 0)
      return { text: showLines(`The folder ${path || '.'}`, children.join('\n'), line) };
    if (!path) throw new ToolRefused('The repository has no files.');
    return { text: showLines(path, (await new WorkingTree(files).readText(path)).text, line) };
  },
});
