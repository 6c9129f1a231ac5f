import { type ImageMeta, imageMeta } from 'image-meta';
import { z } from 'zod';
import { shorten } from '../../../contracts/wording.ts';
import { WorkingTree } from '../../edit/working-tree.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { defineTool, type Observation, pathArgument, ToolRefused, wholeNumber } from './tool.ts';

export const WINDOW_LINES = 100;
const LONGEST_LINE = 400;
/** What every vendor takes: these types, 5 MB in base64, and 8,000 pixels a side. */
const IMAGES = { names: /\.(png|jpe?g|gif|webp)$/i, bytes: 3_750_000, pixels: 8_000 };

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

async function showImage(files: Snapshot, path: string, size: number): Promise<Observation> {
  if (size > IMAGES.bytes)
    throw new ToolRefused(`${path} is an image of more than ${IMAGES.bytes / 1e6} MB.`);
  const bytes = (await files.read(path)) ?? Buffer.alloc(0);
  const {
    type = '',
    width = 0,
    height = 0,
  } = await Promise.resolve(bytes)
    .then(imageMeta)
    .catch((): Partial<ImageMeta> => ({}));
  if (!IMAGES.names.test(`.${type}`)) throw new ToolRefused(`${path} is not a PNG, JPEG, GIF or WebP image.`);

  const text = `${path} is an image of ${width} by ${height} pixels`;
  if (Math.max(width, height) > IMAGES.pixels) throw new ToolRefused(`${text}, which is too large to show.`);
  return {
    text: `${text}.`,
    image: { name: path, mediaType: `image/${type.replace('jpg', 'jpeg')}`, bytes },
  };
}

export const view = defineTool({
  name: 'view',
  description: `Shows ${WINDOW_LINES} numbered lines of a file, shows an image, or lists a folder.`,
  schema: z.object({ path: pathArgument, line: wholeNumber.optional().describe('The first line to show') }),
  describe: ({ path, line }) => `Viewed ${path || 'the root folder'}${line ? ` from line ${line}` : ''}`,

  async run({ path, line = 1 }, { files }) {
    const children = files.entries.has(path) ? [] : listFolder([...files.entries.keys()], path);
    if (children.length > 0)
      return { text: showLines(`The folder ${path || '.'}`, children.join('\n'), line) };
    if (!path) throw new ToolRefused('The repository has no files.');
    const entry = files.entries.get(path);
    if (entry && IMAGES.names.test(path)) return showImage(files, path, entry.size);
    return { text: showLines(path, (await new WorkingTree(files).readText(path)).text, line) };
  },
});
