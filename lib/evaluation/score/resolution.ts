import { count, shorten } from '../../../contracts/wording.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { InputError } from '../../system/errors.ts';
import type { Instance } from '../input/dataset.ts';
import { openTests, type TestRun, type TestSubject, unmetTests } from '../tests/run.ts';

export interface Resolution {
  /** `broken` means that the environment or the instance is unusable, and says nothing of the patch. */
  status: 'resolved' | 'unresolved' | 'broken';
  reason: string;
  log: string;
}

function describeUnmet(instance: Instance, run: TestRun): string {
  const unmet = unmetTests(instance, run);
  if (unmet.length === 0) return '';
  return (
    run.trouble ?? `${count(unmet.length, 'test')} did not pass, such as ${shorten(unmet[0] ?? '', 150)}.`
  );
}

/** Judges trees by the instance's tests, once the reference has passed them here and the base has not. */
export async function openResolver(
  subject: TestSubject,
  reference: Snapshot,
): Promise<(tree: Snapshot | undefined) => Promise<Resolution>> {
  const { instance, base } = subject;
  const broken =
    (reason: string, log = '') =>
    async (): Promise<Resolution> => ({ status: 'broken', reason, log });
  if (instance.FAIL_TO_PASS.length === 0) return broken('The instance has no FAIL_TO_PASS.');

  const test = await openTests(subject).catch((error) =>
    error instanceof InputError ? error : Promise.reject(error),
  );
  if (test instanceof InputError) return broken(test.message);

  const withFix = await test(reference);
  const unmet = describeUnmet(instance, withFix);
  if (unmet) return broken(`With the reference patch: ${unmet}`, withFix.log);
  const without = await test(base);
  if (!describeUnmet(instance, without)) return broken('The tests pass with no patch at all.', without.log);

  return async (tree) => {
    if (!tree) return { status: 'unresolved', reason: '', log: '' };
    const run = await test(tree);
    const reason = describeUnmet(instance, run);
    return { status: reason ? 'unresolved' : 'resolved', reason, log: run.log };
  };
}
