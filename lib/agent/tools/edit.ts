import { z } from 'zod';
import { defineTool, pathArgument, ToolRefused } from './tool.ts';
import { asLines, writeChecked } from './write-file.ts';

/** Edits match whole lines. A text that starts or ends within a line, and appears once, is widened to them. */
function widen(file: string, old: string, replacement: string): [string, string] {
  const start = file.indexOf(old);
  if (start < 0) return [old, replacement];

  const end = start + old.length;
  const head = file.slice(file.lastIndexOf('\n', start - 1) + 1, start);
  const tail = old.endsWith('\n') ? '' : (/^.*/.exec(file.slice(end))?.[0] ?? '');
  if (head === '' && tail === '') return [old, replacement];
  if (file.includes(old, start + 1)) {
    const isLine = asLines(file).some((line) => line.trim() === asLines(old)[0]?.trim());
    if (isLine) return [old, replacement];
    throw new ToolRefused(
      'old_text appears in more than one place. Add the text around it until it is unique.',
    );
  }
  return [head + old + tail, head + replacement + tail];
}

export const edit = defineTool({
  name: 'edit',
  description:
    'Replaces a text that appears exactly once in a file. An edit that would add a syntax error is refused.',
  schema: z.object({
    path: pathArgument,
    old_text: z
      .string()
      .regex(/\S/, 'must not be blank')
      .describe('Copied exactly from the file, without line numbers'),
    new_text: z.string(),
  }),
  describe: ({ path }) => `Edited ${path}`,

  async run({ path, old_text, new_text }, context) {
    if (old_text === new_text) throw new ToolRefused('old_text and new_text are the same.');
    const [file = '', old = '', replacement = ''] = [
      (await context.files.readText(path)) ?? '',
      old_text,
      new_text,
    ].map((text) => text.replaceAll('\r\n', '\n'));
    const [search, replace] = widen(file, old, replacement);
    return writeChecked(context, path, asLines(search), asLines(replace));
  },
});
