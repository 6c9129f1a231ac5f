import type { Issue } from '../../contracts/content.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Ticket } from '../../contracts/state.ts';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { isForge, isSameName } from '../config/connections.ts';
import type { Connection } from '../config/schema.ts';
import { clip } from '../system/clip.ts';
import type { FetchOptions } from './attachments/fetch.ts';
import { filesIn, type ScannedText, scanComment, scanText, takeFiles } from './attachments/texts.ts';
import { readCommand, withPreamble } from './comment-commands.ts';
import { withoutHiddenText } from './hidden-text.ts';
import { ifVisible } from './http.ts';
import { versionOf } from './issue-version.ts';
import { withMediaLabels } from './jira/media.ts';
import { markerOf } from './markers.ts';
import { isBotOrIgnored, type Person, type Thread } from './service.ts';
import type { Tracker, TrackerIssue } from './tracker.ts';

const MAX_RELATED = 6;
const CAPS = { description: 50_000, acceptance: 10_000, comments: 22_000, comment: 6_000, related: 2_000 };

/** An issue as it has been read from its tracker. */
export interface IssueReading extends Thread {
  connection: Connection;
  tracker: Tracker;
  issue: TrackerIssue;
}

/** Jira hides nothing: what looks like an HTML comment there is text. */
function shownText(connection: Connection, markdown: string): string {
  return (isForge(connection) ? withoutHiddenText(markdown) : markdown).trim();
}

/** The comments that are part of the issue. Any command but a start takes its text and files with it instead. */
export async function scanComments(reading: IssueReading): Promise<(ScannedText & { author: Person })[]> {
  const { connection, tracker, issue, comments } = reading;
  const handle = tracker.issue(issue.id);
  const scanned = [];
  for (const comment of comments) {
    const { author, text, isPrivate } = comment;
    if (markerOf(comment) || isBotOrIgnored(connection, author) || isPrivate) continue;
    const command = readCommand(text);
    if (command && !['start', 'group'].includes(command.verb)) continue;
    const files = await handle.filesOf(reading, comment);
    const used = shownText(connection, withPreamble(command, command?.text ?? text));
    scanned.push({ ...scanComment(connection, used, command ? text : used, files), author });
  }
  return scanned;
}

async function describeRelated({ connection, tracker, issue }: IssueReading): Promise<string> {
  const related: string[] = [];
  const links = (await tracker.issue(issue.id).listRelated()).filter(
    ({ id }, index, all) => id !== issue.id && all.findIndex((other) => other.id === id) === index,
  );
  for (const { relation, id } of links.slice(0, MAX_RELATED)) {
    const other = await ifVisible(tracker.issue(id).read());
    if (!other || other.isPrivate || (isForge(connection) && !isSameName(other.project, issue.project)))
      continue;
    // `clip` leaves a mark, from which the reviewer is warned that the issue itself was cut.
    const description = shorten(shownText(connection, withMediaLabels(other.description)), CAPS.related);
    related.push(`### ${other.key} ${relation}: ${oneLine(other.title)}\n\n${description}`.trim());
  }
  return related.join('\n\n');
}

/**
 * An issue with its files, comments and related issues, for the planner. The plan is posted on the issue, so
 * anything more restricted is omitted: private comments and issues, and a forge's other repositories.
 */
export async function composeIssue(
  reading: IssueReading,
  options: FetchOptions,
): Promise<{ issue: Issue; ticket: Ticket }> {
  const { connection, tracker, issue } = reading;
  const related = await describeRelated(reading);
  const files = await tracker.issue(issue.id).filesOf(reading);
  const description = scanText(
    connection,
    clip(shownText(connection, issue.description), CAPS.description),
    files,
  );
  const acceptance = scanText(connection, clip(issue.acceptance, CAPS.acceptance), {
    ...files,
    attached: [],
  });
  const comments = await scanComments(reading);
  const texts = [description, acceptance, ...comments];
  const { attachments, rewrite } = await takeFiles(texts, options);

  const written = comments.flatMap((comment) => {
    const body = rewrite(comment, { namesAll: true });
    return body ? `### ${oneLine(comment.author.name)} wrote\n\n${clip(body, CAPS.comment)}` : [];
  });
  const section = (title: string, text: string): string => text && `## ${title}\n\n${text}`;
  const sections = [
    rewrite(description),
    section('Acceptance criteria', rewrite(acceptance)),
    section('Comments', clip(written.join('\n\n'), CAPS.comments, 0.3)),
    section('Related issues, for context only', related),
  ];
  const { id, key, url, project } = issue;
  return {
    issue: {
      key: shorten(key, LIMITS.name),
      title: shorten(oneLine(issue.title), LIMITS.title) || key,
      description: sections.filter(Boolean).join('\n\n').slice(0, LIMITS.description),
      attachments,
    },
    ticket: { connection: connection.name, id, key, url, project, version: versionOf(issue, filesIn(texts)) },
  };
}
