import {
  pageSchema,
  SCREENSHOT_FILE,
  SCREENSHOT_TIMEOUT,
  screenshotScript,
} from '../../evidence/screenshots.ts';
import { showImage } from './image.ts';
import { showEnds } from './long-results.ts';
import { SandboxFiles } from './sandbox-files.ts';
import { defineTool, sandboxOf, ToolRefused } from './tool.ts';

export const screenshot = defineTool({
  name: 'screenshot',
  description:
    'Starts a web application, shows you one of its pages in Chromium, and stops it again. Files that it writes are not kept.',
  schema: pageSchema,
  describe: ({ url }) => `Took a screenshot of ${url}`,

  async run(page, context) {
    const { treeish } = context.files;
    const { exitCode, ending, output } = await sandboxOf(context).shell(
      treeish,
      screenshotScript(page),
      SCREENSHOT_TIMEOUT,
    );
    if (exitCode !== 0) {
      const log = await showEnds(context, output.trim(), context.room / 2);
      return { text: `There is no screenshot.${exitCode === null ? ` The command ${ending}.` : ''}\n${log}` };
    }
    const bytes = await new SandboxFiles(context).readTemporary(SCREENSHOT_FILE);
    if (!bytes) throw new ToolRefused('The picture could not be read.');
    return showImage(page.url, bytes);
  },
});
