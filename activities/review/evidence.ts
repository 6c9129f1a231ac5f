import type { Change, Code, Plan } from '../../contracts/content.ts';
import type { Evidence, Protection, Review, ReviewFinding, Screenshot } from '../../contracts/evidence.ts';
import type { Attempt } from '../../contracts/state.ts';
import type { Proposal } from '../../contracts/steps.ts';
import { type FlagContext, findFlags } from '../../lib/evidence/flags/index.ts';
import type { Blobs } from '../../lib/store/blobs.ts';

type Reviewed = Pick<Evidence, 'criteria' | 'findings' | 'review' | 'earlier'>;

export interface EvidenceSource extends FlagContext {
  change: Change;
  proposal: Proposal & { kind: 'code' };
  plan: Plan;
  /** The last revision, where a person has only had its checks run again. */
  same: Code | undefined;
  /** The last revision, where a person has handed in a patch in its place. */
  replaced: Code | undefined;
}

/** Puts together what is known of the attempt that goes to the gate. */
export async function assembleEvidence(blobs: Blobs, source: EvidenceSource): Promise<Evidence> {
  const { attempts, chosen } = source.proposal;
  const { protection } = attempts[chosen] as Attempt;
  const { untested = [], ...hunks } = protection ? await blobs.getJson<Protection>(protection) : {};
  return {
    ...(await reviewOf(blobs, source)),
    flags: findFlags(await blobs.get(source.change.patch), source),
    untested,
    screenshots: await screenshotsOf(blobs, attempts[chosen] as Attempt, source.change),
    hunks: protection ? (hunks as Evidence['hunks']) : undefined,
  };
}

async function screenshotsOf(
  blobs: Blobs,
  { screenshots }: Attempt,
  { pages = [] }: Change,
): Promise<Screenshot[]> {
  if (screenshots) return blobs.getJson(screenshots);
  return pages.map((page) => ({
    ...page,
    before: null,
    after: null,
    problem: 'The step that takes them did not finish.',
  }));
}

async function reviewOf(
  blobs: Blobs,
  { proposal, plan, same, replaced, change }: EvidenceSource,
): Promise<Reviewed> {
  if (same?.evidence) {
    const { criteria, findings, review, earlier } = same.evidence;
    return { criteria, findings, review, earlier };
  }
  const { review } = proposal.attempts[proposal.chosen] as Attempt;
  const first = proposal.attempts.slice(0, proposal.chosen).find((attempt) => attempt.review)?.review;
  const sentBack = first && 'objections' in first ? first.objections : undefined;
  if (review && 'blob' in review) {
    const { model, ...verdicts } = await blobs.getJson<Review>(review.blob);
    return { ...verdicts, review: { model, sentBack } };
  }
  // A failed second review, or a small edit by hand, must not make the bad news go away.
  const isRelated = replaced?.files.some(({ path }) => change.files.some((file) => file.path === path));
  const said =
    first && 'blob' in first ? await blobs.getJson<Review>(first.blob) : isRelated && replaced?.evidence;
  const objections = said ? objectionsOf(said) : [];
  const notes = (isRelated && (replaced?.notes || replaced?.evidence?.earlier?.notes)) || undefined;
  return {
    earlier: objections.length > 0 || notes ? { objections, notes } : undefined,
    criteria: (plan.criteria ?? []).map((text) => ({ text, status: 'not-verified', note: '' })),
    findings: [],
    review: review && { model: null, problem: review.problem, sentBack },
  };
}

/** Their lines are left out, since those may have moved. */
function objectionsOf({ criteria, findings, earlier }: Omit<Reviewed, 'review'>): ReviewFinding[] {
  const unmet = criteria.filter(({ status, hasFailed }) => status === 'not-met' || hasFailed);
  return [
    ...unmet.map(({ text, note }) => ({ path: null, line: null, text: `Not met: ${text} ${note}`.trim() })),
    ...findings.map((finding) => ({ ...finding, line: null })),
    ...(earlier?.objections ?? []),
  ];
}
