import { commentSchema } from '../../contracts/commands.ts';
import { type Decision, FROM_PULL_REQUEST } from '../../contracts/events.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { PullRequestCommand } from '../../contracts/steps.ts';
import { count, oneLine, shorten } from '../../contracts/wording.ts';
import { findHosting } from '../../lib/config/connections.ts';
import type { Connection } from '../../lib/config/schema.ts';
import { actorOf, readCommand, type TypedCommand } from '../../lib/integrations/comment-commands.ts';
import type { PullRequestHandle, ReviewComment } from '../../lib/integrations/forge.ts';
import { markerOf } from '../../lib/integrations/markers.ts';
import { taskUrlOf } from '../../lib/integrations/pull-requests/approved.ts';
import { isAuthorized, isBotOrIgnored } from '../../lib/integrations/service.ts';
import {
  NOT_AUTHORIZED,
  recordCommand,
  reply,
  requireUnedited,
} from '../../lib/integrations/tickets/commands.ts';
import { IgnoredComment } from '../../lib/integrations/tickets/decide.ts';
import { takeFeedbackFiles } from '../../lib/integrations/tickets/feedback-files.ts';
import { markerFor } from '../../lib/integrations/tickets/messages.ts';
import { TransientError } from '../../lib/system/errors.ts';
import { payloadOf } from '../../lib/tasks/dispatch.ts';
import { addEvent, type Step } from '../common/step.ts';
import { canRequestRevision, type FollowInput, requestRevision } from './request-revision.ts';

const MOST_UNREVIEWED_ROUNDS = 10;
const PRAISE =
  /\b(lgtm|looks (good|great|fine)( to me)?|thanks?( you)?|thx|nice|great|approved?|ship it)\b|\+1/gi;

/** One look at a pull request's comments. */
interface Reading extends Step {
  input: FollowInput;
  connection: Connection;
  pull: PullRequestHandle;
  comments: ReviewComment[];
  /** Of HULA's comments, those of this look included. */
  markers: Set<string | undefined>;
}

/** Records feedback, and gives the commands that the workflow has yet to take or refuse. */
export async function takeComments(
  step: Step,
  input: FollowInput,
  pull: PullRequestHandle,
): Promise<PullRequestCommand[]> {
  const { store, settings, task } = step;
  const connection = findHosting(settings, task.setup.repo)?.connection;
  if (!connection) return [];
  const comments = await pull.listComments();
  const reading = { ...step, input, connection, pull, comments, markers: new Set(comments.map(markerOf)) };

  const commands: PullRequestCommand[] = [];
  for (const comment of comments) {
    if (markerOf(comment) || isBotOrIgnored(connection, comment.author)) continue;
    if ((await store.claims.find(task.id, keyOf(comment))) !== undefined) continue;
    // A result can be lost on its way to the workflow, so only the timeline says that a command has arrived.
    if (await store.timeline.findByCommand(task.id, FROM_PULL_REQUEST + comment.id)) continue;

    const typed = readCommand(comment.text);
    const isFeedback = typed?.verb === 'revise' && (comment.isResolved || (input.wantsNews && typed.text));
    if (typed && !isFeedback) commands.push(...(await takeCommand(reading, comment, typed)));
    else if (
      !comment.isResolved &&
      !(await takeFeedback(reading, comment, typed?.text ?? comment.text.trim()))
    )
      break;
  }
  return commands;
}

function keyOf({ id }: ReviewComment): string {
  return `remark:${id}`;
}

/** Answers a person once for each subject. */
async function answer(
  { store, task, pull, markers }: Reading,
  { author }: ReviewComment,
  subject: string,
  markdown: string,
): Promise<void> {
  const marker = markerFor(task, { id: `${subject} ${author.id}` });
  if (markers.has(marker)) return;
  markers.add(marker);
  await reply(store, task, pull, { markdown, mentions: [author], marker });
}

async function takeCommand(
  reading: Reading,
  comment: ReviewComment,
  { verb, text }: TypedCommand,
): Promise<PullRequestCommand[]> {
  const { store, task, connection, pull, comments } = reading;
  const { id, author, at, path, line, side } = comment;
  const isAllowed = await isAuthorized(connection, pull, author);
  try {
    if (!isAllowed) throw new IgnoredComment(NOT_AUTHORIZED);
    requireUnedited(comment);
    // Others can edit a review's own text, and forges do not say that they have.
    if (comment.isResolved || (verb === 'approve' && id.startsWith('review-')))
      throw new IgnoredComment('Nothing was done. Write that command in an ordinary comment.');

    // Comments on lines come from a list of their own, so within one second their order is unknown.
    const before = comments.slice(0, comments.indexOf(comment)).filter((other) => !path || other.at < at);
    const { command } = await recordCommand(
      {
        ...reading,
        tasks: [task],
        addTo: async (feedback) => feedback && shorten(placeOf(comment) + feedback, LIMITS.feedback),
      },
      {
        id: FROM_PULL_REQUEST + id,
        actor: actorOf(connection, author),
        verb: verb === 'start' ? 'help' : verb,
        text,
        at,
        before,
        onPullRequest: { path, line, side },
      },
      comment,
      await pull.filesOf(reading, comment),
    );
    return [{ name: command.name, payload: payloadOf(command) }];
  } catch (error) {
    if (!(error instanceof IgnoredComment)) throw error;
    await answer(reading, comment, isAllowed ? keyOf(comment) : 'stranger', error.message);
    await store.claims.setIfAbsent(task.id, keyOf(comment));
    return [];
  }
}

/** False if the task has moved on, so that this and all later comments wait for the next poll. */
async function takeFeedback(reading: Reading, comment: ReviewComment, text: string): Promise<boolean> {
  const { store, settings, task, input, connection, pull } = reading;
  const key = keyOf(comment);
  const held = `held:${comment.id}`;
  if (!input.wantsNews && (await store.claims.find(task.id, held)) !== undefined) return true;

  const actor = actorOf(connection, comment.author);
  const files = await pull.filesOf(reading, comment);
  if (isPraise(text) && files.attached.length === 0) {
    await store.claims.setIfAbsent(task.id, key);
    return true;
  }
  if (!(await isAuthorized(connection, pull, comment.author))) {
    await addEvent(
      reading,
      'note',
      `A comment by ${actor} is ignored: they are not on the allow-list, and have no write access.`,
    );
  } else if (!input.wantsNews) {
    const markdown =
      'HULA takes this up once the revision that is under way has been pushed or dropped. To have it in that revision, write `/hula revise` with what to change.';
    await answer(reading, comment, `held ${input.revision}`, markdown);
    await store.claims.setIfAbsent(task.id, held);
    return true;
  } else if (await isLooping(reading, input)) {
    const cause = `${MOST_UNREVIEWED_ROUNDS} revisions in a row came from comments, with no person at the code gate`;
    await addEvent(reading, 'note', `A comment by ${actor} is ignored: ${cause}. Revise the task to go on.`);
  } else {
    if (!(await canRequestRevision(reading, input))) return false;
    const { feedback, attachments } = await takeFeedbackFiles(reading, {
      comment,
      files,
      feedback: shorten(text, LIMITS.feedback),
    });
    const said = feedback || attachments?.map(({ name }) => name).join(', ') || '';
    const event = {
      key,
      sender: actor,
      text: `Commented on the pull request: ${shorten(oneLine(said), 200)}`,
    };
    if (!(await requestRevision(reading, input, event, { ...asFeedback(comment, feedback), attachments })))
      return false;
    if (Math.max(text.length, feedback.length) > LIMITS.feedback)
      await addEvent(
        reading,
        'note',
        `Only the first ${count(LIMITS.feedback, 'character')} of a comment by ${actor} reach the model.`,
        { isWarning: true },
      );
    const markdown = `HULA is [working on your review](${taskUrlOf(settings, task.id)}), and will post the result here.`;
    // The round starts now, whatever becomes of this. A later try would acknowledge it when it is over.
    await answer(reading, comment, `round ${input.revision}`, markdown).catch((error) =>
      error instanceof TransientError ? undefined : Promise.reject(error),
    );
  }
  await store.claims.setIfAbsent(task.id, key);
  return true;
}

/** With no gate, a machine that answers each push with a comment would never let it end. */
async function isLooping({ store, task }: Step, { revision }: FollowInput): Promise<boolean> {
  if (task.setup.review.includes('code')) return false;
  const events = await store.timeline.list(task.id, { types: ['revised'] });
  const since = events.slice(events.findLastIndex(({ commandId }) => commandId !== null) + 1);
  return new Set([revision, ...since.map(({ data }) => data.revision)]).size > MOST_UNREVIEWED_ROUNDS;
}

function isPraise(text: string): boolean {
  return !/[\p{L}\p{N}?👎❌⛔🚫]/u.test(text.replace(PRAISE, ''));
}

/** A comment that does not fit a `revise` command's limits on comments becomes feedback that names its place. */
function asFeedback({ id, path, line, side }: ReviewComment, text: string): Partial<Decision> {
  const comment = commentSchema.safeParse({ id, path, line, side, text });
  if (comment.success) return { comments: [comment.data] };
  return { feedback: placeOf({ path, line }) + shorten(text, LIMITS.feedback) };
}

function placeOf({ path, line }: Pick<ReviewComment, 'path' | 'line'>): string {
  return path ? `On ${path}${line ? `, line ${line}` : ''}: ` : '';
}
