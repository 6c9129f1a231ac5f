import { z } from 'zod';
import { listChanges } from '../../git/trees.ts';
import { showEnds } from './long-results.ts';
import { defineTool, sandboxOf, ToolRefused } from './tool.ts';

const SHOWN_CHARACTERS = 4_000;
const NOTHING_KEPT =
  'The command changed no manifest or lockfile, so nothing was kept or installed. If it was meant to, add the dependency to the manifest, and call install with no command.';

export const install = defineTool({
  name: 'install',
  description:
    'Adds or upgrades dependencies, with access to the package registries. Updates the lockfile and installs. ' +
    'Keeps only edits to manifests and lockfiles, and ends background processes. It can also ask a registry for versions.',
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
    const {
      tree,
      failure,
      output = '',
    } = await sandboxOf(context).lock(context.files.treeish, command || undefined);
    const room = Math.min(SHOWN_CHARACTERS, context.room / 2);
    const printed = await showEnds(context, (failure?.output ?? output).trim(), room);
    if (failure) throw new ToolRefused(`${failure.message}\n${printed}`);

    const changed = await listChanges(context.mirror, context.files.treeish, tree);
    if (command && changed.length === 0) return { text: `${NOTHING_KEPT}\n${printed}`.trim() };

    const problems = await sandboxOf(context).reinstall(tree);
    const lines = [
      problems.length > 0 ? `Dependencies may be missing. ${problems.join(' ')}` : 'Installed.',
      ...(changed.length > 0 ? [`Files that it changed: ${changed.map(({ path }) => path).join('; ')}`] : []),
      'Background processes have ended, and any services have restarted with no data.',
      ...(printed ? [printed] : []),
    ];
    return { tree, text: lines.join('\n') };
  },
});
