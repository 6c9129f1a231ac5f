import type { Flag } from '../../../contracts/evidence.ts';
import { readPatch } from '../../git/read-patch.ts';
import { maskSecrets } from '../secrets.ts';
import { findRemovedAssertions } from './assertions.ts';
import { findChangedChecks } from './checks.ts';
import { findDeletedTests } from './deleted-tests.ts';
import { findNewDependencies } from './dependencies.ts';
import { foldSightings } from './fold.ts';
import { readChangedFile } from './lines.ts';
import { findStepsNotDone } from './plan.ts';
import { findSecretsIn } from './secrets.ts';
import { findSilenced } from './silenced.ts';
import { findSkippedTests } from './skipped-tests.ts';
import { followTests } from './test-changes.ts';

export interface FlagContext {
  /** The files that the plan names and the change leaves alone. */
  untouched?: string[];
  /** By path, the text on the base of files that have sections. Without it, a line's section is guessed. */
  baseTexts?: Map<string, string>;
}

/** What a reviewer should look at in a patch that git wrote. */
export function findFlags(patch: Buffer, { untouched = [], baseTexts }: FlagContext = {}): Flag[] {
  const files = readPatch(patch).map((file) => readChangedFile(file, baseTexts?.get(file.from ?? file.path)));
  const tests = followTests(files);
  const secrets = findSecretsIn(files);
  const sightings = [
    ...findDeletedTests(files, tests),
    ...findSkippedTests(tests),
    ...findRemovedAssertions(tests),
    ...findSilenced(files),
    ...findChangedChecks(files),
    ...findNewDependencies(files),
    ...secrets.sightings,
    ...findStepsNotDone(untouched),
  ];

  return foldSightings(sightings, (text) => maskSecrets(text, secrets.values));
}
