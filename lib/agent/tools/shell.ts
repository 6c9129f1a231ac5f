import { constants } from 'node:os';
import { z } from 'zod';
import type { CommandResult } from '../../environment/sandbox/session.ts';
import { listChanges } from '../../git/trees.ts';
import type { ToolLimits } from './limits.ts';
import { showEnds } from './long-results.ts';
import { defineTool, sandboxOf, type Tool, wholeNumber } from './tool.ts';

/** An argument may have 128 KiB, and a character up to three bytes. */
const LONGEST_COMMAND = 40_000;
const USUAL_SECONDS = 120;
const MOST_SECONDS = 1_800;
const MOST_LISTED_FILES = 50;
/** A shell reports death by a signal as this plus the signal's number. */
const SIGNAL_CODES = 128;
export const REOPENED =
  'The sandbox was restarted before this command, as it is after a pause. Your files are as they were, and any ' +
  "services run again. Background processes, the services' data, and perhaps ignored files and stashes are gone.";

function explainEnding({ exitCode, ending }: CommandResult, timeout: string): string {
  const signal = Object.entries(constants.signals).find(([, number]) => number + SIGNAL_CODES === exitCode);
  if (signal) return `The command ${ending} (${signal[0]}).`;
  if (exitCode !== null) return `The command ${ending}.`;
  const advice = ending.endsWith(`after ${timeout}`) ? ' Allow it more seconds, or start it with &.' : '';
  return `The command ${ending}, and has no exit code. Background processes ended with it.${advice}`;
}

function listed(title: string, entries: string[]): string[] {
  const more = entries.length > MOST_LISTED_FILES ? `; and ${entries.length - MOST_LISTED_FILES} more` : '';
  return entries.length > 0 ? [`${title}: ${entries.slice(0, MOST_LISTED_FILES).join('; ')}${more}`] : [];
}

export function shellTool({ outputCharacters }: ToolLimits): Tool {
  return defineTool({
    name: 'shell',
    description:
      'Runs a shell command at the root of the repository, with no network and no input. ' +
      'Changed files last until later calls, unless git ignores them, and so do processes started with &. `cd` and `export` do not. ' +
      'A pipeline at the end fails if any part of it does.',
    schema: z.object({
      command: z.string().trim().min(1).max(LONGEST_COMMAND, 'is too long; put it in a file first'),
      seconds: wholeNumber.optional().describe(`How long it may take; by default ${USUAL_SECONDS}`),
    }),
    describe: ({ command }) => `Ran \`${command}\``,

    async run({ command, seconds }, context) {
      const timeout = `${Math.min(seconds || USUAL_SECONDS, MOST_SECONDS)}s`;
      const result = await sandboxOf(context).shell(context.files.treeish, command, timeout);
      const { tree, leftOut, ignored, inSubmodules, problems, isReopened } = result;
      const changed = await listChanges(context.mirror, context.files.treeish, tree);
      const notes = [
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

      const ending = explainEnding(result, timeout);
      const output = result.output.trimEnd();
      const room = Math.min(outputCharacters, context.room - [ending, ...notes, ''].join('\n').length);
      const lines = output
        ? [ending, await showEnds(context, output, room)]
        : [`${ending} It printed nothing.`];
      return { tree, ignored, text: [...lines, ...notes].join('\n') };
    },
  });
}
