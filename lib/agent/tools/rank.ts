import { z } from 'zod';
import { openCorpus } from '../../search/index/corpus.ts';
import { locate, top } from '../../search/locate.ts';
import { showStart } from './long-results.ts';
import { defineTool } from './tool.ts';

const RANKED_FILES = 20;

export const rank = defineTool({
  name: 'rank',
  description:
    'Ranks the files that a description in words is likeliest to be about. For when you know no exact text.',
  schema: z.object({ query: z.string().trim().min(1).max(10_000) }),
  describe: ({ query }) => `Ranked the files for "${query}"`,

  async run({ query }, context) {
    const { mirror, home, baseCommit, files } = context;
    const [title = '', ...description] = query.split('\n');
    const corpus = await openCorpus(mirror, home, baseCommit);
    const ranked = await locate(
      mirror,
      corpus,
      { title, description: description.join('\n') },
      top(RANKED_FILES),
    );
    const lines = ranked
      .filter(({ path }) => files.entries.has(path))
      .map(
        ({ path, reason, symbols }) =>
          `${path}${symbols.length > 0 ? ` (${symbols.join(', ')})` : ''}: ${reason}`,
      );
    return { text: (await showStart(context, lines)) || 'No file fits these words.' };
  },
});
