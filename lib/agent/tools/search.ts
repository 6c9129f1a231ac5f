import { z } from 'zod';
import { count } from '../../../contracts/wording.ts';
import { countMatches, findLines, type GrepLine, type GrepQuery } from '../../git/grep.ts';
import { GitFailure } from '../../git/run.ts';
import { KINDS, kindOf } from '../../search/kinds.ts';
import { fitting } from '../../system/clip.ts';
import { globMatcher } from '../../system/glob-matcher.ts';
import type { ToolLimits } from './limits.ts';
import { NOTE_CHARACTERS, showStart } from './long-results.ts';
import { SandboxFiles } from './sandbox-files.ts';
import { type Scope, scopeOf } from './search-scope.ts';
import { sliceText } from './show-lines.ts';
import {
  defineTool,
  flag,
  pathArgument,
  type Tool,
  type ToolContext,
  ToolRefused,
  wholeNumber,
} from './tool.ts';

const LINE_CHARACTERS = 300;
const BEFORE_MATCH = 100;
const MOST_CONTEXT_LINES = 100;
const BUSIEST_FILES = 25;
const NAMED_NOISE_FILES = 5;
/** Of the room, when the files with further hits are listed too. */
const HITS_SHARE = 0.7;
const LOOKS_LIKE_REGEX = /\\[bdsw.(]|\.[*+]|\S\|\S|^\^|\$$/;

const schema = z.object({
  text: z
    .string()
    .min(1)
    .max(4_000)
    .regex(/^[^\n]*$/, 'must be one line'),
  path: pathArgument
    .optional()
    .describe('A file, a folder or a glob such as *.{js,ts}; by default everywhere'),
  exclude: pathArgument.optional().describe('A folder or a glob to leave out, such as *.po'),
  regex: flag.optional().describe('Whether the text is a Perl-style regular expression'),
  ignore_case: flag.optional(),
  context: wholeNumber.optional().describe('Lines to show around each hit'),
  after: wholeNumber.optional().describe('Lines to show after each hit, in place of context'),
  files_only: flag.optional(),
  skip: wholeNumber.optional().describe('Hits to skip'),
});
type Search = z.infer<typeof schema>;
type FileCount = [path: string, hits: number];

const sum = (files: FileCount[]): number => files.reduce((total, [, hits]) => total + hits, 0);
const showCount = ([path, hits]: FileCount): string => `${path} (${hits})`;

/** Of a long line, the part around the match. */
function showLine({ path, line, column, text }: GrepLine, isInBlock: boolean): string {
  const start = text.length > LINE_CHARACTERS ? Math.max(0, (column ?? 1) - 1 - BEFORE_MATCH) : 0;
  const end = start + LINE_CHARACTERS;
  const part = sliceText(text, start, end).trimEnd();
  const shown = `${start > 0 ? `[column ${start + 1}] …` : ''}${isInBlock ? part : part.trimStart()}`;
  const place = isInBlock ? `${line}${column ? ':' : '-'}` : `${path}:${line}:`;
  return `${place} ${shown}${end < text.length ? '…' : ''}`;
}

/** What is left of the files' hits after the first few. */
function without(files: FileCount[], skipped: number): FileCount[] {
  let passed = 0;
  return files.flatMap(([path, hits]): FileCount[] => {
    passed += hits;
    return passed > skipped ? [[path, Math.min(hits, passed - skipped)]] : [];
  });
}

/** Each hit, with the lines around it that no earlier hit has shown. */
async function showHits(
  scope: Scope,
  query: GrepQuery,
  files: FileCount[],
  { skip, most, before, after }: { skip: number; most: number; before: number; after: number },
): Promise<string[]> {
  const around = Math.max(before, after);
  const ahead = without(files, skip);
  const paths = ahead.slice(0, ahead.length - without(ahead, most).length + 1).map(([path]) => path);
  const inFirst = skip - sum(files.slice(0, files.length - ahead.length));
  const found = await findLines(scope.run, query, paths, { mostPerFile: inFirst + most, around });

  return paths
    .flatMap((path, place) => {
      const lines = found.filter((line) => line.path === path);
      const hits = lines.filter(({ column }) => column).slice(place === 0 ? inFirst : 0);
      let shownTo = 0;
      return hits.map((hit, index) => {
        const from = Math.max(hit.line - before, shownTo + 1);
        const heading = index === 0 ? [`${path}:`] : from > shownTo + 1 ? ['--'] : [];
        shownTo = Math.min(hit.line + after, (hits[index + 1]?.line ?? Number.POSITIVE_INFINITY) - 1);
        const near = lines.filter(({ line }) => from <= line && line <= shownTo);
        return [...(around > 0 ? heading : []), ...near.map((line) => showLine(line, around > 0))].join('\n');
      });
    })
    .slice(0, most);
}

async function describeMatches(
  context: ToolContext,
  limits: ToolLimits,
  { skip = 0, context: before = 0, after = before, files_only }: Search,
  { scope, query, files, room }: { scope: Scope; query: GrepQuery; files: FileCount[]; room: number },
): Promise<string> {
  const total = sum(files);
  const summary = `${count(total, 'line')} in ${count(files.length, 'file')} ${total === 1 ? 'matches' : 'match'}`;
  const listFiles = (heading: string, listed: FileCount[], left: number): Promise<string> =>
    showStart(context, [heading, ...listed.map(showCount)], { most: limits.listedFiles + 1, room: left });
  if (files_only) return listFiles(`${summary}:`, files, room);
  if (skip >= total) return `Only ${summary}.`;
  if (total > limits.searchHits && !limits.showsFirstHits) {
    const busiest = files.toSorted(([, a], [, b]) => b - a).slice(0, BUSIEST_FILES);
    const heading = `${summary}, which is too many to show. Narrow the text or the path. The files with most:`;
    return listFiles(heading, busiest, room);
  }

  const hits = await showHits(scope, query, files, {
    skip,
    most: limits.searchHits,
    before: Math.min(before, MOST_CONTEXT_LINES),
    after: Math.min(after, MOST_CONTEXT_LINES),
  });
  if (skip + fitting(hits, room).length === total) return hits.join('\n');
  const shown = hits.slice(0, Math.max(1, fitting(hits, room * HITS_SHARE - NOTE_CHARACTERS).length));
  const text = shown.join('\n');
  const next = skip + shown.length;
  if (next === total) return showStart(context, text.split('\n'), { room });
  const heading = `${summary}. For the rest, narrow the search or set skip to ${next}. They are in:`;
  return `${text}\n${await listFiles(heading, without(files, next), room - text.length - 1)}`;
}

async function search(
  context: ToolContext,
  limits: ToolLimits,
  input: Search,
  sandbox: SandboxFiles | undefined,
): Promise<string> {
  const scope = await scopeOf(context, input.path ?? '', sandbox);
  const excluded = input.exclude ? [input.exclude, `${input.exclude}/**`].map(globMatcher) : [];
  const isWanted = (path: string): boolean =>
    scope.includes(path) && !excluded.some((matches) => matches(path));
  const countIn = async (query: GrepQuery): Promise<FileCount[]> =>
    [...(await countMatches(scope.run, query, await scope.pathsFor(query)))].filter(([path]) =>
      isWanted(path),
    );
  const notes: string[] = [];

  let query: GrepQuery = { pattern: input.text, isRegex: input.regex, ignoresCase: input.ignore_case };
  let counts = await countIn(query);
  if (counts.length === 0 && input.regex === undefined && LOOKS_LIKE_REGEX.test(input.text)) {
    query = { ...query, isRegex: true };
    counts = await countIn(query).catch((error) =>
      error instanceof GitFailure || error instanceof ToolRefused ? [] : Promise.reject(error),
    );
    if (counts.length > 0)
      notes.push('(No line has this very text, so it was read as a regular expression.)');
  }

  const noise = counts.filter(([path]) => scope.isNoise(path));
  if (noise.length > 0) {
    const named = noise.slice(0, NAMED_NOISE_FILES).map(showCount).join(', ');
    const more = noise.length > NAMED_NOISE_FILES ? ` and ${noise.length - NAMED_NOISE_FILES} more` : '';
    notes.push(`(Generated or vendored, and shown only if the path names them: ${named}${more}.)`);
  }

  // Source comes first, in case the rest is cut.
  const files = counts
    .filter(([path]) => !scope.isNoise(path))
    .map((file) => ({ file, rank: KINDS.indexOf(kindOf(file[0])) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ file }) => file);
  const room = (sandbox ?? context).room - notes.join('\n').length - 1;
  const found =
    files.length > 0 && (await describeMatches(context, limits, input, { scope, query, files, room }));
  return [found || (noise.length > 0 ? 'No other line matches.' : 'No line matches.'), ...notes].join('\n');
}

export function searchTool(limits: ToolLimits): Tool {
  const outside = limits.readsSandbox ? ' With a shell, the path may name a dependency.' : '';
  return defineTool({
    name: 'search',
    description: `Finds the lines that contain a text, up to ${limits.searchHits} of them at a time. Its counts are of all. Case counts.${outside}`,
    schema,
    describe: ({ text, path }) => `Searched for "${text}"${path ? ` in ${path}` : ''}`,

    async run(input, context) {
      const sandbox = limits.readsSandbox && context.sandbox ? new SandboxFiles(context) : undefined;
      try {
        const seen = { text: await search(context, limits, input, sandbox) };
        return sandbox?.withNotes(seen) ?? seen;
      } catch (error) {
        if (!(error instanceof GitFailure)) throw error;
        throw new ToolRefused(`The search failed: ${error.message.replaceAll(context.mirror.path, '.')}`);
      }
    },
  });
}
