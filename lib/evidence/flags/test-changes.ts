import { type ChangedText, isCode, type Line, Pool } from './lines.ts';
import { mayHoldTests, type TestCase, testsIn } from './test-cases.ts';

/** The share of words that two tests must have in common to be one test, renamed. */
const ALIKE = 0.6;
/** Comparing each lost test with each new one stops here. Only equal bodies are paired after that. */
const MOST_COMPARISONS = 100_000;

export interface TestHunk {
  file: ChangedText;
  lines: Line[];
  before: TestCase[];
  after: TestCase[];
  /** Those of `before` that are nowhere after the change, under any name. */
  lost: TestCase[];
  /** Those of `after` that were nowhere before it. */
  fresh: TestCase[];
}

type Which = 'lost' | 'fresh';

function bodyOf({ body }: TestCase): string {
  return body
    .filter(isCode)
    .map(({ text }) => text)
    .join('\n');
}

function wordsOf(test: TestCase): Set<string> {
  return new Set((bodyOf(test) || test.name).match(/\w+/g));
}

function likeness(a: Set<string>, b: Set<string>): number {
  const [small, large] = a.size < b.size ? [a, b] : [b, a];
  let shared = 0;
  for (const word of small) if (large.has(word)) shared += 1;
  return shared / (large.size || 1);
}

/** Takes out each pair of a lost and a fresh test that have the same key. */
function pairBy(hunks: TestHunk[], keyOf: (test: TestCase, hunk: TestHunk) => string): void {
  const poolOf = (which: Which): Pool =>
    new Pool(hunks.flatMap((hunk) => hunk[which].map((test) => keyOf(test, hunk))).filter(Boolean));
  const others = { lost: poolOf('fresh'), fresh: poolOf('lost') };
  for (const hunk of hunks)
    for (const which of ['lost', 'fresh'] as const)
      hunk[which] = hunk[which].filter((test) => !others[which].take(keyOf(test, hunk)));
}

function pairAlike(hunks: TestHunk[]): void {
  const fresh = new Map(hunks.flatMap((hunk) => hunk.fresh).map((test) => [test, wordsOf(test)]));
  let comparisons = 0;
  for (const hunk of hunks) {
    hunk.lost = hunk.lost.filter((test) => {
      comparisons += fresh.size;
      if (comparisons > MOST_COMPARISONS) return true;
      const words = wordsOf(test);
      const kept = test.body.find((line) => line.mark === ' ' && /\w/.test(line.text));
      let best = { score: ALIKE, test: undefined as TestCase | undefined };
      for (const [other, otherWords] of fresh) {
        const score = kept && other.body.includes(kept) ? 1 : likeness(words, otherWords);
        if (score >= best.score) best = { score, test: other };
      }
      return !(best.test && fresh.delete(best.test));
    });
  }
  for (const hunk of hunks) hunk.fresh = hunk.fresh.filter((test) => fresh.has(test));
}

/** Follows each test through the change, within files and across them. */
export function followTests(files: ChangedText[]): TestHunk[] {
  const hunks = files.filter(mayHoldTests).flatMap((file) =>
    file.hunks.map((lines): TestHunk => {
      const [before, after] = [testsIn(file, lines, 'old'), testsIn(file, lines, 'new')];
      return { file, lines, before, after, lost: before, fresh: after };
    }),
  );
  for (const hunk of hunks) pairBy([hunk], ({ name }) => `named ${name}`);
  pairBy(hunks, ({ name }, { file }) => `${file.path} ${name}`);
  pairBy(hunks, ({ name }) => name);
  pairBy(hunks, bodyOf);
  pairAlike(hunks);
  return hunks;
}
