import type { Change, Plan } from '../../contracts/content.ts';
import type { Evidence, Protection } from '../../contracts/evidence.ts';
import type { Attempt } from '../../contracts/state.ts';
import { type FlagContext, findFlags } from '../../lib/evidence/flags/index.ts';
import type { Store } from '../../lib/store/store.ts';

/** Puts together what is known of the attempt that goes to the gate. */
export async function assembleEvidence(
  { blobs }: Store,
  attempt: Attempt,
  change: Change,
  plan: Plan,
  forFlags: FlagContext,
): Promise<Evidence> {
  const protection = attempt.protection ? await blobs.getJson<Protection>(attempt.protection) : undefined;
  const { untested = [], ...hunks } = protection ?? {};
  return {
    criteria: (plan.criteria ?? []).map((text) => ({ text, status: 'not-verified', note: '' })),
    findings: [],
    flags: findFlags(await blobs.get(change.patch), forFlags),
    untested,
    hunks: protection && (hunks as Evidence['hunks']),
  };
}
