// What leads a code gate, in the same words on the page, in the CLI, in the ticket and in the pull request.
import type { Code } from './content.ts';
import type { Criterion, Evidence, Flag, HunkPlace, Screenshot } from './evidence.ts';
import { count, describeCounts, describeLines } from './wording.ts';

export const CRITERION_LABELS: Record<Criterion['status'], string> = {
  shown: 'Shown',
  'not-met': 'Not met, says the model',
  'not-verified': 'Not verified',
};

/** A place that deserves a look, and why. */
export interface Concern {
  /** A `finding` is a model's claim. HULA has established the others itself. */
  kind: 'check' | 'flag' | 'finding' | 'earlier' | 'plan' | 'untested' | 'undecided';
  text: string;
  path?: string;
  line?: number;
  side?: 'old' | 'new';
}

export const CONCERN_LABELS: Record<Concern['kind'], string> = {
  check: 'Check',
  flag: 'Flag',
  finding: 'The reviewing model says',
  earlier: 'A review of an earlier version said',
  plan: 'Outside the plan',
  untested: 'Untested',
  undecided: 'Could not tell',
};

function linesOf(hunk: HunkPlace): string {
  return hunk.endLine && hunk.endLine > hunk.line ? `lines ${describeLines(hunk)}` : `line ${hunk.line}`;
}

/** The most serious first. */
export function concernsOf({ checks, evidence, outsidePlan, untouched }: Code): Concern[] {
  const {
    flags = [],
    findings = [],
    untested = [],
    criteria = [],
    screenshots = [],
    earlier,
  } = evidence ?? {};
  const asConcern = ({ path, line, side, text }: Flag): Concern => ({ kind: 'flag', path, line, side, text });
  const failures = [
    ...checks.map(({ name, status }) => status === 'failed' && `${name} fails.`),
    ...criteria.map(({ text, hasFailed }) => hasFailed && `The command that was to show this fails: ${text}`),
    ...checks.map(
      ({ name, lostTests }) =>
        !!lostTests && `${name} ran ${count(lostTests, 'test')} fewer than on the base.`,
    ),
    ...screenshots.map(
      ({ url, before, after }) =>
        !!before && !after && `${url} could be shown before the change, and not after it.`,
    ),
  ];
  return [
    ...flags.filter(({ kind }) => kind === 'secret').map(asConcern),
    ...failures.flatMap((text): Concern[] => (text ? [{ kind: 'check', text }] : [])),
    ...flags.filter(({ kind }) => kind !== 'secret').map(asConcern),
    // Revisions of earlier versions have no flags.
    ...(evidence ? [] : untouched).map(
      (path): Concern => ({
        kind: 'flag',
        path,
        text: 'The plan names this file, and the change leaves it alone.',
      }),
    ),
    ...findings.map(
      ({ path, line, text }): Concern => ({
        kind: 'finding',
        path: path ?? undefined,
        line: line ?? undefined,
        text,
      }),
    ),
    ...(earlier?.objections ?? []).map(
      ({ path, text }): Concern => ({ kind: 'earlier', path: path ?? undefined, text }),
    ),
    ...outsidePlan.map(
      (path): Concern => ({ kind: 'plan', path, text: 'The approved plan does not name this change.' }),
    ),
    ...untested.map(
      (hunk): Concern => ({
        kind: 'untested',
        path: hunk.path,
        line: hunk.line,
        text: `The tests still pass with the change to ${linesOf(hunk)} undone.`,
      }),
    ),
  ];
}

/** For the diff: the concerns, and the hunks of which HULA could not tell. */
export function marksOf(code: Code): Concern[] {
  const undecided = (code.evidence?.hunks?.undecided ?? []).map(
    ({ path, reason, ...hunk }): Concern => ({
      kind: 'undecided',
      path,
      line: hunk.line,
      text: `whether a test protects ${linesOf({ path, ...hunk })}. ${reason}`,
    }),
  );
  return [...concernsOf(code).filter(({ path, kind }) => path && kind !== 'plan'), ...undecided];
}

export function placeOfConcern({ path, line }: Pick<Concern, 'path' | 'line'>): string {
  return [path, line].filter(Boolean).join(':');
}

export function describeChecksRun({ checks }: Code): string {
  const results = checks.map(
    ({ name, status, tests }) => `${name} ${status}${tests ? ` (${describeCounts(tests)})` : ''}`,
  );
  return `${results.join(', ')}.`;
}

function describeProtection({ untested, hunks }: Evidence): string | undefined {
  if (!hunks) return undefined;
  const { tested, undecided, untried } = hunks;
  const tried = tested.length + untested.length + undecided.length;
  const reasons = [...new Set(untried.map(({ reason }) => reason))].join(' ');
  const left = untried.length > 0 ? `${count(untried.length, 'hunk')} not tried: ${reasons}` : '';
  if (tried === 0) return left || undefined;
  const outcomes = [
    tested.length > 0 && `a test protects ${tested.length}`,
    untested.length > 0 && `no test protects ${untested.length}`,
    undecided.length > 0 && `HULA could not tell of ${undecided.length}`,
  ];
  return `${count(tried, 'hunk')} undone in turn: ${outcomes.filter(Boolean).join(', ')}. ${left}`.trim();
}

function describeReview({ review, findings, criteria }: Evidence): string | undefined {
  if (!review)
    return criteria.length > 0 ? 'No model reviewed this version, so no criterion is verified.' : undefined;
  if (review.problem) return `No model reviewed this version: ${review.problem}`;
  const earlier = review.sentBack
    ? ` Before that, the coder was given ${count(review.sentBack, 'objection')}.`
    : '';
  return `${review.model} reviewed it, with ${findings.length > 0 ? count(findings.length, 'finding') : 'no finding'}.${earlier}`;
}

/** What HULA did beside the checks and the reproduction. */
export function describeFurtherWork({ evidence }: Code): string[] {
  return evidence
    ? [describeProtection(evidence), describeReview(evidence)].flatMap((text) => text ?? [])
    : [];
}

/** How far a criterion's command bears it out. */
export function describeShowing({ status, passesOnBase, baseFailure = 'unknown' }: Criterion): string {
  if (status !== 'shown') return '';
  if (passesOnBase) return 'passes with the change, and without it too';
  return {
    test: 'passes with the change, and fails without it',
    load: 'passes with the change. Without it, it cannot load, which says nothing of the behaviour',
    unknown: 'passes with the change. HULA could not tell why it does not pass without it',
  }[baseFailure];
}

export const SHOWING_CAVEAT = "That a command shows its criterion is the reviewing model's claim.";

/** The model's account of the work, labelled as that. */
export function accountOf({ notes, evidence }: Code): [label: string, text: string] | undefined {
  const earlier = evidence?.earlier?.notes;
  if (notes) return ['The model says', notes];
  return earlier ? ['Before a person changed it, the model said', earlier] : undefined;
}

export function describeScreenshot({ url, size, before, after, problem }: Screenshot): string {
  const page = `${url}${size === 'phone' ? ', on a phone' : ''}`;
  if (!after) return `No screenshot of ${page}: ${problem}`;
  if (!before) return `${page}, after the change only. On the base: ${problem}`;
  return before === after ? `${page} looks the same before and after.` : `${page}, before and after.`;
}
