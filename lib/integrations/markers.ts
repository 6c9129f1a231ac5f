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
