import {
  type Cause,
  type ChangedFile,
  type Check,
  type ChosenFile,
  type Code,
  type Plan,
  type PlanStep,
  verdictOf,
} from '../../../contracts/content.ts';
import { codeBlock, codeSpan, inlineText } from '../../../contracts/markdown.ts';
import { describePlace, partsOf } from '../../../contracts/parts.ts';
import {
  accountOf,
  CONCERN_LABELS,
  CRITERION_LABELS,
  concernsOf,
  describeFurtherWork,
  describeScreenshot,
  describeShowing,
  placeOfConcern,
  SHOWING_CAVEAT,
} from '../../../contracts/summary.ts';
import {
  describeFinding,
  describeLines,
  describeMatches,
  describeResult,
  diffstat,
  groupLessons,
  REPRODUCTION_CAVEAT,
  shorten,
} from '../../../contracts/wording.ts';
import { SYNTAX_CHECK } from '../../config/repo-schema.ts';
import { blockText } from '../block-text.ts';

const MOST_OLD_FINDINGS = 20;
const MOST_QUOTES = 3;
const MOST_MATCHES = 3;

/** How much of a list, and of each entry, is shown. */
export interface Extent {
  entries: number;
  characters: number;
}

function list<T>(entries: T[], extent: Extent, describe: (entry: T) => string): string {
  const more = entries.length - extent.entries;
  const lines = entries.slice(0, extent.entries).map(describe);
  return [...lines, ...(more > 0 ? [`and ${more} more`] : [])].map((line) => `- ${line}`).join('\n');
}

function labelled(label: string, text: string, extent: Extent): string {
  return text ? `${label}: ${inlineText(shorten(text, extent.characters))}` : label;
}

function pathSpan(path: string, extent: Extent): string {
  return codeSpan(shorten(path, extent.characters));
}

function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function previewFiles(files: ChosenFile[], extent: Extent): string {
  return (
    list(files, extent, ({ path, reason }) => labelled(pathSpan(path, extent), reason, extent)) || 'No files.'
  );
}

function previewCause({ text, lines, reproduction }: Cause, extent: Extent): string {
  const { characters } = extent;
  const places = lines.map((cited) => codeSpan(`${shorten(cited.path, characters)}:${describeLines(cited)}`));
  return paragraphs(
    `Cause: ${inlineText(shorten(text, 3 * characters))}`,
    ...lines
      .slice(0, MOST_QUOTES)
      .map(({ quote }, index) => paragraphs(places[index], quote && codeBlock(shorten(quote, characters)))),
    list(places.slice(MOST_QUOTES), extent, String),
    reproduction && `Reproduction: ${REPRODUCTION_CAVEAT}`,
    reproduction &&
      codeBlock(
        `$ ${shorten(reproduction.command, characters)}\n${shorten(reproduction.output, characters)}`,
      ),
  );
}

function describeStep(step: PlanStep, extent: Extent): string {
  const { action, path, to, change, files } = step;
  const span = (text: string): string => pathSpan(text, extent);
  const examples = files?.slice(0, MOST_MATCHES).map(span).join(', ');
  const matches = files
    ? ` (${describeMatches(step, span)}${files.length > MOST_MATCHES ? ', such as' : ':'} ${examples})`
    : '';
  return labelled(`${action} ${span(path)}${to ? ` to ${span(to)}` : ''}${matches}`, change, extent);
}

export function previewPlan(plan: Plan, extent: Extent): string {
  const { summary, answer, cause, steps, criteria, assumptions, notes, questions } = plan;
  const { characters } = extent;
  const section = (title: string, items: string[] = []): string | false =>
    items.length > 0 &&
    `${title}:\n\n${list(items, extent, (item) => inlineText(shorten(item, characters)))}`;
  return paragraphs(
    inlineText(shorten(summary, 3 * characters)),
    answer && `Proposed answer${answer.length > 5 * characters ? ' (its start; HULA has the rest)' : ''}:`,
    answer && blockText(shorten(answer, 5 * characters)),
    list(steps, extent, (step) => describeStep(step, extent)),
    cause && previewCause(cause, extent),
    section('Acceptance criteria', criteria),
    section('Assumptions', assumptions),
    ...groupLessons(plan).map(({ title, lessons }) =>
      section(
        title,
        lessons.map(({ text }) => text),
      ),
    ),
    notes && labelled('Notes for the coder', notes, extent),
    section('Questions', questions),
    section(
      steps.length > 0 ? 'Proposed split' : 'Parts',
      partsOf(plan, '').map(
        (part, _, parts) =>
          `Part ${part.number}: ${part.title}. ${describePlace(part, parts)} ${part.description}`,
      ),
    ),
    plan.interface && labelled('The interface between the parts', plan.interface, extent),
  );
}

/** For a pull request: what was done, and what of the plan still helps its reader. */
export function previewWork(
  work: string[],
  plan: Pick<Plan, 'cause' | 'steps' | 'assumptions'> & { hasLaterFeedback?: boolean },
  extent: Extent,
): string {
  const { cause, steps, assumptions = [], hasLaterFeedback } = plan;
  const caveat = hasLaterFeedback ? " of the plan, which a reviewer's later feedback may have overruled" : '';
  const text = (words: string): string => inlineText(shorten(words, 3 * extent.characters));
  return paragraphs(
    ...work.slice(0, extent.entries).map(text),
    list(steps, extent, (step) => describeStep(step, extent)),
    cause && previewCause(cause, extent),
    assumptions.length > 0 && `Assumptions${caveat}:\n\n${list(assumptions, extent, text)}`,
  );
}

export function previewChecks(code: Code, extent: Extent): string {
  const { checks, stopReason, reproduction } = code;
  // A skipped check's summary ends with the remedy, which a shorter cut would lose.
  const describe = (check: Check): string =>
    labelled(
      `${codeSpan(check.name)} ${check.status}`,
      check.name === SYNTAX_CHECK && check.status === 'passed' ? '' : describeResult(check),
      check.status === 'skipped' ? { ...extent, characters: 2 * extent.characters } : extent,
    );
  const old = checks.flatMap(({ name, preexisting = [] }) =>
    preexisting.map((finding) => ({
      name,
      text: finding.test ?? describeFinding(finding),
      isTest: !!finding.test,
    })),
  );
  old.sort((a, b) => Number(b.isTest) - Number(a.isTest));
  return paragraphs(
    verdictOf({ stopReason, checks }),
    list(checks, extent, describe),
    old.length > 0 &&
      `Failing on the base too:\n\n${list(old, { ...extent, entries: Math.min(extent.entries, MOST_OLD_FINDINGS) }, ({ name, text }) => `${codeSpan(name)}: ${pathSpan(text, extent)}`)}`,
    inlineText(reproduction.summary),
    list(reproduction.tests, extent, (test) => pathSpan(test, extent)),
    ...describeFurtherWork(code).map((text) => inlineText(shorten(text, 2 * extent.characters))),
  );
}

/** The criteria, and where to look first. Empty for a sound change with no criteria. */
export function previewEvidence(code: Code, extent: Extent): string {
  const section = <T>(title: string, entries: T[], describe: (entry: T) => string): string | false =>
    entries.length > 0 && `${title}:\n\n${list(entries, extent, describe)}`;
  return paragraphs(
    section('Look first', concernsOf(code), (concern) =>
      labelled(
        `**${CONCERN_LABELS[concern.kind]}**${concern.path ? ` ${pathSpan(placeOfConcern(concern), extent)}` : ''}`,
        concern.text,
        extent,
      ),
    ),
    section('Criteria', code.evidence?.criteria ?? [], (criterion) => {
      const { status, text, note, command = '' } = criterion;
      const detail =
        status === 'shown'
          ? `${pathSpan(command, extent)} ${describeShowing(criterion)}.`
          : inlineText(shorten(note, extent.characters));
      return `${labelled(`**${CRITERION_LABELS[status]}**`, text, extent)} ${detail}`.trim();
    }),
    !!code.evidence?.criteria.some(({ status }) => status === 'shown') && SHOWING_CAVEAT,
    section('Screenshots, in HULA', code.evidence?.screenshots ?? [], (one) =>
      inlineText(shorten(describeScreenshot(one), extent.characters)),
    ),
  );
}

export function previewCode(code: Code, extent: Extent): string {
  const account = accountOf(code);
  const listFiles = (files: ChangedFile[]): string =>
    list(
      files,
      extent,
      ({ path, action, added, removed }) =>
        `${pathSpan(path, extent)} +${added} -${removed}${action === 'delete' ? ' (deleted)' : ''}`,
    );
  return paragraphs(
    account && labelled(...account, { ...extent, characters: 3 * extent.characters }),
    !!code.push && `Approving pushes this to the branch: ${diffstat(code.push.files)}`,
    !!code.push && listFiles(code.push.files),
    `${code.push ? 'The whole pull request: ' : ''}${diffstat(code.files)}`,
    listFiles(code.files),
    previewEvidence(code, extent),
    previewChecks(code, extent),
  );
}
