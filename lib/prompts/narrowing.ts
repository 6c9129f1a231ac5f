import { z } from 'zod';
import { codeBlock } from '../../contracts/markdown.ts';
import type { Definition } from '../syntax/definitions.ts';
import { outlineOf } from './excerpt.ts';
import { type FittedPrompt, layOut, shareOut } from './layout.ts';
import { readJson } from './replies.ts';
import { type Brief, closingSections, openingSections, ROLE } from './sections.ts';
import { drawTree } from './tree.ts';

const FROM_TREE = `${ROLE}

This step: from the repository's tree, choose the files that most likely must change to resolve the issue, at most five, \
and the existing test file where its test belongs.

Answer with one JSON object and nothing else, likeliest file first, with whole paths:
{"files": [{"path": "src/dates.py", "reason": "Likely parses dates, where the time zone is lost."}]}`;

const FROM_OUTLINES = `${ROLE}

This step: from the outlines of these files, choose the classes, functions and methods that must be read or changed to \
resolve the issue. The next steps are shown their whole code. Leave out a file that is not needed.

Answer with one JSON object and nothing else:
{"files": [{"path": "src/dates.py", "symbols": ["parse_date", "Calendar.add"]}]}`;

/** More of a tree costs tokens and does not help. */
const MOST_TREE_CHARACTERS = 120_000;

/** `paths` are in the order in which they are kept if the whole tree does not fit. */
export function treePrompt(brief: Brief, paths: string[], tokens: number): Promise<FittedPrompt> {
  const fill = (room: number): string => {
    let kept = paths.length;
    while (kept > 1 && drawTree(paths.slice(0, kept)).length > Math.min(room, MOST_TREE_CHARACTERS) - 50)
      kept = Math.floor(kept * 0.8);
    return `${drawTree(paths.slice(0, kept))}${kept < paths.length ? `\n(${paths.length - kept} less likely files are left out.)` : ''}`;
  };
  return layOut(
    FROM_TREE,
    [
      ...openingSections(brief),
      { title: 'The tree: each folder, and its files', text: fill },
      ...closingSections(brief),
    ],
    tokens,
  );
}

export interface Outlined {
  path: string;
  text: string;
  definitions: Definition[];
}

export function outlinesPrompt(brief: Brief, files: Outlined[], tokens: number): Promise<FittedPrompt> {
  const outline = ({ text, definitions }: Outlined, room: number): string =>
    outlineOf(text.split('\n'), definitions, room);
  const needs = files.map((file) => outline(file, Number.POSITIVE_INFINITY).length);
  const headings = files.reduce((sum, { path }) => sum + path.length + 24, 0);
  const fill = (room: number): string => {
    const shares = shareOut(needs, room - headings);
    return files
      .map((file, index) => {
        const shown = outline(file, shares[index] ?? 0);
        return `## ${file.path}\n${shown ? codeBlock(shown) : '(no definitions)'}`;
      })
      .join('\n');
  };
  return layOut(
    FROM_OUTLINES,
    [...openingSections(brief), { title: 'Outlines', text: fill }, ...closingSections(brief)],
    tokens,
  );
}

const symbolsSchema = z.object({
  files: z.array(z.object({ path: z.string(), symbols: z.array(z.string()).default([]) })),
});

export function parseSymbolsReply(reply: string): z.infer<typeof symbolsSchema>['files'] {
  return readJson(reply, symbolsSchema).files;
}
