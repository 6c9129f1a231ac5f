import {
  type ChangedFile,
  type Check,
  type ChosenFile,
  type Code,
  type Plan,
  verdictOf,
} from '../../../contracts/content.ts';
import { codeSpan, inlineText } from '../../../contracts/markdown.ts';
import { describeFinding, describeResult, diffstat, shorten } from '../../../contracts/wording.ts';
import { SYNTAX_CHECK } from '../../config/repo-schema.ts';

const MOST_OLD_FINDINGS = 20;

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

function paragraphs(...parts: (string | false)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function previewFiles(files: ChosenFile[], extent: Extent): string {
  return (
    list(files, extent, ({ path, reason }) => labelled(pathSpan(path, extent), reason, extent)) || 'No files.'
  );
}

export function previewPlan({ summary, steps, questions, split }: Plan, extent: Extent): string {
  const text = (words: string): string => inlineText(shorten(words, extent.characters));
  return paragraphs(
    inlineText(shorten(summary, 3 * extent.characters)),
    list(steps, extent, ({ action, path, to, change }) =>
      labelled(
        `${action} ${pathSpan(path, extent)}${to ? ` to ${pathSpan(to, extent)}` : ''}`,
        change,
        extent,
      ),
    ),
    questions.length > 0 && `Questions:\n\n${list(questions, extent, text)}`,
    split.length > 0 && `Proposed split:\n\n${list(split, extent, ({ title }) => text(title))}`,
  );
}

export function previewChecks(
  { checks, stopReason, outsidePlan, reproduction }: Code,
  extent: Extent,
): string {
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
    outsidePlan.length > 0 &&
      `**Outside the plan:**\n\n${list(outsidePlan, extent, (path) => pathSpan(path, extent))}`,
  );
}

export function previewCode(code: Code, extent: Extent): string {
  const listFiles = (files: ChangedFile[]): string =>
    list(
      files,
      extent,
      ({ path, action, added, removed }) =>
        `${pathSpan(path, extent)} +${added} -${removed}${action === 'delete' ? ' (deleted)' : ''}`,
    );
  return paragraphs(
    !!code.push && `Approving pushes this to the branch: ${diffstat(code.push.files)}`,
    !!code.push && listFiles(code.push.files),
    `${code.push ? 'The whole pull request: ' : ''}${diffstat(code.files)}`,
    listFiles(code.files),
    previewChecks(code, extent),
  );
}
