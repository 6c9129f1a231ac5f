import type { Issue } from '../../contracts/content.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Ticket } from '../../contracts/state.ts';
import { oneLine, shorten } from '../../contracts/wording.ts';
import { isForge, isSameName } from '../config/connections.ts';
import type { Connection } from '../config/schema.ts';
import { clip } from '../system/clip.ts';
import { sha256 } from '../system/hash.ts';
import { readCommand } from './comment-commands.ts';
import { ifVisible } from './http.ts';
import { markerOf } from './markers.ts';
import { isBotOrIgnored } from './service.ts';
import type { Tracker, TrackerIssue } from './tracker.ts';

const MAX_RELATED = 6;
const CAPS = { description: 50_000, acceptance: 10_000, comments: 22_000, comment: 6_000, related: 2_000 };

export function ticketOf(connection: Connection, issue: TrackerIssue): Ticket {
  const { id, key, url, project, title, description, acceptance } = issue;
  return {
    connection: connection.name,
    id,
    key,
    url,
    project,
    version: sha256(JSON.stringify([title, description, acceptance])).slice(0, 16),
  };
}

/** Removes HTML comments: they contain template instructions, and could hide text from the reviewer. */
function withoutHiddenText(markdown: string): string {
  return markdown
    .replaceAll('\r\n', '\n')
    .replace(
      /(```.*?```|~~~.*?~~~|(?<=\n\n)(?:(?: {4}|\t)[^\n]*\n?)+|`[^`\n]*`)|<!--.*?-->/gs,
      (_, code) => code ?? '',
    )
    .trim();
}

/**
 * An issue with its comments and related issues, for the planner. The plan is posted on the issue, so
 * anything more restricted is omitted: private comments and issues, and a forge's other repositories.
 */
export async function composeIssue(
  connection: Connection,
  tracker: Tracker,
  issue: TrackerIssue,
): Promise<Issue> {
  const handle = tracker.issue(issue.id);
  const comments = (await handle.listComments())
    .filter(
      (comment) => !markerOf(comment) && !isBotOrIgnored(connection, comment.author) && !comment.isPrivate,
    )
    .flatMap(({ author, text }) => {
      const command = readCommand(text);
      const body = withoutHiddenText(command ? (command.verb === 'start' ? command.text : '') : text);
      return body ? `### ${oneLine(author.name)} wrote\n\n${clip(body, CAPS.comment)}` : [];
    });

  const related: string[] = [];
  const links = (await handle.listRelated()).filter(
    ({ id }, index, all) => id !== issue.id && all.findIndex((other) => other.id === id) === index,
  );
  for (const { relation, id } of links.slice(0, MAX_RELATED)) {
    const other = await ifVisible(tracker.issue(id).read());
    if (!other || other.isPrivate || (isForge(connection) && !isSameName(other.project, issue.project)))
      continue;
    related.push(
      `### ${other.key} ${relation}: ${oneLine(other.title)}\n\n${clip(withoutHiddenText(other.description), CAPS.related)}`.trim(),
    );
  }

  const section = (title: string, text: string): string => text && `## ${title}\n\n${text}`;
  const sections = [
    clip(withoutHiddenText(issue.description), CAPS.description),
    section('Acceptance criteria', clip(issue.acceptance, CAPS.acceptance)),
    section('Comments', clip(comments.join('\n\n'), CAPS.comments, 0.3)),
    section('Related issues, for context only', related.join('\n\n')),
  ];
  return {
    key: shorten(issue.key, LIMITS.name),
    title: shorten(oneLine(issue.title), LIMITS.title) || issue.key,
    description: sections.filter(Boolean).join('\n\n').slice(0, LIMITS.description),
  };
}
