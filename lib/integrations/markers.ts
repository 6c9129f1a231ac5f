import type { Comment, Discussion, Message } from './service.ts';

/** On the last line and not in a quote, so that a reply which quotes us is not taken for ours. */
const MARKER = /(?:^|\n)(?:\[\/\/\]: # \(|`)?hula:([0-9a-f]{16})[`)]?\s*$/;

/** HULA may post under a person's own token, so the author does not tell which comments are its own. */
export function markerOf({ text }: Pick<Comment, 'text'>): string | undefined {
  return MARKER.exec(text.slice(-100))?.[1];
}

/** A link definition shows as nothing in every dialect of Markdown. */
export function asMarkdown(
  { markdown, mentions, marker }: Message,
  mention = (id: string) => `@${id}`,
): string {
  const names = mentions.filter(({ id }) => /^[\w.:@{}-]+$/.test(id)).map(({ id }) => mention(id));
  return [names.join(' '), markdown, `[//]: # (hula:${marker})`].filter(Boolean).join('\n\n');
}

/** Posts a comment unless an earlier try has. */
export async function ensureComment(discussion: Discussion, message: Message): Promise<void> {
  const comments = await discussion.listComments();
  if (!comments.some((comment) => markerOf(comment) === message.marker))
    await discussion.postComment(message);
}
