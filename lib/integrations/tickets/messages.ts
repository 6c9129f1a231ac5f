import type { Revision } from '../../../contracts/content.ts';
import type { TaskEvent } from '../../../contracts/events.ts';
import { codeBlock, codeSpan, inlineText } from '../../../contracts/markdown.ts';
import { describeApprovedSplit } from '../../../contracts/parts.ts';
import { type Blocked, GATES, type Gate, isQuestion } from '../../../contracts/task.ts';
import { count, describeApprovedAnswer, describeBlock, shorten } from '../../../contracts/wording.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import { sha256 } from '../../system/hash.ts';
import { blockText } from '../block-text.ts';
import { asAdf, asWiki } from '../jira/compose.ts';
import {
  type Extent,
  previewChecks,
  previewCode,
  previewFiles,
  previewPlan,
} from '../pull-requests/previews.ts';
import { approvalLine, type Published } from '../pull-requests/text.ts';

const IN_COMMENT: Extent = { entries: 15, characters: 300 };
const IN_CROWDED_COMMENT: Extent = { entries: 5, characters: 120 };
/** Jira's limit, the lowest of any tracker, is 32,767. This leaves room for the rest of a comment. */
const MAX_PART_LENGTH = 26_000;

export const HELP = [
  '`/hula` starts a task, and `/hula group` one change over all the repositories of this issue.',
  '`/hula approve` approves what was posted last.',
  '`/hula revise what to change` redoes the stage.',
  '`/hula back plan why` goes back to the plan, or to the `files`.',
  '`/hula answer your answer` answers a question of the agent. The number of an option does too.',
  '`/hula ask your question` gets an answer about what was posted last, and changes nothing.',
  '`/hula refresh` loads the new text of the issue.',
  '`/hula resume` resumes a blocked task, and `/hula cancel` ends the task.',
]
  .map((line) => `- ${line}`)
  .join('\n');

export interface MessageContext {
  task: TaskRecord;
  url: string;
  /** Set where the ticket has other tasks open, so that a command must name this one. */
  isOneOfSeveral: boolean;
  /** The task's repository, where the ticket's readers could not tell which it is. */
  project?: string;
  /** Set where the connection is to get nothing that a model wrote, or that may quote one. */
  linksOnly: boolean;
}

/** The first run's id is not shown anywhere, so nobody can post a gate's marker before the gate is posted. */
export function markerFor({ id, firstRunId }: TaskRecord, event: { id: number | string }): string {
  return sha256(`${id} ${firstRunId} ${event.id}`).slice(0, 16);
}

function commandIn({ task, isOneOfSeveral }: MessageContext, verb: string, rest = ''): string {
  return codeSpan(['/hula', verb, isOneOfSeveral && task.id, rest].filter(Boolean).join(' '));
}

/** Tells a task's comment from those of the ticket's other tasks. */
function describeTask({ task: { part, progress }, project, linksOnly }: MessageContext): string {
  if (!project) return '';
  const title = linksOnly ? '' : `: ${inlineText(shorten(progress.title, IN_CROWDED_COMMENT.characters))}`;
  return part ? `**Part ${part}, in ${inlineText(project)}**${title}` : `**In ${inlineText(project)}**`;
}

/** Jira counts its own markup, which can be several times as long as the text. */
function fits(markdown: string): boolean {
  const message = { markdown, mentions: [], marker: '' };
  return Math.max(JSON.stringify(asAdf(message)).length, asWiki(message).length) <= MAX_PART_LENGTH;
}

/** A model's text, uncut and inert. */
function wholeText(text: string): string {
  const formatted = blockText(text);
  return fits(formatted) ? formatted : codeBlock(text);
}

function previewOf(revision: Revision, extent: Extent): string {
  if (revision.kind === 'files') return previewFiles(revision.files, extent);
  if (revision.kind === 'plan') return previewPlan(revision.plan, extent);
  if (revision.kind !== 'code') return '';
  return previewCode(revision.code, extent);
}

function countWarnings({ length }: string[]): string {
  return length > 0 ? `**It has ${count(length, 'warning')}.**` : '';
}

/** `files` are those that are approved together with a plan. */
export function gateMessage(
  context: MessageContext,
  revision: Revision,
  warnings: string[] = [],
  files?: Revision,
): string {
  const { kind, number } = revision;
  const { setup, progress } = context.task;
  const earlier = !setup.plansParts && GATES[GATES.indexOf(kind as Gate) - 1];
  const isAnswer = revision.kind === 'plan' && !!revision.plan.answer;
  const choices = [
    commandIn(context, 'approve'),
    commandIn(context, 'revise', 'what to change'),
    commandIn(context, 'ask', 'your question'),
    earlier && commandIn(context, 'back', `${earlier} why`),
    commandIn(context, 'cancel'),
  ];
  const content = (extent: Extent): string =>
    [
      ...warnings
        .slice(0, IN_COMMENT.entries)
        .map((text) => `**Warning:** ${inlineText(shorten(text, extent.characters))}`),
      ...(files ? ['**Files**', previewOf(files, extent), '**Plan**'] : []),
      previewOf(revision, extent),
    ].join('\n\n');
  const usual = context.linksOnly ? countWarnings(warnings) : content(IN_COMMENT);
  return [
    `### Review the ${files ? 'files and the ' : ''}${isAnswer ? 'answer' : kind} (revision ${number})`,
    describeTask(context),
    fits(usual) ? usual : content(IN_CROWDED_COMMENT),
    `[${kind === 'code' ? 'Read the diff' : 'Open it'} in HULA](${context.url}?revision=${number})`,
    isAnswer && describeApprovedAnswer(setup.ticket && context),
    revision.kind === 'plan' && progress.split && describeApprovedSplit(revision.plan),
    `Reply with a comment: ${choices.filter(Boolean).join(', ')}.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function questionMessage(context: MessageContext, { reason, options = [] }: Blocked): string {
  const choices = [
    `${commandIn(context, 'answer', 'your answer')},`,
    options.length > 0 && `${commandIn(context, 'answer', '1')} for an option,`,
    `or ${commandIn(context, 'resume')} to let the agent decide.`,
  ];
  const question = [
    wholeText(reason),
    options.length > 0 && 'It suggests:',
    options.map((option, index) => `${index + 1}. ${inlineText(option)}`).join('\n'),
  ];
  return [
    '### The agent has a question',
    describeTask(context),
    ...(context.linksOnly ? [] : question),
    `[Answer it in HULA](${context.url})`,
    `Reply with a comment: ${choices.filter(Boolean).join(' ')}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function answerMessage(
  { task, url, linksOnly }: MessageContext,
  answer: string,
  approver: string,
): string {
  const source = `This answer is from HULA task [${task.id}](${url}), approved by ${inlineText(approver)}. Nothing was changed.`;
  return `### Answer\n\n${linksOnly ? `[Read it in HULA](${url})` : wholeText(answer)}\n\n${source}`;
}

/** The comment for an event other than a gate, if it has one of its own. */
export function eventMessage(context: MessageContext, { type, text, data }: TaskEvent): string | undefined {
  const { task, url, linksOnly } = context;
  const link = `[${task.id}](${url})`;
  switch (type) {
    case 'refused':
      return `That ${codeSpan(String(data.command))} was refused for ${link}. ${inlineText(String(data.reason))}`;
    case 'blocked':
      if (isQuestion(data as Blocked)) return questionMessage(context, data as Blocked);
      return `${link} is blocked. ${linksOnly ? 'Its page says why, and what to do.' : inlineText(describeBlock(data as Blocked))}\n\nThen comment ${commandIn(context, 'resume')}.`;
    case 'explained':
      if (linksOnly) return `[Read the reply in HULA](${url}?view=timeline).`;
      return data.answer ? `The model answers:\n\n${wholeText(String(data.answer))}` : inlineText(text);
    case 'issue-changed':
      return `This issue has been edited since ${link} read it. ${commandIn(context, 'refresh')} loads the new text and attachments, and starts again from the files. Until then, the old ones are used.`;
    case 'done':
      return `${link} has ended (${data.outcome}), so HULA no longer follows this pull request.`;
    default:
      return undefined;
  }
}

/** HULA never edits an open pull request's description, so the results of later commits go in a comment. */
export function roundMessage(
  published: Published,
  commit: string | undefined,
  questions: Map<string, string>,
): string {
  const { code } = published;
  const answers = code.answers
    .slice(0, IN_COMMENT.entries)
    .map(
      ({ comment, text }) =>
        `- "${inlineText(shorten(questions.get(comment) ?? '', 100))}": ${inlineText(shorten(text, IN_COMMENT.characters))}`,
    );
  const details = [inlineText(code.notes), answers.join('\n'), commit && previewChecks(code, IN_COMMENT)];
  return [
    commit ? `Pushed ${commit}.` : 'No change was needed.',
    ...(published.linksOnly ? [] : details),
    approvalLine(published),
  ]
    .filter(Boolean)
    .join('\n\n');
}
