// Ordinary comments on an issue whose task has started. They often answer what a gate has asked.
import { FROM_COMMENT, passesOnRemarks } from '../../../contracts/events.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { count, oneLine } from '../../../contracts/wording.ts';
import type { RecordedCommand } from '../../store/commands.ts';
import type { Store } from '../../store/store.ts';
import type { TaskRecord } from '../../store/tasks.ts';
import { clip } from '../../system/clip.ts';
import { issueOf } from '../../tasks/view.ts';
import { actorOf, readCommand } from '../comment-commands.ts';
import { type IssueReading, scanComments } from '../issue-text.ts';
import { withMediaLabels } from '../jira/media.ts';
import { markerOf } from '../markers.ts';
import { type Comment, isAuthorized, isBotOrIgnored } from '../service.ts';

/** Clocks differ and files take time to fetch, so a comment this long before a start may have missed it. */
const BEFORE_START_MS = 2 * 60_000;
const COMPARED_CHARACTERS = 200;
const SHORTEST_CUT = 100;

type RemarkContext = IssueReading & { store: Store };

/** Once a pull request is open, talk goes on there. */
function takesRemarks({ progress }: TaskRecord): boolean {
  return progress.status !== 'done' && !progress.pullRequest;
}

/** Those of these comments that the task has not been given. */
async function listRemarks(
  context: RemarkContext,
  task: TaskRecord,
  comments: Comment[],
): Promise<Comment[]> {
  const { store } = context;
  if (!takesRemarks(task)) return [];
  const decisions = await store.timeline.list(task.id, {
    types: ['approved', 'revised', 'resumed', 'edited'],
  });
  const taken = decisions.filter(passesOnRemarks).map(({ commandId }) => commandId);
  const since = comments.slice(comments.findLastIndex(({ id }) => taken.includes(FROM_COMMENT + id)) + 1);
  const startedAt = Date.parse(task.createdAt);

  const remarks: Comment[] = [];
  for (const comment of since) {
    if (comment.at < startedAt - BEFORE_START_MS || readCommand(comment.text)) continue;
    const [scanned] = await scanComments({ ...context, comments: [comment] });
    if (!scanned?.text) continue;
    if (comment.at < startedAt) {
      // The issue has other words in place of links to files.
      const { description } = await issueOf(store, task, {});
      if (scanned.mentions.length > 0 || description.includes(scanned.text.slice(0, COMPARED_CHARACTERS)))
        continue;
    }
    remarks.push({ ...comment, text: withMediaLabels(scanned.text) });
  }
  return remarks;
}

/**
 * A private comment is kept from the model, though in Service Management it is the natural reply to a gate.
 * The warning is posted with the gate, so it does not name the writer.
 */
async function notePrivateComments(
  { store, connection, comments }: RemarkContext,
  task: TaskRecord,
): Promise<void> {
  for (const comment of comments) {
    const { id, author, text, at, isPrivate } = comment;
    if (!isPrivate || at < Date.parse(task.createdAt)) continue;
    if (markerOf(comment) || isBotOrIgnored(connection, author)) continue;
    const command = readCommand(text);
    const claim = `private-comment:${id}`;
    if ((command && !command.preamble) || (await store.claims.find(task.id, claim)) !== undefined) continue;

    await store.timeline.append(task.id, {
      key: `private-comments:${task.progress.revision}`,
      type: 'note',
      text: 'The issue has a new private comment. The model gets nothing of it but the text after a command, so repeat what it should know as feedback.',
      data: { isWarning: true },
    });
    await store.claims.setIfAbsent(task.id, claim);
  }
}

/** Warns whoever decides on the page. The warning quotes nothing, since it may be posted on another service. */
export async function noteRemarks(context: RemarkContext, tasks: TaskRecord[]): Promise<void> {
  const { store, connection, tracker, issue, comments } = context;
  for (const task of tasks.filter(takesRemarks)) {
    await notePrivateComments(context, task);
    for (const { id, author } of await listRemarks(context, task, comments)) {
      const key = `issue-remark:${id}`;
      if ((await store.claims.find(task.id, key)) !== undefined) continue;
      const actor = actorOf(connection, author);
      // Strangers get one note between them for each revision, so that they cannot flood a gate.
      const note = (await isAuthorized(connection, tracker.issue(issue.id), author))
        ? {
            key,
            text: `${actor} has commented on the issue. The model gets that with the next decision that is made in a comment, and not with one made elsewhere.`,
            data: { isWarning: true, isRemark: true },
          }
        : {
            key: `issue-remarks-of-strangers:${task.progress.revision}`,
            text: `${actor} has commented on the issue, and may not decide. The model gets only what a reviewer repeats of it.`,
            data: { isWarning: true },
          };
      await store.timeline.append(task.id, { ...note, type: 'note' });
      await store.claims.setIfAbsent(task.id, key);
    }
  }
}

/** A decision's feedback, and then what people who may decide have written since the last one. */
export async function withRemarks(
  context: RemarkContext,
  before: Comment[],
  feedback: string,
  task: TaskRecord,
  command: RecordedCommand,
): Promise<string> {
  const { store, connection, tracker, issue } = context;
  // No model works on approved code.
  if (command.name === 'approve' && task.progress.stage === 'code') return feedback;

  const quotes: string[] = [];
  for (const { author, text } of await listRemarks(context, task, before))
    if (await isAuthorized(connection, tracker.issue(issue.id), author))
      quotes.push(`${oneLine(author.name)} wrote on the issue:\n${text.replace(/^/gm, '> ')}`);

  const remarks = quotes.join('\n\n');
  const room = LIMITS.feedback - feedback.length - 2;
  if (remarks && remarks.length > room)
    await store.timeline.append(task.id, {
      key: `issue-remarks-cut:${command.id}`,
      type: 'note',
      text: `The comments on the issue were cut on their way to the model: with a decision's feedback they can have ${count(LIMITS.feedback, 'character')}.`,
      data: { isWarning: true },
    });
  const kept = remarks.length <= room || room >= SHORTEST_CUT ? clip(remarks, room) : '';
  return [feedback, kept].filter(Boolean).join('\n\n');
}
