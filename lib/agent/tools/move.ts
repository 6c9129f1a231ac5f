import { z } from 'zod';
import { count } from '../../../contracts/wording.ts';
import { WorkingTree } from '../../edit/working-tree.ts';
import { writeTree } from '../../git/trees.ts';
import { defineTool, pathArgument } from './tool.ts';

export const move = defineTool({
  name: 'move',
  description: 'Moves or renames a file or a folder.',
  schema: z.object({
    path: pathArgument,
    to: pathArgument.describe('Its whole new path, which must be free'),
  }),
  describe: ({ path, to }) => `Moved ${path} to ${to}`,

  async run({ path, to }, { mirror, files }) {
    const tree = new WorkingTree(files);
    const inside = tree.filesIn(path);
    if (inside.length > 0) tree.renameFolder(path, to);
    else tree.rename(path, to);
    return {
      tree: await writeTree(mirror, files.treeish, tree.changes),
      text: `Moved ${path} to ${to}${inside.length > 0 ? `, with ${count(inside.length, 'file')}` : ''}.`,
    };
  },
});
