import type { Issue } from '../../contracts/content.ts';
import { shorten } from '../../contracts/wording.ts';
import type { GitObjects } from '../git/snapshot.ts';
import type { Corpus, IndexedFile } from './index/corpus.ts';
import type { IndexedCommit } from './index/history.ts';
import { readTexts } from './locate.ts';
import { type Query, readQuery } from './query.ts';
import { testsFor } from './related.ts';
import { MessageMatches } from './signals/history.ts';
import { findDefiners } from './signals/names.ts';
import { bestOf } from './signals/scores.ts';
import { TermWeights } from './signals/term-weights.ts';
import { matchFile } from './signals/text.ts';
import { definitionsOf } from './symbols.ts';
import { hashOf, wordsOf } from './terms.ts';

const MOST_DEFINERS = 2;
const MOST_OUTLINED_FILES = 12;
const MOST_MEMBERS = 12;
const MOST_COMMITS = 5;

/** What a planner should know beyond the files that were chosen. */
export interface Context {
  /** The header lines of definitions elsewhere that the chosen files use, the most relevant first. */
  outlines: { path: string; lines: string[] }[];
  commits: IndexedCommit[];
  tests: string[];
}

export async function gatherContext(
  objects: GitObjects,
  corpus: Corpus,
  issue: Issue,
  paths: string[],
): Promise<Context> {
  const query = readQuery(issue);
  const chosen = corpus.files.filter(({ path }) => paths.includes(path));
  const used = usedElsewhere(corpus, query, chosen, await readTexts(objects, corpus, chosen));
  const texts = await readTexts(objects, corpus, [...used.keys()]);

  return {
    outlines: [...used].map(([file, names]) => ({
      path: file.path,
      lines: outline(file, texts.get(file.path) ?? '', names),
    })),
    commits: similarCommits(corpus, query, paths),
    tests: [...new Set([...testsFor(corpus, chosen).values()].flat())],
  };
}

/** For each other source file, the names of it that the chosen files use. Those beside what the issue is about lead. */
function usedElsewhere(
  corpus: Corpus,
  query: Query,
  chosen: IndexedFile[],
  texts: Map<string, string>,
): Map<IndexedFile, Set<string>> {
  const weights = new TermWeights(corpus, query);
  const uses = new Map<IndexedFile, { names: Set<string>; relevance: number }>();

  for (const file of chosen) {
    const lines = (texts.get(file.path) ?? '').split('\n');
    const { chunkLines } = file.document;
    const relevance = new Map<string, number>();
    for (const [chunk, score] of matchFile(file, weights).repeated.entries()) {
      for (const word of wordsOf(lines.slice(chunkLines[chunk], chunkLines[chunk + 1]).join('\n'))) {
        relevance.set(word, Math.max(relevance.get(word) ?? 0, score));
      }
    }

    const definers = findDefiners(corpus, relevance.keys());
    for (const [word, score] of relevance) {
      const holders = [...(definers.get(hashOf(word)) ?? [])].flatMap((index) => corpus.files[index] ?? []);
      // A plain word is a use only if the file that defines it is imported, or needs no import.
      const isReachable = ({ name, folder }: IndexedFile): boolean =>
        relevance.has(name) || /\p{Lu}|_/u.test(word) || folder === file.folder;
      const sources = holders.filter((holder) => holder.kind === 'source' && isReachable(holder));
      if (sources.length > MOST_DEFINERS || holders.includes(file)) continue;

      for (const source of sources.filter((holder) => !chosen.includes(holder))) {
        const use = uses.get(source) ?? { names: new Set(), relevance: 0 };
        uses.set(source, {
          names: use.names.add(word),
          relevance: Math.max(use.relevance, score / sources.length),
        });
      }
    }
  }

  const best = [...uses].sort(([, a], [, b]) => b.relevance - a.relevance).slice(0, MOST_OUTLINED_FILES);
  return new Map(best.map(([file, { names }]) => [file, names]));
}

/** The used definitions, the types that they are in, and the first members of used types. */
function outline(file: IndexedFile, text: string, names: Set<string>): string[] {
  const lines = text.split('\n');
  const definitions = definitionsOf(file, lines);
  const headers = definitions
    .filter(({ name }) => names.has(name))
    .flatMap((used) => {
      const owners = definitions.filter(({ start, end }) => start <= used.start && used.end <= end);
      const members = used.isType
        ? definitions.filter(({ header }) => used.header < header && header <= used.end)
        : [];
      return [...owners, ...members.slice(0, MOST_MEMBERS)].map(({ header }) => header);
    });
  return [...new Set(headers)]
    .sort((a, b) => a - b)
    .map((header) => `${header + 1}: ${shorten(lines[header]?.trimEnd() ?? '', 140)}`);
}

/** Commits whose messages resemble the issue, above all those that changed the chosen files. */
function similarCommits({ history }: Corpus, query: Query, paths: string[]): IndexedCommit[] {
  const matches = new MessageMatches(history, query);
  const byProse = matches.resemblance('prose');
  const scores = matches.resemblance('title').map((byTitle, age) => {
    const changed = history[age]?.paths ?? [];
    const closeness = changed.some((path) => paths.includes(path)) ? 2 : Math.min(1, changed.length);
    return (byTitle + (byProse[age] as number)) * closeness;
  });
  const best = bestOf(scores, MOST_COMMITS);
  return best
    .filter((age) => (scores[age] as number) >= (scores[best[0] as number] as number) / 2)
    .flatMap((age) => history[age] ?? []);
}
