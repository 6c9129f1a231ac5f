import { z } from 'zod';
import { rewriteFile } from '../../edit/apply.ts';
import { replaceWholeText } from '../../edit/replace.ts';
import type { ToolLimits } from './limits.ts';
import { asLines } from './show-lines.ts';
import { defineTool, flag, pathArgument, type Tool, ToolRefused } from './tool.ts';
import { changesOf, syntaxRule, writeChecked } from './write-file.ts';

export function createTool(limits: ToolLimits): Tool {
  return defineTool({
    name: 'create',
    description: `Writes a whole file.${syntaxRule(limits)}`,
    schema: z.object({
      path: pathArgument,
      content: z.string(),
      overwrite: flag.optional().describe('Needed if the file exists'),
    }),
    describe: ({ path, overwrite }) => `${overwrite ? 'Wrote' : 'Created'} ${path}`,

    async run({ path, content, overwrite }, context) {
      const lines = asLines(content);
      if (!context.files.entries.get(path)?.size) {
        const changes = await changesOf(context, path, [], lines);
        return writeChecked(context, limits, { path, changes, done: `Created ${path}.` });
      }
      if (!overwrite) throw new ToolRefused(`${path} exists. Use edit, or set overwrite to true.`);
      const changes = await rewriteFile(context.files, path, (text) => replaceWholeText(text, lines));
      return writeChecked(context, limits, { path, changes, done: `Overwrote ${path}.` });
    },
  });
}
