import { z } from 'zod';
import { listChanges } from '../../git/trees.ts';
import { showEnds } from './long-results.ts';
import { defineTool, sandboxOf, ToolRefused } from './tool.ts';

const SHOWN_CHARACTERS = 4_000;

export const install = defineTool({
  name: 'install',
  description:
    'Adds or upgrades dependencies, with access to the package registries. Updates the lockfile and installs. ' +
    'Keeps only edits to manifests and lockfiles, and ends background processes.',
  schema: z.object({
    command: z
      .string()
      .trim()
      .max(2_000)
      .optional()
      .describe(
        "With the project's own tool, such as `pnpm add zod`. Omit it if you have edited the manifest",
      ),
  }),
  describe: ({ command }) =>
    command ? `Ran the install command \`${command}\`` : 'Installed the dependencies',

  async run({ command }, context) {
    const { tree, failure } = await sandboxOf(context).lock(context.files.treeish, command || undefined);
    if (failure) {
      const room = Math.min(SHOWN_CHARACTERS, context.room / 2);
      throw new ToolRefused(`${failure.message}\n${await showEnds(context, failure.output, room)}`);
    }
    const changed = await listChanges(context.mirror, context.files.treeish, tree);
    if (command && changed.length === 0)
      throw new ToolRefused(
        'The command changed no manifest or lockfile, so nothing was kept. Add the dependency to the manifest, and call install with no command.',
      );

    const problems = await sandboxOf(context).reinstall(tree);
    const lines = [
      problems.length > 0 ? `Dependencies may be missing. ${problems.join(' ')}` : 'Installed.',
      ...(changed.length > 0 ? [`Files that it changed: ${changed.map(({ path }) => path).join('; ')}`] : []),
      'Background processes have ended, and services are empty again.',
    ];
    return { tree, text: lines.join('\n') };
  },
});
