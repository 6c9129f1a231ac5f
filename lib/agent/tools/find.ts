import { z } from 'zod';
import { globMatcher } from '../../system/glob-matcher.ts';
import type { ToolLimits } from './limits.ts';
import { showStart } from './long-results.ts';
import { SandboxFiles, splitGlob } from './sandbox-files.ts';
import { defineTool, pathArgument, type Tool } from './tool.ts';

export function findTool({ listedFiles, readsSandbox }: ToolLimits): Tool {
  return defineTool({
    name: 'find',
    description: `Finds files by name, up to ${listedFiles} of them.`,
    schema: z.object({
      name: pathArgument.describe('Part of a path, or a glob such as test_*.py or src/**/*.{js,ts}'),
    }),
    describe: ({ name }) => `Looked for files named ${name}`,

    async run({ name }, context) {
      const wanted = name.toLowerCase();
      const fitsGlob = globMatcher(wanted);
      const fits = (path: string): boolean => path.includes(wanted) || fitsGlob(path.replace(/^\//, ''));
      const show = async (found: string[], room: number): Promise<string> =>
        (await showStart(context, found, { most: listedFiles, room })) || 'No file has such a name.';

      const tracked = [...context.files.entries.keys()];
      const found = tracked.filter((path) => fits(path.toLowerCase()));
      const { folder } = splitGlob(name);
      const isOutside =
        found.length === 0 &&
        name.includes('/') &&
        folder &&
        !tracked.some((path) => path.startsWith(`${folder}/`));
      if (!isOutside || !readsSandbox || !context.sandbox) return { text: await show(found, context.room) };

      const sandbox = new SandboxFiles(context);
      const outside = (await sandbox.list(folder)).filter((path) => fits(path.toLowerCase()));
      return sandbox.withNotes({ text: await show(outside, sandbox.room) });
    },
  });
}
