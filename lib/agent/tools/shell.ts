import { z } from 'zod';
import { listChanges } from '../../git/trees.ts';
import { clip } from '../../system/clip.ts';
import { defineTool, sandboxOf, wholeNumber } from './tool.ts';

/** An argument may have 128 KiB, and a character up to three bytes. */
const LONGEST_COMMAND = 40_000;
const USUAL_SECONDS = 120;
const MOST_SECONDS = 1_800;
const SHOWN_CHARACTERS = 10_000;
const MOST_LISTED_FILES = 20;
const REOPENED =
  'The sandbox was restarted before this command. Your files are as they were, but background processes, ' +
  "the services' data, and perhaps ignored files and stashes are gone.";

export const shell = defineTool({
  name: 'shell',
  description:
    'Runs a shell command at the root of the repository, with no network and no input. ' +
    'Changed files are kept, unless git ignores them, and so are processes started with &. The folder and variables are not.',
  schema: z.object({
    command: z.string().trim().min(1).max(LONGEST_COMMAND, 'is too long; put it in a file first'),
    seconds: wholeNumber.optional().describe(`How long it may take; by default ${USUAL_SECONDS}`),
  }),
  describe: ({ command }) => `Ran \`${command}\``,

  async run({ command, seconds }, context) {
    const timeout = `${Math.min(seconds || USUAL_SECONDS, MOST_SECONDS)}s`;
    const { ending, output, tree, leftOut, ignored, inSubmodules, problems, isReopened } = await sandboxOf(
      context,
    ).shell(context.files.treeish, command, timeout);
    const changed = await listChanges(context.mirror, context.files.treeish, tree);
    const listed = (title: string, entries: string[]): string[] =>
      entries.length > 0 ? [`${title}: ${entries.slice(0, MOST_LISTED_FILES).join('; ')}`] : [];

    const lines = [
      `The command ${ending}.${output.trim() ? '' : ' It printed nothing.'}`,
      ...(output.trim() ? [clip(output.trimEnd(), SHOWN_CHARACTERS, 0.3)] : []),
      ...listed(
        'Files that it changed',
        changed.map(({ action, path }) => `${action} ${path}`),
      ),
      ...listed('Not kept', leftOut),
      ...listed('Ignored by git, so not part of the change unless you run `git add -f` on them', ignored),
      ...listed('Inside a submodule, so not part of the change. Edits there are undone', inSubmodules),
      ...(problems.length > 0 ? [`Dependencies may be missing. ${problems.join(' ')}`] : []),
      ...(isReopened ? [REOPENED] : []),
    ];
    return { tree, ignored, text: lines.join('\n') };
  },
});
