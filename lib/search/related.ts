import { languageOf } from '../syntax/parser.ts';
import { memoised } from '../system/memo.ts';
import type { Corpus, IndexedFile } from './index/corpus.ts';
import { subjectOf } from './kinds.ts';

const plainly = (name: string): string => name.toLowerCase().replace(/[_-]|s$/g, '');
const namedAfter = memoised((testPath) => plainly(subjectOf(testPath)));

const MOST_TESTS = 3;
const RECENT_COMMITS = 40;

const SCRIPT = /\.([cm]?[jt]sx?|vue|svelte)$/;

/** A front end changes along with its server's tests, and shares names with them, but they do not test it. */
function canTest(test: string, subject: string): boolean {
  return SCRIPT.test(test) === SCRIPT.test(subject) || !languageOf(test);
}

/** The tests of each source file: those that are named after it, and those that have changed along with it. */
export function testsFor({ files, history }: Corpus, sources: IndexedFile[]): Map<IndexedFile, string[]> {
  const tests = new Map(
    files
      .filter(({ kind, document }) => kind === 'test' && document.lines.length > 0)
      .map((file) => [file.path, file]),
  );

  function testsOf(subject: IndexedFile): string[] {
    const name = plainly(subject.name);
    const scores = new Map<string, number>();
    const add = (path: string, amount: number): unknown => scores.set(path, (scores.get(path) ?? 0) + amount);

    for (const test of tests.values()) {
      if (namedAfter(test.path) !== name) continue;
      const shared = test.folderTerms.filter((term) => subject.folderTerms.includes(term)).length;
      add(test.path, 0.3 + shared / (1 + Math.max(test.folderTerms.length, subject.folderTerms.length)));
    }
    const commits = history.filter(({ paths }) => paths.includes(subject.path)).slice(0, RECENT_COMMITS);
    for (const { paths } of commits) {
      const changed = paths.filter((path) => tests.has(path));
      for (const path of changed) add(path, 2 / Math.sqrt(changed.length) / (commits.length + 2));
    }

    const best = [...scores]
      .filter(([path]) => canTest(path, subject.path))
      .sort(([, a], [, b]) => b - a)
      .slice(0, MOST_TESTS);
    return best.filter(([, score]) => score >= (best[0]?.[1] ?? 0) / 3).map(([path]) => path);
  }

  return new Map(
    sources.filter(({ kind }) => kind === 'source').map((subject) => [subject, testsOf(subject)]),
  );
}
