import type { Issue } from '../../contracts/content.ts';
import type { FileDiff } from '../../contracts/review.ts';
import type { GitObjects } from '../../lib/git/snapshot.ts';
import type { Corpus } from '../../lib/search/index/corpus.ts';
import { readTexts } from '../../lib/search/locate.ts';
import { readQuery } from '../../lib/search/query.ts';
import { testsFor } from '../../lib/search/related.ts';
import { pathSignals } from '../../lib/search/signals/paths.ts';
import { TermWeights } from '../../lib/search/signals/term-weights.ts';
import { definitionsOf, likelySymbols } from '../../lib/search/symbols.ts';

/** How well the functions and tests that are given with a right file fit the fix. Neither depends on the weights. */
export interface Details {
  /** The best place of a changed function among its file's, from 1. Absent if the fix changes no function. */
  functionPlace?: number;
  /** Absent if the fix changes no test that was there. */
  hasTest?: boolean;
}

/** The old lines that a diff removes, or adds after. They count from 0. */
function touchedLines({ hunks }: FileDiff): number[] {
  return hunks.flatMap(({ oldStart, lines }) => {
    let next = oldStart - 1;
    return lines.flatMap(([mark]) => {
      if (mark === '-' || mark === ' ') next += 1;
      return mark === '-' || mark === '+' ? [next - 1] : [];
    });
  });
}

export async function judgeDetails(
  objects: GitObjects,
  corpus: Corpus,
  issue: Issue,
  fix: FileDiff[],
  tests: FileDiff[],
): Promise<Details> {
  const query = readQuery(issue);
  const weights = new TermWeights(corpus, query);
  const { frames } = pathSignals(corpus, query).evidence;
  const files = corpus.files.filter((file) => fix.some(({ path }) => path === file.path));
  const texts = await readTexts(objects, corpus, files);

  const places = files.flatMap((file) => {
    const text = texts.get(file.path) ?? '';
    const lines = fix.filter(({ path }) => path === file.path).flatMap(touchedLines);
    const changed = definitionsOf(file, text.split('\n')).filter(
      ({ isType, start, end }) => !isType && lines.some((line) => start <= line && line <= end),
    );
    const given = likelySymbols(file, text, query, weights, frames.get(corpus.files.indexOf(file)));
    const names = changed.map(({ fullName }) => fullName);
    const place = given.findIndex((symbol) => names.includes(symbol)) + 1;
    return changed.length > 0 ? [place || Number.POSITIVE_INFINITY] : [];
  });

  const changedTests = tests.map(({ path }) => path).filter((path) => corpus.entries.has(path));
  const givenTests = [...testsFor(corpus, files).values()].flat();
  return {
    functionPlace: places.length > 0 ? Math.min(...places) : undefined,
    hasTest: changedTests.length > 0 ? givenTests.some((path) => changedTests.includes(path)) : undefined,
  };
}
