import { z } from 'zod';
import { defineTool, pathArgument, ToolRefused } from './tool.ts';
import { asLines, writeChecked } from './write-file.ts';

export const create = defineTool({
  name: 'create',
  description: 'Makes a new file. One with a syntax error is refused.',
  schema: z.object({ path: pathArgument, content: z.string() }),
  describe: ({ path }) => `Created ${path}`,

  async run({ path, content }, context) {
    if (context.files.entries.get(path)?.size)
      throw new ToolRefused(`${path} exists. Use edit, or remove it with the shell first.`);
    return writeChecked(context, path, [], asLines(content));
  },
});
