import { z } from 'zod';
import type { ChosenFile } from '../../contracts/content.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { shorten } from '../../contracts/wording.ts';
import { Bm25 } from '../search/bm25.ts';
import type { Located } from '../search/locate.ts';
import { wordsOf } from '../search/terms.ts';
import { isGenerated } from './generated.ts';
import { type FittedPrompt, layOut } from './layout.ts';
import { readJson, UnusableReply } from './replies.ts';
import { type Brief, closingSections, openingSections, ROLE } from './sections.ts';

const SYSTEM = `${ROLE}

This step: choose the files that must change to resolve the issue, and the existing test file where its test belongs. \
Add a file that stays as it is only if the change cannot be understood without it. Most issues need one to four files.

The candidates come from a search, best first, each with why it was found and its lines that best match the issue. You may name another file if you \
are sure that it exists. Leave out files that do not exist yet: the plan adds those.

Answer with one JSON object and nothing else, most important file first:
{"files": [{"path": "src/dates.py", "reason": "Defines parse_date, which drops the time zone."}]}`;

const SHOWN_LINES = 6;
const IMPORT = /^(import|use|using|#include) |^from \S+ import /;
const DEFINED_NAME = /\b(?:class|def|enum|fn|fun|func|function|interface|struct|trait|type) +(\w+)/;

export interface Shortlist {
  candidates: (Located & { text: string })[];
  query: string;
}

export interface FilesBrief extends Brief, Shortlist {
  previous: ChosenFile[] | undefined;
}

export function filesPrompt(brief: FilesBrief, tokens: number): Promise<FittedPrompt> {
  const previous = brief.previous?.map(({ path, reason }) => `- ${path}: ${reason}`).join('\n');
  return layOut(
    SYSTEM,
    [
      ...openingSections(brief),
      { title: 'Candidates', text: (room) => showCandidates(brief, room) },
      {
        title: 'The list so far (keep what is still right)',
        text: previous,
        priority: 'high',
        subject: 'the previous file list',
      },
      ...closingSections(brief),
    ],
    tokens,
  );
}

/** Every path is shown. The best candidates get their matching lines for as long as there is room. */
export function showCandidates({ candidates, query }: Shortlist, room: number): string {
  let left = room - candidates.reduce((sum, { path }) => sum + path.length + 4, 0);
  return candidates
    .map(({ path, reason, symbols, tests, text }) => {
      const list = (label: string, items: string[]): string =>
        items.length > 0 ? ` ${label}: ${items.join(', ')}.` : '';
      const lines = `\n${reason}.${list('Likeliest functions', symbols)}${list('Tests', tests)}${isGenerated(path, text) ? '' : matchingLines(text, query)}`;
      if (lines.length > left) return `## ${path}`;
      left -= lines.length;
      return `## ${path}${lines}`;
    })
    .join('\n');
}

/** The lines that define a name from the issue, and then those that share the most with it. */
function matchingLines(text: string, query: string): string {
  const lines = text.split('\n').map((line) => shorten(line.trim(), 140));
  const index = new Bm25<number>(query);
  const seen = new Set(['']);
  for (const [number, line] of lines.entries()) {
    if (!seen.has(line) && !IMPORT.test(line)) index.add(number, line);
    seen.add(line);
  }

  const names = new Set(wordsOf(query));
  const definesName = (number: number): boolean =>
    names.has(DEFINED_NAME.exec(lines[number] ?? '')?.[1] ?? '');
  const ranked = index.rank().flatMap(({ key, score }) => (score > 0 ? [key] : []));
  return [...new Set([...ranked.filter(definesName).slice(0, SHOWN_LINES / 2), ...ranked])]
    .slice(0, SHOWN_LINES)
    .sort((a, b) => a - b)
    .map((number) => `\n${number + 1}: ${lines[number]}`)
    .join('');
}

const listSchema = z.array(
  z.preprocess(
    (entry) => (typeof entry === 'string' ? { path: entry } : entry),
    z.object({
      path: z.string().transform((path) => path.trim().replace(/^\.?\//, '')),
      reason: z
        .string()
        .catch('')
        .transform((reason) => shorten(reason.trim(), 1_000)),
      symbols: z.array(z.string()).catch([]),
      containing: z.string().optional().catch(undefined),
    }),
  ),
);
export const filesReplySchema = z.union([
  z.object({ files: listSchema }).transform(({ files }) => files),
  listSchema,
]);

/** Splits the model's choice into the files that exist and the paths that it made up. */
export function parseFilesReply(
  reply: string,
  exists: (path: string) => boolean,
): { files: ChosenFile[]; missing: string[] } {
  const seen = new Set<string>();
  const named = readJson(reply, filesReplySchema)
    .map(({ path, reason, symbols }) => ({ ...(symbols.length > 0 && { symbols }), path, reason }))
    .filter(({ path }) => !seen.has(path) && seen.add(path));

  const files = named.filter(({ path }) => exists(path)).slice(0, LIMITS.files);
  const missing = named.filter(({ path }) => !exists(path)).map(({ path }) => path);
  if (files.length === 0 && missing.length > 0) {
    throw new UnusableReply(`none of the files that it names exists (${missing.slice(0, 5).join(', ')})`);
  }
  return { files, missing };
}
