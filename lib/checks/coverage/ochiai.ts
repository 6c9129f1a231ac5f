import type { Snapshot } from '../../git/snapshot.ts';
import { findDefinitions, fullNameOf } from '../../syntax/definitions.ts';
import { isTestFile } from '../near-tests.ts';
import type { TestCoverage } from './measure.ts';

export interface Suspect {
  path: string;
  method: string;
  line: number;
  score: number;
}

/** Scores each line that a failing test covers: failed / sqrt(all failing tests * (failed + passed)). */
export function ochiai(failing: TestCoverage[], passing: TestCoverage[]): Map<string, Map<number, number>> {
  const runsOf = (tests: TestCoverage[], path: string): Map<number, number> => {
    const runs = new Map<number, number>();
    for (const { lines } of tests)
      for (const line of new Set(lines[path])) runs.set(line, (runs.get(line) ?? 0) + 1);
    return runs;
  };

  const paths = [...new Set(failing.flatMap(({ lines }) => Object.keys(lines)))];
  return new Map(
    paths.map((path) => {
      const passed = runsOf(passing, path);
      const scores = [...runsOf(failing, path)].map(([line, failed]): [number, number] => [
        line,
        failed / Math.sqrt(failing.length * (failed + (passed.get(line) ?? 0))),
      ]);
      return [path, new Map(scores)];
    }),
  );
}

/** Ranks methods by the score of their most suspicious line. */
export async function rankMethods(base: Snapshot, scores: ReturnType<typeof ochiai>): Promise<Suspect[]> {
  const suspects = new Map<string, Suspect>();
  for (const [path, text] of await base.readTexts([...scores.keys()].filter((file) => !isTestFile(file)))) {
    const definitions = await findDefinitions(path, text);
    for (const [line, score] of scores.get(path) ?? []) {
      const around = definitions.findLast(
        ({ isType, start, end }) => !isType && start < line && line <= end + 1,
      );
      if (!around) continue;
      const key = `${path}:${around.start}`;
      if (score > (suspects.get(key)?.score ?? 0))
        suspects.set(key, { path, method: fullNameOf(around, definitions), line, score });
    }
  }
  return [...suspects.values()].sort((a, b) => b.score - a.score);
}
