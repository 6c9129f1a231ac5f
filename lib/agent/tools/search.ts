import { z } from 'zod';
import { count, shorten } from '../../../contracts/wording.ts';
import { type GrepResult, grep } from '../../git/grep.ts';
import { GitFailure } from '../../git/run.ts';
import { defineTool, pathArgument, ToolRefused } from './tool.ts';

const MOST_HITS = 50;
const MOST_FILES = 25;

export function describeHits({ counts, hits }: GrepResult): string {
  if (hits.length > 0)
    return hits.map(({ path, line, text }) => `${path}:${line}: ${shorten(text.trim(), 200)}`).join('\n');
  if (counts.size === 0) return 'No line matches.';

  const total = [...counts.values()].reduce((sum, found) => sum + found, 0);
  const busiest = [...counts].sort(([, a], [, b]) => b - a).slice(0, MOST_FILES);
  return [
    `${count(total, 'line')} in ${count(counts.size, 'file')} match, which is too many to show. Narrow the text or the path. The files with most:`,
    ...busiest.map(([path, found]) => `${path} (${found})`),
  ].join('\n');
}

export const search = defineTool({
  name: 'search',
  description: `Finds the lines that contain a text, up to ${MOST_HITS} of them. Case counts.`,
  schema: z.object({
    text: z
      .string()
      .min(1)
      .max(1_000)
      .regex(/^[^\n]*$/, 'must be one line'),
    path: pathArgument
      .optional()
      .describe('A file, a folder or a pattern such as *.py; by default everywhere'),
    regex: z.boolean().optional().describe('Whether the text is a POSIX extended regular expression'),
  }),
  describe: ({ text, path }) => `Searched for "${text}"${path ? ` in ${path}` : ''}`,

  async run({ text, path, regex }, { mirror, files }) {
    try {
      return {
        text: describeHits(
          await grep(mirror, files.treeish, { pattern: text, isRegex: regex, within: path, most: MOST_HITS }),
        ),
      };
    } catch (error) {
      if (!(error instanceof GitFailure)) throw error;
      throw new ToolRefused(`The search failed: ${error.message.replaceAll(mirror.path, '.')}`);
    }
  },
});
