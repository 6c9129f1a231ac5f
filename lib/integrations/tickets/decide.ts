import { parseCommand } from '../../../contracts/commands.ts';
import { codeSpan, inlineText } from '../../../contracts/markdown.ts';
import { GATES, isGate, isQuestion, resolveOption } from '../../../contracts/task.ts';
import { shorten } from '../../../contracts/wording.ts';
import type { RecordedCommand } from '../../store/commands.ts';
import type { Store } from '../../store/store.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import { changedIssueOf } from '../../tasks/view.ts';
import { type TypedCommand, takeWord, withPreamble } from '../comment-commands.ts';
import type { ReviewComment } from '../forge.ts';
import { withMediaLabels } from '../jira/media.ts';
import { markerOf } from '../markers.ts';
import type { Comment } from '../service.ts';
import { HELP, markerFor } from './messages.ts';

const CLOCK_SKEW_MS = 10_000;

/** Markdown that says why a comment is not acted on. */
export class IgnoredComment extends Error {}

export interface CommentCommand extends TypedCommand {
  id: string;
  actor: string;
  at: number;
  /** The comments that precede this one. */
  before: Comment[];
  /** Whether it comes with files that its text need not mention. */
  hasFiles: boolean;
  /** Set for a comment on the pull request, with its place if it is on a line. */
  onPullRequest?: Pick<ReviewComment, 'path' | 'line' | 'side'>;
}

/** Converts a comment to a command for one of the ticket's tasks. The task's workflow then validates it. */
export async function toCommand(
  store: Store,
  tasks: TaskRecord[],
  comment: CommentCommand,
): Promise<{ task: TaskRecord; command: RecordedCommand }> {
  const { verb, id, actor } = comment;
  if (!['approve', 'revise', 'back', 'ask', 'refresh', 'answer', 'resume', 'cancel'].includes(verb)) {
    throw new IgnoredComment(
      `${verb === 'help' ? 'HULA accepts these commands:' : `There is no command ${codeSpan(shorten(verb, 40))}. There are:`}\n\n${HELP}`,
    );
  }

  const [stage, afterStage] = verb === 'back' ? takeWord(comment.text, GATES) : [undefined, comment.text];
  const [task, rest] = chooseTask(tasks, verb, afterStage);
  // Unnecessary for tasks started by a comment or label: their earlier comments were already handled in order.
  if (!task.setup.ticket?.cause && comment.at < Date.parse(task.createdAt) - CLOCK_SKEW_MS)
    throw new IgnoredComment('That was written before the task was started, so nothing was done.');
  const [laterStage, text] = verb === 'back' && !stage ? takeWord(rest, GATES) : [undefined, rest];
  const [name, fields] = await fieldsOf(store, task, { ...comment, text }, stage ?? laterStage);

  const parsed = parseCommand(name, fields);
  if (!parsed.ok) throw new IgnoredComment(`That command is invalid. ${inlineText(parsed.message)}`);
  return { task, command: { ...parsed.value, id, actor } };
}

function chooseTask(tasks: TaskRecord[], verb: string, text: string): [TaskRecord, string] {
  const [named, rest] = takeWord(
    text,
    tasks.map(({ id }) => id),
  );
  const open = tasks.filter(({ id, progress }) => progress.status !== 'done' && (!named || id === named));
  const [task] = open;
  // A mistyped id must not fall through to the only open task.
  if (!named && /^`?[\w-]+-(?=[a-f]*\d)[0-9a-f]{6}(-\d+)?`?(\s|$)/.test(text))
    throw new IgnoredComment('This issue has no task of that name.');
  if (!task)
    throw new IgnoredComment(
      named ? `${codeSpan(named)} has ended.` : 'This issue has no open task. `/hula` starts one.',
    );
  if (open.length === 1) return [task, rest];
  throw new IgnoredComment(
    `This issue has ${open.length} open tasks, so name one:\n\n${open.map(({ id }) => `- \`/hula ${verb} ${id}\``).join('\n')}`,
  );
}

async function fieldsOf(
  store: Store,
  task: TaskRecord,
  comment: CommentCommand,
  stage: string | undefined,
): Promise<[Parameters<typeof parseCommand>[0], object]> {
  const { verb, text, at, before, hasFiles, onPullRequest } = comment;
  const events = await store.timeline.list(task.id, {
    types: ['review-requested', 'blocked', 'pushed', 'revision'],
  });
  const markers = new Set(before.map(markerOf));
  const posted = events.filter((event) => markers.has(markerFor(task, event)));
  const { progress } = task;
  const last = events.findLast((event) => event.type === 'pushed' || posted.includes(event))?.id ?? 0;
  // For all but an approval, the newest revision that the writer knew of. A pull request has no gate to know of.
  const known =
    progress.stage === 'pull-request'
      ? progress.revision
      : (events.findLast(({ type, id }) => type === 'revision' && id < last)?.data.revision ?? 0);
  const open = events.findLast(({ type }) => type === 'review-requested' || type === 'blocked');
  const isWaiting = progress.status === 'blocked' || (progress.status === 'review' && isGate(progress.stage));
  const waitsOn = !onPullRequest && isWaiting && open && !posted.includes(open) && progress.pullRequest;
  const elsewhere =
    waitsOn && `See the [pull request](${waitsOn.url}) for what the task waits for, and reply there.`;

  switch (verb) {
    case 'approve': {
      const [gate, rest] = takeWord(text, GATES);
      const [, number, afterNumber] =
        /^(?:rev(?:ision|\.)?\s*)?#?(\d{1,9})\b[.:,!]?\s*(.*)/is.exec(rest) ?? [];
      const feedback = afterNumber ?? rest;
      if (!number && elsewhere) throw new IgnoredComment(`Nothing was approved. ${elsewhere}`);
      const revision = number
        ? Number(number)
        : posted.findLast(({ type }) => type === 'review-requested')?.data.revision;
      if (revision === undefined)
        throw new IgnoredComment('Nothing had been posted here for review when this was written.');
      const kind = events.find(({ type, data }) => type === 'revision' && data.revision === revision)?.data
        .kind;
      if (gate && kind && gate !== kind)
        throw new IgnoredComment(
          `Revision ${revision} is the ${kind}, not the ${gate}, so nothing was approved.`,
        );
      const opened = events.findLast(
        ({ type, data }) => type === 'review-requested' && data.revision === revision,
      );
      // A comment may be read long after it was written, and the next revision's number is easy to guess.
      if (!opened || (!posted.includes(opened) && Date.parse(opened.at) > at))
        throw new IgnoredComment(
          `Revision ${revision} was not up for review when this was written, so nothing was approved.`,
        );
      return ['approve', { revision, filesRevision: opened.data.filesRevision, feedback }];
    }
    case 'ask': {
      if (!known) throw new IgnoredComment('Nothing had been posted to ask about when this was written.');
      // The lines of a pull request are those of its last push, which a gate's revision is not.
      const place = progress.stage === 'pull-request' && onPullRequest?.path ? onPullRequest : {};
      return ['ask', { revision: known, text: withPreamble(comment, text), ...place }];
    }
    case 'refresh': {
      const issue = await changedIssueOf(store, task);
      if (!issue) throw new IgnoredComment('The task has the newest text already.');
      const { title, description, attachments = [] } = issue;
      return ['edit', { revision: progress.revision, issue: { title, description, attachments } }];
    }
    case 'answer':
    case 'resume': {
      const { blocked } = progress;
      if (!isQuestion(blocked)) {
        if (verb === 'answer')
          throw new IgnoredComment('No question waits for an answer, so nothing was done.');
        return ['resume', { feedback: text || undefined }];
      }
      if (!posted.some((event) => event === events.findLast(({ type }) => type === 'blocked')))
        throw new IgnoredComment(
          elsewhere || 'That was written before the open question was posted, so nothing was done.',
        );
      if (verb === 'answer' && !text && !hasFiles)
        throw new IgnoredComment(
          'Write the answer after `/hula answer`. `/hula resume` lets the agent decide.',
        );
      return [
        'resume',
        { feedback: resolveOption(text, blocked?.options) || undefined, question: blocked?.reason },
      ];
    }
    case 'cancel':
      return ['cancel', { reason: withMediaLabels(text) }];
    default:
      if (verb === 'back' && !stage)
        throw new IgnoredComment('Say where to go back to: `/hula back files why` or `/hula back plan why`.');
      if (elsewhere) throw new IgnoredComment(`Nothing was done. ${elsewhere}`);
      // A review of the pull request holds for whatever revision has been made of it since.
      return ['revise', { revision: onPullRequest ? progress.revision : known, feedback: text, stage }];
  }
}
