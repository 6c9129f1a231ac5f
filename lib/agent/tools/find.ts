import picomatch from 'picomatch';
import { z } from 'zod';
import { defineTool } from './tool.ts';

const MOST_FILES = 50;
const MOST_WILDCARDS = 6;

export const find = defineTool({
  name: 'find',
  description: `Finds files by name, up to ${MOST_FILES} of them.`,
  schema: z.object({
    name: z
      .string()
      .trim()
      .min(1)
      .max(200)
      // Each wildcard multiplies the time that a miss takes.
      .refine((name) => name.split(/\*+/).length <= MOST_WILDCARDS, 'has too many wildcards')
      .describe('Part of a path, or a pattern such as test_*.py'),
  }),
  describe: ({ name }) => `Looked for files named ${name}`,

  async run({ name }, { files }) {
    const pattern = name.replace(/^\.\//, '').replace(/[()]/g, '\\$&');
    const fits = picomatch(pattern || '*', {
      dot: true,
      nocase: true,
      noextglob: true,
      basename: !name.includes('/'),
    });
    const found = [...files.entries.keys()].filter(
      (path) => path.toLowerCase().includes(name.toLowerCase()) || fits(path),
    );
    const rest =
      found.length > MOST_FILES ? [`(And ${found.length - MOST_FILES} more. Narrow the name.)`] : [];
    return { text: [...found.slice(0, MOST_FILES), ...rest].join('\n') || 'No file has such a name.' };
  },
});
