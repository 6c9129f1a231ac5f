import { z } from 'zod';
import { codeBlock } from '../../contracts/markdown.ts';
import { grep } from '../git/grep.ts';
import type { Mirror } from '../git/mirror.ts';
import { GitFailure } from '../git/run.ts';
import { clip } from '../system/clip.ts';
import type { Corpus } from './index/corpus.ts';
import { ENTRY } from './index/document.ts';
import { KINDS, kindOf } from './kinds.ts';
import { readTexts } from './locate.ts';
import { definitionsOf, type Outlined } from './symbols.ts';
import { hashOf } from './terms.ts';

const SHOWN_WHOLE = 3;
const MOST_LISTED = 30;
const MOST_READ_FILES = 200;
const LONGEST_RESULT = 4_000;
const CONTEXT_LINES = 3;

const word = z
  .string()
  .trim()
  .min(1)
  .max(300)
  .regex(/^[^\n]*$/, 'must be one line');

export const lookupSchema = z
  .object({ class: word.nullish(), method: word.nullish(), code: word.nullish(), file: word.nullish() })
  .refine((lookup) => lookup.class || lookup.method || lookup.code, 'needs class, method or code');
export type Lookup = z.infer<typeof lookupSchema>;

interface Hit {
  path: string;
  label: string;
  code: string;
}

const bySourceFirst = (a: { path: string }, b: { path: string }): number =>
  KINDS.indexOf(kindOf(a.path)) - KINDS.indexOf(kindOf(b.path));

function numbered(lines: string[], numbers: number[]): string {
  return numbers.map((number) => `${number + 1}\t${lines[number]}`).join('\n');
}

function range(start: number, end: number): number[] {
  return Array.from({ length: end - start + 1 }, (_, offset) => start + offset);
}

/** A class is shown as its members' first lines, since the model can then ask for any of them. */
function codeOf(definition: Outlined, all: Outlined[], lines: string[]): string {
  const members = all.filter(
    (other) =>
      other.owner === definition.name && other.start >= definition.start && other.end <= definition.end,
  );
  const isSummed = definition.isType && members.length > 0;
  return numbered(
    lines,
    isSummed ? [definition, ...members].map(({ header }) => header) : range(definition.start, definition.end),
  );
}

async function readOutlined(mirror: Mirror, corpus: Corpus, files: Corpus['files']) {
  const read = files.toSorted(bySourceFirst).slice(0, MOST_READ_FILES);
  const texts = await readTexts(mirror, corpus, read);
  return read.map((file) => {
    const lines = texts.get(file.path)?.split(/\r?\n/) ?? [];
    return { path: file.path, lines, definitions: definitionsOf(file, lines) };
  });
}

async function findDefinitions(mirror: Mirror, corpus: Corpus, lookup: Lookup): Promise<Hit[]> {
  const name = lookup.method ?? lookup.class ?? '';
  const hash = hashOf(name);
  const holders = corpus.files.filter(
    ({ path, document }) =>
      path.includes(lookup.file ?? '') && document.names.some((entry) => entry >>> ENTRY.shift === hash),
  );

  return (await readOutlined(mirror, corpus, holders)).flatMap(({ path, lines, definitions }) =>
    definitions
      .filter((definition) => definition.name === name && definition.isType === !lookup.method)
      // Go writes a method outside its type, and names the type on the method's first line.
      .filter(
        ({ owner, header }) =>
          !lookup.method ||
          !lookup.class ||
          (owner ? owner === lookup.class : lines[header]?.includes(lookup.class)),
      )
      .map((definition) => ({
        path,
        label: `${path}:${definition.header + 1}, ${definition.fullName}`,
        code: codeOf(definition, definitions, lines),
      })),
  );
}

async function findCode(mirror: Mirror, corpus: Corpus, { code, file }: Lookup): Promise<Hit[] | string> {
  const { counts, hits } = await grep(mirror, corpus.commit, {
    pattern: code ?? '',
    within: file ? `*${file}*` : '',
    most: MOST_READ_FILES,
  });
  if (hits.length === 0 && counts.size > 0)
    return `Too many lines hold it, in ${counts.size} files. Search for more, or name a file.`;

  const files = await readOutlined(
    mirror,
    corpus,
    corpus.files.filter(({ path }) => counts.has(path)),
  );
  return files.flatMap(({ path, lines, definitions }) =>
    hits
      .filter((hit) => hit.path === path && hit.line <= lines.length)
      .map(({ line }) => {
        const around = definitions.findLast(({ start, end }) => start < line && line <= end + 1);
        const shown = range(
          Math.max(0, line - 1 - CONTEXT_LINES),
          Math.min(lines.length, line + CONTEXT_LINES) - 1,
        );
        return {
          path,
          label: `${path}:${line}${around ? `, in ${around.fullName}` : ''}`,
          code: numbered(lines, shown),
        };
      }),
  );
}

/** Answers one search for a class, a method or a piece of code, in words for the model. */
export async function lookUp(mirror: Mirror, corpus: Corpus, lookup: Lookup): Promise<string> {
  const hits = await (lookup.code ? findCode : findDefinitions)(mirror, corpus, lookup).catch(
    (error: unknown) => {
      if (error instanceof GitFailure) return 'This search cannot be made.';
      throw error;
    },
  );
  if (typeof hits === 'string') return hits;
  if (hits.length === 0) return 'Nothing found.';

  const whole = hits
    .slice(0, SHOWN_WHOLE)
    .map(({ label, code }) => `${label}\n${codeBlock(clip(code, LONGEST_RESULT))}`);
  const listed = hits.slice(SHOWN_WHOLE, MOST_LISTED).map(({ label }) => `Also: ${label}`);
  return [
    ...whole,
    ...listed,
    ...(hits.length > MOST_LISTED ? [`And ${hits.length - MOST_LISTED} more.`] : []),
  ].join('\n');
}
