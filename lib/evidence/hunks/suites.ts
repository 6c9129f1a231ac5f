import type { ChangedFile } from '../../../contracts/content.ts';
import { narrow, withoutLinters } from '../../checks/narrow.ts';
import { findNearTests, isTestFile, testFilesOf } from '../../checks/near-tests.ts';
import type { CheckRun } from '../../checks/result.ts';
import type { CheckSpec } from '../../environment/detect/project.ts';
import type { Snapshot } from '../../git/snapshot.ts';

/** A test check, as it is run for the hunks of one file. */
export interface Suite {
  whole: CheckSpec;
  /** Of the whole check on the whole change. Missing if it did not run to a result. */
  result?: CheckRun;
  /** The tests near the file, and what part of all test files they are. */
  near?: { check: CheckSpec; share: number };
}

/** The change's own tests count as near each of its files. Suites that can be narrowed come first. */
export async function suitesFor(
  tree: Snapshot,
  file: ChangedFile,
  files: ChangedFile[],
  checks: CheckSpec[],
  results: CheckRun[],
): Promise<Suite[]> {
  const near = await findNearTests(tree, [file, ...files.filter(({ path }) => isTestFile(path))]);
  const suites: Suite[] = [];
  for (const check of checks) {
    const whole = await withoutLinters(check, tree);
    const narrowing = await narrow(whole, tree, [...near.keys()]);
    suites.push({
      whole,
      result: results.find(({ name }) => name === check.name),
      near: narrowing && {
        check: narrowing.checkOf(narrowing.paths),
        share: narrowing.paths.length / testFilesOf(tree).length,
      },
    });
  }
  return suites.sort((a, b) => Number(!a.near) - Number(!b.near));
}
