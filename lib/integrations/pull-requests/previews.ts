import {
  type ChangedFile,
  type Check,
  type ChosenFile,
  type Code,
  type Plan,
  verdictOf,
} from '../../../contracts/content.ts';
import { codeSpan, inlineText } from '../../../contracts/markdown.ts';
import { diffstat, shorten } from '../../../contracts/wording.ts';
import { SYNTAX_CHECK } from '../../config/repo-schema.ts';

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
  const describe = ({ name, status, summary }: Check): string =>
    labelled(
      `${codeSpan(name)} ${status}`,
      name === SYNTAX_CHECK && status === 'passed' ? '' : summary,
      extent,
    );
  return paragraphs(
    verdictOf({ stopReason, checks }),
    list(checks, extent, describe),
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
