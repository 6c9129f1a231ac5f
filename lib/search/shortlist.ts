import { basename, extname } from 'node:path';
import { setImmediate as yieldToHeartbeat } from 'node:timers/promises';
import type { ChosenFile, Issue } from '../../contracts/content.ts';
import { isRegularFile, type Snapshot } from '../git/snapshot.ts';
import { languageOf } from '../syntax/parser.ts';
import { readableText } from '../text/encoding.ts';
import { Bm25 } from './bm25.ts';

const LARGEST_SEARCHED_FILE = 1024 * 1024;
const NOT_WRITTEN_BY_HAND =
  /(^|\/)(node_modules|vendor|third_party)\/|\.(min\.(js|css)|map|lock|snap|svg|mo|po)$|(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum)$/;
const TEST_PATH =
  /(^|\/)(tests?|testing|specs?|__tests__)\/|(^|\/)test_[^/]*$|([._-](test|spec)|[a-z]Tests?)\.\w+$/;

export type FileKind = 'source' | 'test' | 'other';

/** Tests and documents share an issue's words, so each kind has its own places on the list. */
const PLACES: Record<FileKind, number> = { source: 20, test: 6, other: 6 };

export interface Candidate {
  path: string;
  kind: FileKind;
  /** Empty for a file that shares nothing with the issue. */
  reason: string;
  isNamed: boolean;
}

export function kindOf(path: string): FileKind {
  if (TEST_PATH.test(path)) return 'test';
  return (languageOf(path) ?? 'json') === 'json' ? 'other' : 'source';
}

export function issueQuery({ title, description }: Issue, extra = ''): string {
  return [title, title, description, extra].join('\n');
}

/** The files likeliest to matter: those that the text names, and then the best by BM25. */
export async function shortlist(snapshot: Snapshot, query: string): Promise<Candidate[]> {
  const searched = [...snapshot.entries.values()].filter(
    (entry) =>
      isRegularFile(entry) && entry.size <= LARGEST_SEARCHED_FILE && !NOT_WRITTEN_BY_HAND.test(entry.path),
  );

  const index = new Bm25<string>(query);
  for await (const { path, bytes } of snapshot.readMany(searched)) {
    const text = readableText(bytes);
    if (text !== undefined) index.add(path, `${path}\n${text}`);
    await yieldToHeartbeat();
  }

  const ranked = index.rank();
  const named = findNamed(
    query,
    ranked.map(({ key }) => key),
  );
  const candidates = ranked
    .sort((a, b) => Number(named.has(b.key)) - Number(named.has(a.key)))
    .map(({ key: path, terms }): Candidate => {
      const shared = terms.length > 0 ? `Shares words with the issue: ${terms.slice(0, 5).join(', ')}` : '';
      const reason = named.has(path) ? 'Named in the issue' : shared;
      return { path, kind: kindOf(path), reason, isNamed: named.has(path) };
    });

  const best = (kind: FileKind): Candidate[] =>
    candidates.filter((file) => file.kind === kind).slice(0, PLACES[kind]);
  return [...best('source'), ...best('test'), ...best('other')];
}

/** Paths that the text holds whole, as a stack trace does, or by an ending that only one file has. */
function findNamed(text: string, paths: string[]): Set<string> {
  const byName = new Map<string, string[]>();
  for (const path of paths)
    byName.set(basename(path), [...(byName.get(basename(path)) ?? []).slice(-200), path]);

  const mentions = new Set(
    text
      .replaceAll('\\', '/')
      .match(/[\p{L}\p{N}_./-]+/gu)
      ?.map((word) => word.replace(/\.$/, '')),
  );
  return new Set(
    [...mentions].flatMap((mention) => {
      const namesakes = (extname(mention) && byName.get(basename(mention))) || [];
      const fitting = namesakes.filter(
        (path) => `/${mention}`.endsWith(`/${path}`) || path.endsWith(`/${mention}`),
      );
      return fitting.length === 1 ? fitting : [];
    }),
  );
}

/** Test files that are named after any of these source files. */
export function testsOf(snapshot: Snapshot, paths: string[]): string[] {
  const stemOf = (path: string): string =>
    basename(path, extname(path))
      .replace(/^test_|[._-](test|spec)$|Tests?$/, '')
      .toLowerCase();
  const stems = new Set(paths.map(stemOf).filter((stem) => !['__init__', 'index'].includes(stem)));
  return [...snapshot.entries.keys()].filter(
    (path) => kindOf(path) === 'test' && languageOf(path) && stems.has(stemOf(path)),
  );
}

const FILES_FROM_SEARCH = 5;

export function fromSearch(candidates: Candidate[]): ChosenFile[] {
  const matches = candidates.filter(({ reason }) => reason !== '');
  const isFavoured = ({ kind, isNamed }: Candidate): boolean => isNamed || kind === 'source';
  return [...matches.filter(isFavoured), ...matches.filter((file) => !isFavoured(file))]
    .sort((a, b) => Number(b.isNamed) - Number(a.isNamed))
    .slice(0, FILES_FROM_SEARCH)
    .map(({ path, reason }) => ({ path, reason }));
}
