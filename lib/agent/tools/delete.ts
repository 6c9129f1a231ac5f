import { z } from 'zod';
import { count } from '../../../contracts/wording.ts';
import { WorkingTree } from '../../edit/working-tree.ts';
import { writeTree } from '../../git/trees.ts';
import { defineTool, pathArgument } from './tool.ts';

export const deleteTool = defineTool({
  name: 'delete',
  description: 'Deletes a file, or a folder with all that is in it.',
  schema: z.object({ path: pathArgument }),
  describe: ({ path }) => `Deleted ${path}`,

  async run({ path }, { mirror, files }) {
    const tree = new WorkingTree(files);
    const inside = tree.filesIn(path);
    for (const file of inside.length > 0 ? inside : [path]) tree.delete(file);
    return {
      tree: await writeTree(mirror, files.treeish, tree.changes),
      text: `Deleted ${path}${inside.length > 0 ? `, with ${count(inside.length, 'file')}` : ''}.`,
    };
  },
});
