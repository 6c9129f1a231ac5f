import { NotFound } from './http.ts';
import type { Comment, Discussion, Message } from './service.ts';

/** Must be on the last line and unquoted, so that a reply that quotes HULA is not mistaken for its comment. */
const MARKER = /(?:^|\n)(?:\[\/\/\]: # \(|`)?hula:([0-9a-f]{16})[`)]?\s*$/;

/** HULA may post with a person's token, so its comments are identified by a marker, not by their author. */
export function markerOf({ text }: Pick<Comment, 'text'>): string | undefined {
  return MARKER.exec(text.slice(-100))?.[1];
}

/** The marker is a link definition, which is invisible in every Markdown dialect. */
export function asMarkdown(
  { markdown, mentions, marker }: Message,
  mention = (id: string) => `@${id}`,
): string {
  const names = mentions.filter(({ id }) => /^[\w.:@{}-]+$/.test(id)).map(({ id }) => mention(id));
  return [names.join(' '), markdown, `[//]: # (hula:${marker})`].filter(Boolean).join('\n\n');
}

/** Posts a comment, unless an earlier attempt already did. */
export async function ensureComment(discussion: Discussion, message: Message): Promise<void> {
  const comments = await discussion.listComments();
  if (!comments.some((comment) => markerOf(comment) === message.marker))
    await discussion.postComment(message);
}

/** Services trim a comment, and some change its line ends. */
const normalized = (text: string): string => text.replace(/[ \t\r]+$/gm, '').trim();

/**
 * Keeps the comment with the message's marker up to date, and posts it if there is none. Anyone can copy a
 * marker, and a token may be allowed to edit what others wrote, so the author must be HULA's account too.
 */
export async function upsertComment(discussion: Discussion, message: Message): Promise<void> {
  const wanted = normalized(discussion.textOf(message));
  for (const comment of await discussion.listComments()) {
    if (markerOf(comment) !== message.marker) continue;
    const isOwn = await discussion.isSelf(comment.author);
    if (isOwn !== false && normalized(comment.text) === wanted) return;
    if (!isOwn) continue;
    try {
      return await discussion.updateComment(comment.id, message);
    } catch (error) {
      // It was deleted just now.
      if (!(error instanceof NotFound)) throw error;
    }
  }
  await discussion.postComment(message);
}
