import { z } from 'zod';
import { count } from '../../../contracts/wording.ts';
import { rewriteFile } from '../../edit/apply.ts';
import { EditRefused } from '../../edit/replace.ts';
import { linesHolding, replaceAll } from '../../edit/replace-all.ts';
import type { ToolLimits } from './limits.ts';
import { asLines } from './show-lines.ts';
import {
  defineTool,
  flag,
  type Observation,
  pathArgument,
  type Tool,
  type ToolContext,
  ToolRefused,
} from './tool.ts';
import { changesOf, syntaxRule, writeChecked } from './write-file.ts';

const MOST_LISTED_LINES = 30;

function listLines(places: number[]): string {
  const lines = [...new Set(places)];
  const listed = lines.slice(0, MOST_LISTED_LINES).join(', ');
  return `${lines.length === 1 ? 'line' : 'lines'} ${listed}${lines.length > MOST_LISTED_LINES ? ', …' : ''}`;
}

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
      `old_text appears in more than one place (${listLines(linesHolding(file, old))}). Add the text around it until it is unique, or set replace_all to true.`,
    );
  }
  return [head + old + tail, head + replacement + tail];
}

async function editEverywhere(
  context: ToolContext,
  limits: ToolLimits,
  { path, old, replacement }: { path: string; old: string; replacement: string },
): Promise<Observation> {
  let places: number[] = [];
  const changes = await rewriteFile(context.files, path, (text) => {
    const replaced = replaceAll(text, old, replacement);
    places = replaced.places;
    return replaced.text;
  }).catch((error) => {
    if (!(error instanceof EditRefused)) throw error;
    throw new ToolRefused(`${path}: ${error.message.replace('the SEARCH text', 'old_text')}`);
  });
  const done = `Replaced ${count(places.length, 'occurrence')}, at ${listLines(places)}.`;
  return writeChecked(context, limits, { path, changes, done, shownLines: asLines(replacement).length });
}

export function editTool(limits: ToolLimits): Tool {
  return defineTool({
    name: 'edit',
    description: `Replaces a text that appears exactly once in a file.${syntaxRule(limits)}`,
    schema: z.object({
      path: pathArgument,
      old_text: z
        .string()
        .regex(/\S/, 'must not be blank')
        .describe('Copied exactly from the file, without line numbers'),
      new_text: z.string(),
      replace_all: flag.optional().describe('Replaces every occurrence instead'),
    }),
    describe: ({ path }) => `Edited ${path}`,

    async run({ path, old_text, new_text, replace_all }, context) {
      if (old_text === new_text) throw new ToolRefused('old_text and new_text are the same.');
      const [old = '', replacement = ''] = [old_text, new_text].map((text) => text.replaceAll('\r\n', '\n'));
      if (replace_all) return editEverywhere(context, limits, { path, old, replacement });

      const file = (await context.files.readText(path)) ?? '';
      const [search = [], replace = []] = widen(file, old, replacement).map(asLines);
      const changes = await changesOf(context, path, search, replace);
      return writeChecked(context, limits, { path, changes, done: 'Edited.', shownLines: replace.length });
    },
  });
}
